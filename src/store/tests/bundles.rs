use std::fs;

use anywarp_core::{Error, ErrorKind};
use tempfile::tempdir;

use super::*;
use crate::store::{
    library::Headers,
    portable::target::{parse_list, runnable_on},
};

fn scan() -> Request {
    Request { closures: vec!["src/main.rs:12".into()], ..request("#include \"base.h\"") }
}

fn strict_with(bundle: Bundle) -> Store {
    let store = Store { strict: true.into(), ..Store::default() };
    store.bundles.add(bundle);
    store
}

fn strictly(store: &Store, request: &Request, target: &str) -> Result<String> {
    let code = store.obtain(request, target, &[], || panic!("a compiler was loaded"), Use::Now)?;
    Ok(String::from_utf8(code.image).unwrap())
}

#[track_caller]
fn assert_says(error: Error, kind: ErrorKind, words: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|words| error.to_string().contains(words)), "{error}");
}

#[test]
fn each_device_gets_the_best_code_that_runs_on_it() {
    let store = strict_with(bundle_of(&[scan()], "sm_80, sm_86, gfx942"));
    for (device, code) in [("sm_80", "sm_80"), ("sm_89", "sm_86"), ("gfx942", "gfx942")] {
        store.check_usable(device, || panic!("a compiler was sought")).unwrap();
        assert!(strictly(&store, &scan(), device).unwrap().starts_with(code));
    }
    assert_eq!(runnable_on("sm_87"), ["sm_87"]);
    assert_eq!(runnable_on("sm_121"), ["sm_121", "sm_120"]);
}

#[test]
fn a_strict_miss_names_the_closure_and_the_target() {
    let store = strict_with(bundle_of(&[request("another")], "sm_90"));
    let error = strictly(&store, &scan(), "sm_90").unwrap_err();
    assert_says(error, ErrorKind::Compile, &["src/main.rs:12", "sm_90", "strict", "without it"]);
}

#[test]
fn a_bundle_for_another_card_serves_only_beside_a_compiler() {
    let store = Store::default();
    store.bundles.add(bundle_of(&[scan()], "sm_80,gfx942"));
    store.check_usable("sm_90", || Ok(())).unwrap();
    assert!(compile(&store, &scan(), &Echo::default()).image.starts_with(b"sm_90"));

    let missing = || Err(Error::new(ErrorKind::Unavailable, "no NVRTC"));
    let error = store.check_usable("sm_90", missing).unwrap_err();
    assert_says(error, ErrorKind::Unavailable, &["no NVRTC", "only for gfx942, sm_80", "sm_90"]);
}

#[test]
fn code_compiled_from_other_headers_is_never_run() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("types.h"), "// upgraded").unwrap();
    let headers = Headers { overrides: vec![folder.path().to_owned()] };
    let store = Store { headers, ..strict_with(bundle_of(&[scan()], "sm_90")) };
    let error = strictly(&store, &scan(), "sm_90").unwrap_err();
    assert_says(error, ErrorKind::Compile, &["other headers"]);
}

/// The file is `bundle_of(&[scan()], "sm_90")` from a library numbered 0.0.1. It must never be
/// regenerated: it stands for the bundles that users already have.
#[test]
fn a_bundle_of_an_older_library_opens_runs_nothing_and_can_be_remade() {
    let old = Bundle::from_bytes(include_bytes!("old.bundle").as_slice()).unwrap();
    assert_eq!((old.library_version(), old.targets().collect()), ("0.0.1", vec!["sm_90"]));
    let recording: Recording = old.recording().unwrap();
    assert_eq!(recording.requests.iter().collect::<Vec<_>>(), [scan()]);

    let store = strict_with(old);
    let error = store.check_usable("sm_90", || Ok(())).unwrap_err();
    assert_says(error, ErrorKind::Unavailable, &["compiled by anywarp 0.0.1"]);
    assert!(strictly(&store, &scan(), "sm_90").is_err());

    let echo = Echo::default();
    store
        .bundles
        .add(Bundle::compile_with(&store, |_| Ok(&echo), &recording, "sm_90", |_| {}).unwrap());
    assert!(strictly(&store, &scan(), "sm_90").unwrap().starts_with("sm_90"));
}

#[test]
fn code_warmed_up_is_kept_with_no_disk() {
    let (store, echo) = (Store::default(), Echo::default());
    store.obtain(&scan(), "sm_90", &[], || Ok(&echo), Use::Later).unwrap();
    compile(&store, &scan(), &echo);
    assert_eq!(echo.calls(), 1);
}

#[test]
fn bundling_reports_each_compile_and_repeats_its_bytes() {
    let requests = ["a", "b", "c"].map(request);
    let (echo, mut seen) = (Echo::default(), Vec::new());
    let bundle = Bundle::compile_with(
        &Store::default(),
        |_| Ok(&echo),
        &recording_of(&requests),
        "sm_90 gfx942",
        |progress| seen.push((progress.done, progress.total)),
    );
    assert_eq!(seen, [1, 2, 3, 4, 5, 6].map(|done| (done, 6)));
    assert_eq!(bundle.unwrap().as_bytes(), bundle_of(&requests, "gfx942,sm_90").as_bytes());
}

#[test]
fn target_lists_are_read_as_people_write_them() {
    assert_eq!(parse_list(" SM_90;gfx942:xnack-, sm_90 ").unwrap(), ["gfx942", "sm_90"]);
    for wrong in ["90", "sm90", "sm_", "h100", "gfx942/..", "-o"] {
        assert_says(parse_list(wrong).unwrap_err(), ErrorKind::InvalidArgument, &[wrong]);
    }
}

#[test]
fn extracted_images_stay_in_their_folder() {
    let folder = tempdir().unwrap();
    let request = Request { name: "../a.cu".into(), ..request("text") };
    bundle_of(&[request], "sm_90").extract(folder.path()).unwrap();
    let file = fs::read_dir(folder.path().join("sm_90")).unwrap().next().unwrap().unwrap();
    assert_eq!(fs::read(file.path()).unwrap(), b"sm_90 [] [] text");
}
