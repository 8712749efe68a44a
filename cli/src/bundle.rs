//! `anywarp bundle` and `anywarp show`.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
};

use anywarp::deploy::{Bundle, Recording};

use crate::{Result, note, size};

/// The package pins the library to its own version.
const LIBRARY: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Options {
    /// Recordings, made by running a program with ANYWARP_RECORD=FILE, or bundles to compile again
    #[arg(required_unless_present = "stock")]
    inputs: Vec<PathBuf>,
    /// Targets, such as sm_90,gfx942 [default: those of the input bundles]
    #[arg(short, long, value_name = "TARGETS")]
    target: Vec<String>,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Add the stock recipes: the common item types with the built-in operators
    #[arg(long)]
    stock: bool,
    /// Also write each image to a file under FOLDER, for a disassembler
    #[arg(long, value_name = "FOLDER")]
    extract: Option<PathBuf>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

pub fn make(out: &mut dyn Write, options: &Options) -> Result {
    check_output(&options.output)?;
    let mut all = if options.stock { Recording::stock()? } else { Recording::default() };
    let mut earlier_targets = Vec::new();
    for path in &options.inputs {
        let (recording, bundle) = open(path)?;
        if recording.library_version() != LIBRARY {
            note(format_args!(
                "warning: anywarp {} recorded {}. The bundle will serve only programs built with \
                 anywarp {LIBRARY}, and any recipe that has changed must be recorded again",
                recording.library_version(),
                path.display(),
            ));
        }
        all.merge(&recording);
        earlier_targets.extend(bundle.iter().flat_map(Bundle::targets).map(str::to_owned));
    }
    let targets = if options.target.is_empty() { &earlier_targets } else { &options.target };
    if targets.is_empty() {
        return Err("name the targets, as in `--target sm_90,gfx942`".into());
    }

    let bundle = Bundle::compile(&all, &targets.join(","), |progress| {
        if !options.quiet {
            note(progress);
        }
    })?;
    bundle.save(&options.output)?;
    if let Some(folder) = &options.extract {
        bundle.extract(folder)?;
    }
    let path = options.output.display();
    Ok(writeln!(out, "wrote {path}: {} {}", count(&all), describe(&bundle))?)
}

pub fn show(out: &mut dyn Write, path: &Path) -> Result {
    let (recording, bundle) = open(path)?;
    if let Some(bundle) = bundle {
        writeln!(out, "compiled by anywarp {} {}", bundle.library_version(), describe(&bundle))?;
    }
    writeln!(out, "{}, recorded by anywarp {}", count(&recording), recording.library_version())?;
    Ok(recording.descriptions().try_for_each(|line| writeln!(out, "  {line}"))?)
}

fn count(recording: &Recording) -> String {
    format!("{} recipe{}", recording.len(), if recording.len() == 1 { "" } else { "s" })
}

fn describe(bundle: &Bundle) -> String {
    let targets = Vec::from_iter(bundle.targets()).join(", ");
    format!("for {targets}, {}", size(bundle.as_bytes().len() as u64))
}

/// A recording, or a bundle and its recording.
fn open(path: &Path) -> Result<(Recording, Option<Bundle>)> {
    if is_bundle(path) {
        let bundle = Bundle::open(path)?;
        Ok((bundle.recording()?, Some(bundle)))
    } else {
        Ok((Recording::open(path)?, None))
    }
}

fn is_bundle(path: &Path) -> bool {
    const START: [u8; 14] = *b"anywarp bundle";
    let mut start = [0; START.len()];
    // A pipe is left unread, and so is taken for a recording.
    let read =
        path.is_file() && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok();
    read && start == START
}

/// Finds a mistake before minutes of compiling, and before it overwrites a recording.
fn check_output(path: &Path) -> Result {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        return Err(format!("the folder {} does not exist", folder.display()).into());
    }
    let is_free = fs::metadata(path).ok().is_none_or(|file| file.is_file() && file.len() == 0);
    if !is_free && !is_bundle(path) {
        let path = path.display();
        return Err(format!("{path} exists and is not a bundle: remove it, or name another").into());
    }
    Ok(())
}
