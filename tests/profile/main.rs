//! The profile, the trace and the vendors' ranges. Each test runs a program in a process of its own.

use std::{collections::BTreeMap, ffi::OsStr, fs, process::Command, thread};

use anywarp::{BackendKind, ErrorKind, Result, prelude::*};
use serde_json::Value;

#[path = "../conformance/support.rs"]
mod support;
use support::*;

const THREAD: &str = "a \"thread\"\\\twith a name";
const LEN: usize = 1000;

/// The lines that end in a comment are looked up by it.
fn program(device: &Device) -> Result<()> {
    let (side, items) = (device.create_stream()?, random(LEN, |bits| bits as u32));
    let x = device.upload(&items)?; // upload
    let mut sums = device.filled(LEN, 0u32)?;
    for _ in 0..3 {
        x.iter().on(&side).inclusive_scan(Sum).write_to(&mut sums)?; // scan
    }
    let order = x.iter().argsort().collect::<u32>()?; // made of several
    let (graph, total) = device.capture(|| Ok(x.iter().sum()))?;
    for _ in 0..2 {
        graph.launch()?; // graph
    }
    thread::scope(|scope| {
        let download = || order.to_vec(); // download
        let spawn = || thread::Builder::new().name(THREAD.into()).spawn_scoped(scope, download);
        [spawn(), spawn()].into_iter().try_for_each(|it| it.unwrap().join().unwrap().map(drop))
    })?;
    total.wait()?;
    block_on(sums.to_vec_async())?; // future
    sums.fill(1) // never waited for
}

fn site(comment: &str) -> String {
    let is_it = |line: &str| line.ends_with(&format!(" // {comment}"));
    format!("{}:{}", file!(), 1 + include_str!("main.rs").lines().position(is_it).unwrap())
}

/// Runs [`program`] on each device, in a new process with these variables, and returns what that
/// wrote to its standard error. In that process it returns `None`.
fn run_program(variables: &[(&str, &OsStr)]) -> Option<String> {
    let outputs = outputs_alone_with(variables);
    if outputs.is_none() {
        each_device(program);
    }
    outputs.map(|[_, stderr]| stderr)
}

#[test]
fn the_table_has_a_row_for_each_of_the_applications_calls() {
    let Some(said) = run_program(&[("ANYWARP_PROFILE", "1".as_ref())]) else { return };
    let table = said.split("anywarp profile\n").nth(1).expect(&said);
    let rows = Vec::from_iter(table.lines().skip(1).take_while(|line| !line.ends_with(" total")));
    assert!(rows.iter().all(|row| row.contains(file!())), "{table}");

    let (devices, bytes) = (device_names().len() as f64, 4.0 * LEN as f64);
    let has_kernels =
        device_names().iter().any(|name| Device::open(name).unwrap().backend() != BackendKind::Cpu);
    for (comment, name, count, transferred, compiles) in [
        ("upload", "upload", 1.0, bytes, false),
        ("scan", "write_to", 3.0, 0.0, has_kernels),
        ("made of several", "collect", 1.0, 0.0, has_kernels),
        ("graph", "launch", 2.0, 0.0, false),
        ("download", "to_vec", 2.0, 2.0 * bytes, false),
        ("future", "to_vec_async", 1.0, bytes, false),
        ("never waited for", "fill", 1.0, 0.0, false),
    ] {
        let row = rows.iter().find(|row| row.ends_with(&format!(" {} {name}", site(comment))));
        let cells = row.expect(table).split_whitespace().take(7);
        let cells = Vec::from_iter(cells.map(|cell| cell.parse::<f64>().ok()));
        let [calls, device, _, host, compile, _, transfer] = cells[..] else { panic!("{table}") };
        let found = (calls, transfer.unwrap_or(0.0), compile.is_some());
        assert_eq!(
            found,
            (Some(count * devices), transferred * devices, compiles),
            "{name}: {table}"
        );
        assert!(device.is_some() && host.is_some(), "{name}: {table}");
    }
    assert!(table.contains(&format!("uploads: {} bytes", bytes * devices)), "{table}");
    assert!(
        table.contains(&format!("downloads: {} bytes", (3.0 * bytes + 4.0) * devices)),
        "{table}"
    );
    assert!(!table.contains("still running"), "{table}");
}

#[test]
fn the_trace_is_json_whose_slices_nest_on_each_track() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a \"trace\" %p.json");
    let Some(said) = run_program(&[("ANYWARP_TRACE", path.as_ref())]) else { return };
    assert!(!said.contains("anywarp profile"), "{said}");
    let events: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert!(events.iter().any(|event| event["args"]["name"] == THREAD));

    let is_scan = |event: &&Value| event["args"]["site"] == site("scan");
    let scans = |category| events.iter().filter(is_scan).filter(move |it| it["cat"] == category);
    assert_eq!([scans("call").count(), scans("device").count()], [3 * device_names().len(); 2]);
    assert!(scans("device").all(|event| event["args"]["bytes"] == 8 * LEN));
    let nanoseconds = |time: &Value| (time.as_f64().unwrap() * 1e3).round() as i64;
    let mut tracks = BTreeMap::<_, Vec<_>>::new();
    for event in events.iter().filter(|event| event["ph"] == "X") {
        let start = nanoseconds(&event["ts"]);
        tracks
            .entry(event["tid"].as_u64())
            .or_default()
            .push(start..start + nanoseconds(&event["dur"]));
    }
    for slices in tracks.values() {
        for (a, b) in slices.iter().flat_map(|a| slices.iter().map(move |b| (a, b))) {
            assert!(!(a.start < b.start && b.start < a.end && a.end < b.end), "{a:?} and {b:?}");
        }
    }
}

#[test]
fn a_wait_is_counted_at_its_line_and_exit_does_not_wait_for_a_gate() {
    let variables = [("ANYWARP_PROFILE", "1".as_ref()), ("ANYWARP_BACKEND", "cpu".as_ref())];
    if let Some([_, said]) = outputs_alone_with(&variables) {
        let row = said.lines().find(|row| row.ends_with(&format!("{} wait", site("held"))));
        assert!(row.expect(&said).split_whitespace().nth(5) != Some("-"), "{said}");
        return assert!(said.contains("still running at exit"), "{said}");
    }
    each_device(|device| {
        let side = device.create_stream()?;
        side.filled(LEN, 0u32)?;
        side.wait()?; // held
        std::mem::forget(side.gate()?);
        side.filled(LEN, 0u32).map(drop)
    });
}

#[test]
fn a_bad_setting_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("missing/trace.json");
    for variable in [("ANYWARP_PROFILE", "maybe".as_ref()), ("ANYWARP_TRACE", path.as_ref())] {
        if outputs_alone_with(&[variable]).is_none() {
            let (kind, name) = match std::env::var_os("ANYWARP_TRACE") {
                Some(_) => (ErrorKind::File, "ANYWARP_TRACE"),
                None => (ErrorKind::InvalidArgument, "ANYWARP_PROFILE"),
            };
            return assert_fails(Device::open("cpu"), kind, name);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_vendors_profiler_sees_each_call_as_one_range() {
    if is_alone() {
        return each_device(program);
    }
    let folder = tempfile::tempdir().unwrap();
    let [source, library] = ["profiler.cpp", "profiler.so"].map(|name| folder.path().join(name));
    fs::write(&source, include_str!("profiler.cpp")).unwrap();
    let built =
        Command::new("c++").args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status();
    let Ok(built) = built else { return skipped("the vendors' ranges, as there is no `c++`") };
    assert!(built.success());

    for (variable, tool) in [("NVTX_INJECTION64_PATH", "nvtx"), ("LD_PRELOAD", "roctx")] {
        let mut value = library.clone().into_os_string();
        if let Some(others) = std::env::var_os(variable) {
            value.extend([":".as_ref(), &*others]);
        }
        let said = run_program(&[(variable, &value)]).unwrap();
        let count = |line: String| said.lines().filter(|it| *it == line).count();
        assert_eq!(
            count(format!("{tool} write_to {}", site("scan"))),
            3 * device_names().len(),
            "{said}"
        );
        assert_eq!(
            count(format!("{tool} collect {}", site("made of several"))),
            device_names().len()
        );
        let mut ranges = said.lines().filter(|line| line.starts_with(tool));
        assert!(ranges.all(|line| line.contains(file!())), "{said}");
    }
}
