//! `anywarp selftest`.

mod report;

use std::{
    io::Write,
    time::{Duration, Instant},
};

use anywarp_selftest::CASES;

use crate::{
    Result, device, note, parse_time,
    worker::{COMPILE_TIME, Mishap, Request, Worker},
};
use report::{Outcome, Report};

/// Every case takes these. They end in and just past a warp and a tile.
const SHORT: [usize; 5] = [0, 1, 33, 1025, 10_007];
/// And these, while time and memory last. The longest gets double tiles even on a large card.
const LONG: [usize; 5] = [100_003, 1_000_003, 5_000_011, 20_000_003, 50_000_017];
/// At most, with the inputs and a case's outputs and scratch.
const BYTES_AN_ITEM: u64 = 200;

#[derive(clap::Args)]
pub struct Options {
    /// Check only the cases whose names start with one of these, such as `sort` or `scan/floats`
    cases: Vec<String>,
    #[command(flatten)]
    device: device::Choice,
    /// About how long to test, once the kernels are compiled: more gives longer inputs and more stress
    #[arg(long, value_parser = parse_time, default_value = "60s")]
    time: Duration,
    /// After how long a case counts as hung. One that was slow on shorter inputs gets more
    #[arg(long, value_parser = parse_time, default_value = "30s")]
    timeout: Duration,
    /// Print the report as JSON. Finding no GPU is then a failure, unless a device is named
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(out: &mut dyn Write, options: &Options) -> Result {
    let is_wanted = |name: &str| options.cases.iter().any(|start| name.starts_with(start));
    if let Some(start) =
        options.cases.iter().find(|it| !CASES.iter().any(|case| case.name.starts_with(*it)))
    {
        let names = Vec::from_iter(CASES.iter().map(|case| case.name)).join(", ");
        return Err(format!("no case matches `{start}`. They are {names}").into());
    }
    let cases = CASES.iter().filter(|case| options.cases.is_empty() || is_wanted(case.name));
    let (began, mut worker) = (Instant::now(), Worker::new(&options.device));
    if !options.quiet {
        worker.progress = |step| note(step);
    }
    let mut report = Report::new(cases.map(Outcome::new).collect());
    report.error = test(&mut worker, options, &mut report).err();
    report.finish(began.elapsed());
    match options.json {
        true => writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?,
        false => write!(out, "{report}")?,
    }
    if report.passed { Ok(()) } else { Err("the selftest failed".into()) }
}

/// A mishap of one case goes into its outcome. Any other ends the test.
fn test(worker: &mut Worker, options: &Options, report: &mut Report) -> Result<(), Mishap> {
    let device = &*report.device.insert(worker.describe(4 * options.timeout)?);
    if options.json && !device.passed_over.is_empty() {
        return Err(Mishap::Failed("there is no GPU: to test the host, name `cpu`".into()));
    }
    (worker.progress)(&format!("testing {} ({})", device.id, device.name));
    let cases = report.cases.iter().map(|outcome| outcome.name.to_owned()).collect();
    // The case whose kernel does not compile says so again, and the others can still pass.
    _ = worker.ask::<()>(&Request::Compile { cases }, COMPILE_TIME);

    let (began, mut longest) = (Instant::now(), (0, Duration::ZERO));
    for len in SHORT.into_iter().chain(LONG) {
        let growth = len as f64 / longest.0.max(1) as f64;
        let is_affordable = began.elapsed() + longest.1.mul_f64(growth) < options.time.mul_f64(0.7)
            && len as u64 * BYTES_AN_ITEM < device.memory;
        if LONG.contains(&len) && !is_affordable {
            break;
        }
        (worker.progress)(&format!("checking {len} items"));
        let round = Instant::now();
        for outcome in report.cases.iter_mut().filter(|it| it.failure.is_none()) {
            let request = Request::Check { case: outcome.name.into(), len };
            outcome.items = len;
            outcome.ask::<()>(worker, &request, options.timeout);
        }
        longest = (len, round.elapsed());
    }

    let stressed = report.cases.iter_mut().filter(|it| it.has_traffic && it.failure.is_none());
    let (stressed, len) = (Vec::from_iter(stressed), (longest.0 / 4).min(1 << 21));
    let least = options.time / 5 / stressed.len().max(1) as u32;
    for (left, outcome) in (1..=stressed.len() as u32).rev().zip(stressed) {
        (worker.progress)(&format!("stressing {}", outcome.name));
        let time = (options.time.saturating_sub(began.elapsed()) / left).max(least);
        let request = Request::Stress { case: outcome.name.into(), len, time };
        outcome.stressed_calls = outcome.ask(worker, &request, options.timeout + time).unwrap_or(0);
    }
    Ok(())
}
