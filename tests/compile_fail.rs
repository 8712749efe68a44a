//! Misuse does not compile, and the error says what to write instead.
//!
//! Each file in `tests/ui/` is a library that rustc checks against the `anywarp` that cargo has just
//! built. A line that must fail ends in `//~ TEXT`, where the error, or one of its notes, contains
//! `TEXT`. With `//~ [TOKEN] TEXT` the error must also point at `TOKEN`. Any other error fails the
//! test. rustc stops after the phase that finds an error, so keep borrow errors, type errors and
//! macro errors in separate files. A file with no annotation must compile, with no warning. A
//! line `//~~ OPTION` gives rustc one more option.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

struct Diagnostic {
    line: usize,
    column: usize,
    text: String,
}

/// Cargo has just made sure that it is up to date, so the newest build will do.
fn newest_library(folder: &Path, name: &str) -> PathBuf {
    let prefix = format!("lib{name}-");
    let entries = fs::read_dir(folder).expect("the folder of this test").flatten();
    let builds = entries.filter(|entry| {
        entry.file_name().to_str().is_some_and(|f| f.starts_with(&prefix) && f.ends_with(".rlib"))
    });
    let newest = builds.max_by_key(|entry| entry.metadata().and_then(|data| data.modified()).ok());
    newest.unwrap_or_else(|| panic!("no build of {name} in {}", folder.display())).path()
}

fn errors_in(code: &str) -> Vec<Diagnostic> {
    let test = env::current_exe().expect("the path of this test");
    let dependencies = test.parent().expect("a folder");
    let scratch = tempfile::tempdir().expect("a temporary folder");
    fs::write(scratch.path().join("case.rs"), code).expect("a writable folder");
    let output = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--color=never"])
        .args(["-Dwarnings", "-Adead-code", "--out-dir"])
        .args([scratch.path(), &scratch.path().join("case.rs")])
        .args(code.lines().filter_map(|line| line.strip_prefix("//~~ ")))
        .arg(format!("-Ldependency={}", dependencies.display()))
        .arg(format!("--extern=anywarp={}", newest_library(dependencies, "anywarp").display()))
        .output()
        .expect("rustc on the path");

    let report = format!("\n{}", String::from_utf8_lossy(&output.stderr));
    let errors = report.split("\nerror").skip(1).filter(|text| !text.starts_with(": aborting"));
    let located = errors.map(|text| {
        let place = text
            .lines()
            .find_map(|line| line.split_once("--> ")?.1.split_once("case.rs:")?.1.split_once(':'));
        let (line, column) = place.unwrap_or_default();
        let [line, column] = [line, column].map(|number| number.parse().unwrap_or(0));
        Diagnostic { line, column, text: format!("error{text}") }
    });
    located.collect()
}

/// How the errors of one file differ from its annotations.
fn surprises(text: &str) -> Vec<String> {
    // rustc quotes the line of an error, so it must not see the text that is looked for.
    let lines: Vec<(&str, &str)> =
        text.lines().map(|line| line.split_once("//~ ").unwrap_or((line, ""))).collect();
    let mut errors = errors_in(&lines.iter().map(|line| line.0).collect::<Vec<_>>().join("\n"));
    let mut surprises = Vec::new();
    for (line, (code, note)) in (1..).zip(lines).filter(|(_, (_, note))| !note.is_empty()) {
        let (token, message) =
            note.strip_prefix('[').and_then(|rest| rest.split_once("] ")).unwrap_or(("", note));
        let here: Vec<Diagnostic> = errors.extract_if(.., |error| error.line == line).collect();
        let fits = |error: &Diagnostic| {
            let pointed_at: String = code.chars().skip(error.column - 1).collect();
            error.text.contains(message) && pointed_at.starts_with(token)
        };
        if !here.iter().any(fits) {
            let found: String = here.into_iter().map(|error| error.text).collect();
            surprises.push(format!("line {line} should say: {note}\n{found}"));
        }
    }
    surprises.extend(errors.into_iter().map(|error| format!("not expected: {}", error.text)));
    surprises
}

#[test]
fn errors_match_their_annotations() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ui");
    let (mut files, mut report) = (0, Vec::new());
    for file in fs::read_dir(folder).expect("the folder of cases").flatten() {
        files += 1;
        let surprises = surprises(&fs::read_to_string(file.path()).expect("a readable case"));
        report
            .extend(surprises.iter().map(|text| format!("{}: {text}", file.file_name().display())));
    }
    assert!(files > 0 && report.is_empty(), "{}", report.join("\n"));
}
