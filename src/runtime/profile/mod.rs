//! Where a program's time goes: `ANYWARP_PROFILE`, `ANYWARP_TRACE`, and the vendors' profilers.
//!
//! The runtime reports calls, compiles and waits as they end, and each [`Step`] of work on a device
//! once that has finished. With nothing switched on, each report is the test of one static.

mod step;
mod table;
mod trace;

use std::{
    io::Write,
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

use anywarp_core::{exit, fork::Process, ranges::Ranges, variable};
pub(crate) use step::Traffic;
pub(super) use step::{Epoch, Step, TimedStep};
use table::Table;
use trace::Trace;

use super::{Context, Site, lock};
use crate::{Result, store};

static RANGES: OnceLock<Ranges> = OnceLock::new();
static PROFILER: OnceLock<Profiler> = OnceLock::new();

struct Profiler {
    process: Process,
    /// No other lock is taken while this is held.
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    table: Option<Table>,
    trace: Option<Trace>,
    devices: Vec<&'static Context>,
}

/// What the host spends time on. The others lie within a call, but for a deferred compile.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Call,
    /// Getting a kernel ready, from the compiler, the disk cache or a bundle.
    Compile,
    Wait,
}

/// `None` in a forked child too, where the lock may be held for good.
#[inline]
fn profiler() -> Option<&'static Profiler> {
    PROFILER.get().filter(|profiler| profiler.process.is_current())
}

/// Reads the settings, if this is the first device, and watches `context` if they say so.
pub(super) fn add_device(context: &'static Context) -> Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    STARTED.get_or_init(start).clone()?;
    let Some(profiler) = profiler() else { return Ok(()) };
    let epoch = Epoch::of(context)?;
    context.epoch.get_or_init(|| epoch);
    lock(&profiler.records).devices.push(context);
    // Once more, so that the report comes before this device's driver shuts down.
    exit::watch();
    Ok(())
}

fn start() -> Result<()> {
    let table = store::switch("ANYWARP_PROFILE")?.then(Table::default);
    let trace = variable("ANYWARP_TRACE").map(|path| Trace::create(path.into())).transpose()?;
    if table.is_some() || trace.is_some() {
        let records = Mutex::new(Records { table, trace, devices: Vec::new() });
        PROFILER.get_or_init(|| Profiler { process: Process::current(), records });
        exit::first(finish);
    }
    if let Some(ranges) = Ranges::find() {
        RANGES.get_or_init(|| ranges);
    }
    Ok(())
}

/// Prints the table and ends the trace, as the process exits.
fn finish() {
    /// Work may be held by a gate, or never end.
    const PATIENCE: Duration = Duration::from_secs(2);
    let Some(profiler) = profiler() else { return };
    let (devices, began) = (lock(&profiler.records).devices.clone(), Instant::now());
    let are_done = || devices.iter().filter(|device| !device.report_finished_steps()).count() == 0;
    while !are_done() && began.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    let mut notes = Vec::new();
    if !are_done() {
        notes.push("work that was still running at exit has no device time".to_owned());
    }
    let Records { table, trace, .. } = std::mem::take(&mut *lock(&profiler.records));
    notes.extend(trace.and_then(|trace| trace.finish().err()).map(|error| error.to_string()));
    let mut text = table.map(|table| table.to_string()).unwrap_or_default();
    text.extend(notes.iter().map(|note| format!("anywarp: {note}\n")));
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// A call that something is watching.
pub(super) struct OpenCall {
    site: Site,
    began: Instant,
    ranges: Option<&'static Ranges>,
}

pub(super) fn open_call(site: Site) -> Option<Box<OpenCall>> {
    let ranges = RANGES.get();
    if let Some(ranges) = ranges {
        ranges.push(&format!("{} {}:{}", site.name, site.location.file(), site.location.line()));
    } else if PROFILER.get().is_none() {
        return None;
    }
    Some(Box::new(OpenCall { site, began: Instant::now(), ranges }))
}

impl OpenCall {
    pub fn close(self) {
        profiler().inspect(|profiler| profiler.add(self.site, Phase::Call, self.began));
        self.ranges.inspect(|ranges| ranges.pop());
    }
}

/// Runs `work`, and counts its time as `phase` of the current call, if there is one.
#[inline]
pub(crate) fn time<R>(phase: Phase, work: impl FnOnce() -> R) -> R {
    let watched = profiler().and_then(|it| Some((it, Site::current()?, Instant::now())));
    let _suspended = Site::suspend();
    let result = work();
    if let Some((profiler, site, began)) = watched {
        profiler.add(site, phase, began);
    }
    result
}

impl Profiler {
    /// Notes a phase that ends now.
    fn add(&self, site: Site, phase: Phase, began: Instant) {
        let took = began.elapsed();
        let Records { table, trace, .. } = &mut *lock(&self.records);
        table.iter_mut().for_each(|table| table.add_phase(site, phase, took));
        trace.iter_mut().for_each(|trace| trace.add_phase(site, phase, began, took));
    }
}
