//! The feature `tracing` reports compiles and launches.
#![allow(unsafe_code)] // Sets a variable of the environment, and launches a C++ kernel.

use std::{
    fmt::Debug,
    sync::{Arc, Mutex},
};

use anywarp::{Result, kernel::Program, prelude::*};
use tracing::{Event, Metadata, Subscriber, field::Field, span};

/// A line for each span: its name, then its fields.
#[derive(Default)]
struct Lines(Mutex<Vec<String>>);

impl Subscriber for Lines {
    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        let mut line = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| line += &format!(" {field}={value:?}"));
        self.0.lock().unwrap().push(line);
        span::Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

fn spans_of(calls: impl FnOnce() -> Result<()>) -> Result<Vec<String>> {
    let lines = Arc::new(Lines::default());
    tracing::subscriber::with_default(lines.clone(), calls)?;
    Ok(lines.0.lock().unwrap().clone())
}

#[test]
fn each_call_is_a_launch_and_only_the_first_a_compile() -> Result<()> {
    let empty = tempfile::tempdir().unwrap();
    // SAFETY: this is the only test here, and no other thread is using the environment.
    unsafe { std::env::set_var("ANYWARP_CACHE_DIR", empty.path()) };
    let (cpu, sim) = (Device::open("cpu")?, Device::open("sim32")?);
    let sum = |device: &Device| device.range(0..9).map(op!(|x: u32| x / 2)).sum().wait().map(drop);
    let launch = |kernel, on| format!("launch kernel=\"{kernel}\" backend={on} stream=0");

    assert_eq!(spans_of(|| sum(&cpu))?, [launch("ReduceJob", "cpu")]);
    let first = spans_of(|| sum(&sim))?;
    assert_eq!(first.len(), 2, "{first:?}");
    assert!(
        first[1].starts_with("compile code=Reduce with the closure at tests/tracing.rs:"),
        "{first:?}"
    );
    assert_eq!(spans_of(|| sum(&sim))?, [launch("ReduceJob", "sim32")]);

    let idle = Program::new("idle.cu", "__global__ void idle() {}").compile_kernel(&sim, "idle")?;
    // SAFETY: it takes no arguments, and does nothing.
    assert_eq!(spans_of(|| unsafe { idle.launch(1, 1).run() })?, [launch("idle", "sim32")]);
    Ok(())
}
