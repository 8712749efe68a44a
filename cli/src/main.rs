//! The `anywarp` command.

mod bundle;
mod cache;
mod devices;

use std::{
    error::Error,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Lists devices, compiles kernel bundles and manages the kernel cache.
#[derive(Parser)]
#[command(name = "anywarp", version)]
enum Command {
    /// List each device, and say why a backend has none
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Compile recorded kernels for the named targets; needs NVRTC or hipRTC, but no GPU
    Bundle(bundle::Options),
    /// Check a recording or a bundle, and list what it holds
    Show { file: PathBuf },
    /// Show or clear the disk cache of compiled kernels
    Cache {
        #[arg(value_enum, default_value = "show")]
        action: cache::Action,
    },
}

fn main() -> ExitCode {
    let out: &mut dyn Write = &mut io::stdout();
    let result = match Command::parse() {
        Command::Devices { json } => devices::list(out, json),
        Command::Bundle(options) => bundle::make(out, &options),
        Command::Show { file } => bundle::show(out, &file),
        Command::Cache { action } => cache::run(out, action),
    };
    match result {
        Err(error) if !is_closed_pipe(&*error) => {
            note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// As after `anywarp show app.bundle | head`.
fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Writes a line to standard error, and carries on if nobody reads it.
fn note(line: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// A size for people to read.
fn size(bytes: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    match units.into_iter().find(|&(unit, _)| bytes >= unit) {
        Some((unit, name)) if bytes.is_multiple_of(unit) => format!("{} {name}", bytes / unit),
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => format!("{bytes} bytes"),
    }
}
