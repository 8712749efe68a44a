use std::{collections::HashSet, fs};

use anywarp_compile::target::header_paths;
use anywarp_core::BackendKind;
use tempfile::tempdir;

use super::*;
use crate::store::library::Headers;

fn key(store: &Store, request: &Request) -> u128 {
    store.plan(request, "sm_90", &[]).unwrap().key
}

#[test]
fn a_compile_gets_only_the_headers_that_it_reaches() {
    let headers = vec![("mine.h".into(), "#include \"target.h\"\n#include <math.h>".into())];
    let request = Request { headers, ..request("#include \"mine.h\"") };
    let image = compile(&Store::default(), &request, &Echo::default()).image;
    let image = String::from_utf8(image).unwrap();
    assert!(image.contains("\"target.h\"") && image.contains("\"types.h\""), "{image}");
    assert!(!image.contains("device/kernel.h"), "{image}");
}

#[test]
fn each_simulator_takes_one_vendors_tuning() {
    assert_eq!(header_paths(BackendKind::Sim32, "tuning/a.h")[0], "kernels-cu/tuning/a.h");
    assert_eq!(header_paths(BackendKind::Sim64, "tuning/a.h")[0], "kernels-hip/tuning/a.h");
    assert_eq!(header_paths(BackendKind::Sim64, "target.h")[0], "kernels-sim/target.h");
}

#[test]
fn all_that_decides_the_code_enters_the_key() {
    let (store, plain) = (Store::default(), request("a"));
    let x = || vec!["X".to_owned()];
    let keys = [
        key(&store, &plain),
        key(&store, &request("b")),
        key(&store, &Request { name: "other.cu".into(), ..plain.clone() }),
        key(&store, &Request { defines: x(), ..plain.clone() }),
        key(&store, &Request { instantiate: x(), ..plain.clone() }),
        key(&store, &Request { headers: vec![("X".into(), "".into())], ..plain.clone() }),
        key(&store, &Request { headers: vec![("X".into(), "1".into())], ..plain.clone() }),
        key(&Store { defines: vec!["AW_Y".into()], ..Store::default() }, &plain),
        store.plan(&plain, "sm_90", &["AW_Z".into()]).unwrap().key,
        store.plan(&plain, "sm_80", &[]).unwrap().key,
    ];
    assert_eq!(HashSet::from(keys).len(), keys.len());
    assert_eq!(key(&store, &Request { closures: x(), ..plain }), keys[0]);
}

#[test]
fn an_edited_header_changes_only_the_keys_that_reach_it() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("base.h"), "// edited").unwrap();
    let headers = Headers { overrides: vec![folder.path().to_owned()] };
    let (before, after) = (Store::default(), Store { headers, ..Store::default() });
    let (near, far) = (request("#include \"device/kernel.h\""), request("#include \"types.h\""));
    assert_ne!(key(&before, &near), key(&after, &near));
    assert_eq!(key(&before, &far), key(&after, &far));
}

#[test]
fn the_librarys_kernels_take_only_tuning_and_programs_take_any_define() {
    let (store, recipe, program) =
        (Store::default(), request("a"), request(Request::PROGRAM_START));
    let reaches = |request, define: &str| {
        let from_env = Store { defines: vec![define.into()], ..Store::default() };
        let with = store.plan(request, "sm_90", &[define.into()]).unwrap();
        assert_eq!(with.key, key(&from_env, request));
        let image = String::from_utf8(with.compile(&Echo::default()).unwrap().image).unwrap();
        assert_eq!(with.key != key(&store, request), image.contains(define));
        image.contains(define)
    };
    for tuning in ["AW_TINY_TILES", "AW_AHEAD=0", "AW_SCAN=256, 128,2"] {
        assert!(reaches(&recipe, tuning) && reaches(&program, tuning), "{tuning}");
    }
    for other in ["AW_AHEAD=0; int x", "AW_AHEAD=", "AW_F(x)=1", "AW_A=-1", "lesser=greater", "N=1"]
    {
        assert!(!reaches(&recipe, other) && reaches(&program, other), "{other}");
    }
}
