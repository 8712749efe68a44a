//! The table of other costs: first calls, the host's time in a warm call, and repeatable bits.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use anywarp::prelude::*;

use crate::bench::Bench;
use crate::case::{Buffer, Case, Purpose, median};
use crate::options::show_size;
use crate::table;

type Call = fn(&DeviceVec<u32>, &mut DeviceVec<u32>) -> anywarp::Result<()>;

/// Calls with the milliseconds that each may take when nothing is cached. The first also loads the
/// compiler.
const FIRST_CALLS: &[(&str, f64, Call)] = &[
    ("map by a closure", 700.0, |x, y| x.iter().map(op!(|x: u32| 3 * x + 1)).write_to(y)),
    ("scan by a closure", 700.0, |x, y| {
        x.iter().inclusive_scan(op!(|a: u32, b: u32| a ^ b)).write_to(y)
    }),
    ("sort", 3000.0, |_, y| y.sort()),
];

const WARM_CALLS: &[(&str, Call)] = &[
    ("map", |x, y| x.iter().map(op!(|x: u32| x + 1)).write_to(y)),
    ("scan", |x, y| x.iter().exclusive_scan(0, Sum).write_to(y)),
    ("sum", |x, _| {
        black_box(&x.iter().sum());
        Ok(())
    }),
    ("filter", |x, y| {
        black_box(&x.iter().filter(op!(|x: u32| x & 1 == 1)).write_to(y));
        Ok(())
    }),
];

const SMALL: usize = 1024;

pub fn print(bench: &Bench, scan_len: usize) -> Result<()> {
    table::header(&["Cost", "Measured", "Floor"]);
    first_calls()?;
    host_time(bench)?;
    repeatable_scan(bench, scan_len)?;
    println!();
    Ok(())
}

fn line(cost: &str, measured: f64, limit: f64, unit: &str) {
    let measured = table::judged(format!("{measured:.1} {unit}"), measured < limit);
    table::line(&[cost, &measured, &format!("under {limit} {unit}")]);
}

/// Runs two new processes on one new disk cache.
fn first_calls() -> Result<()> {
    let cache = tempfile::tempdir()?;
    for (state, cached_limit) in [("compiled", None), ("from the disk cache", Some(10.0))] {
        let output = Command::new(std::env::current_exe()?)
            .arg("--first-calls")
            .env("ANYWARP_CACHE_DIR", cache.path())
            // The CUDA driver keeps a cache of NVRTC's results too.
            .env("CUDA_CACHE_DISABLE", "1")
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(output.status.success(), "the first calls failed");
        for (seconds, (name, limit, _)) in
            String::from_utf8(output.stdout)?.lines().zip(FIRST_CALLS)
        {
            let (millis, limit) = (seconds.parse::<f64>()? * 1e3, cached_limit.unwrap_or(*limit));
            line(&format!("First {name}, {state}"), millis, limit, "ms");
        }
    }
    Ok(())
}

/// The new process's side of [`first_calls`].
pub fn print_first_calls() -> Result<()> {
    let device = Device::from_env()?;
    let (x, mut y) = (device.upload(&[1; SMALL])?, device.upload(&[2; SMALL])?);
    for (_, _, call) in FIRST_CALLS {
        device.wait()?;
        let start = Instant::now();
        call(&x, &mut y)?;
        device.wait()?;
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn host_time(bench: &Bench) -> Result<()> {
    let stream = bench.device.default_stream();
    let (x, mut y) = (stream.upload(&[1; SMALL])?, stream.upload(&[2; SMALL])?);
    let mut launch = None;
    if let Some(cub) = &bench.cub {
        let (mut call, scratch) = (cub.call("launch", stream, (0, 0), Vec::new())?, x.address()?);
        call.scratch_bytes()?;
        let time = micros_to_queue(stream, &mut || call.run(scratch))?;
        table::line(&["The driver's own launch", &format!("{time:.1} µs"), ""]);
        launch = Some(time);
    }
    for (name, call) in WARM_CALLS {
        let time = micros_to_queue(stream, &mut || Ok(call(&x, &mut y)?))?;
        match launch {
            Some(launch) => line(&format!("A warm {name}, beyond that"), time - launch, 2.0, "µs"),
            None => table::line(&[&*format!("A warm {name}"), &format!("{time:.1} µs"), ""]),
        }
    }
    Ok(())
}

/// The host's time in one call, in batches that are too short to fill the driver's queue.
fn micros_to_queue(stream: &Stream, call: &mut dyn FnMut() -> Result<()>) -> Result<f64> {
    const BATCH: u32 = 100;
    let mut times = [Duration::ZERO; 21];
    for time in &mut times {
        let start = Instant::now();
        (0..BATCH).try_for_each(|_| call())?;
        *time = start.elapsed() / BATCH;
        stream.wait()?;
    }
    Ok(median(&mut times).as_secs_f64() * 1e6)
}

fn repeatable_scan(bench: &Bench, len: usize) -> Result<()> {
    const RUNS: usize = 100;
    let case = Case::new(bench, &crate::rows::copy(), len, Purpose::Measure)?;
    let (x, (mut first, mut later)) = (case.random_f32(-0.5, 0)?, case.outputs::<f32>()?);
    x.iter().inclusive_scan(Sum).write_to(&mut first)?;
    let mut same = 1;
    for _ in 1..RUNS {
        x.iter().inclusive_scan(Sum).write_to(&mut later)?;
        let equal = op!(|(a, b): (f32, f32)| a.to_bits() == b.to_bits());
        same += usize::from(first.iter().zip(later.iter()).filter(equal).count().wait()? == len);
    }
    let cost = format!("Runs of an `f32` scan of {} with the same bits", show_size(len));
    table::line(&[cost, table::judged(same.to_string(), same == RUNS), format!("all {RUNS}")]);
    Ok(())
}
