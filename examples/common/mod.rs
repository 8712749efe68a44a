//! What the examples share: their argument, their device, a stopwatch and a check.
#![allow(dead_code, unused_macros)] // No example uses all of it.

pub mod vector;

use std::{
    env,
    ffi::OsString,
    fmt::{Arguments, Debug},
    io::{self, Write},
    process::{self, ExitCode},
    time::{Duration, Instant},
};

use anywarp::{BackendKind, Device};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

// These replace the standard macros, which panic if the output is a closed pipe.
macro_rules! print {
    ($($text:tt)*) => { crate::common::print(format_args!($($text)*)) };
}
macro_rules! println {
    ($($text:tt)*) => { print!("{}\n", format_args!($($text)*)) };
}

/// Prints `text`, and exits quietly if a reader that has seen enough, such as `head`, has gone.
pub fn print(text: Arguments<'_>) {
    match io::stdout().write_fmt(text) {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => process::exit(0),
        Err(error) => {
            eprintln!("error: {error}");
            process::exit(1)
        }
    }
}

/// The exit code of an example, whose error is printed as a sentence.
pub fn exit(outcome: Outcome) -> ExitCode {
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(1, |()| 0).into()
}

/// Opens the device that `ANYWARP_BACKEND` names, or else the best one, and says which that was.
pub fn open_device() -> Outcome<Device> {
    let device = Device::from_env()?;
    println!("device: {device}");
    for reason in device.passed_over() {
        println!("  passed over: {reason}");
    }
    Ok(device)
}

/// The example's one argument, if it was given.
pub fn argument() -> Outcome<Option<OsString>> {
    let mut arguments = env::args_os().skip(1);
    match (arguments.next(), arguments.next()) {
        (_, Some(extra)) => Err(format!("only one argument is taken, and not {extra:?}").into()),
        (first, None) => Ok(first),
    }
}

/// `text` as a number of items, such as `5000` or `16_000_000`.
pub fn parse_count(text: &OsString) -> Option<usize> {
    text.to_str()?.replace('_', "").parse().ok()
}

/// `usual`, or a two-hundredth of it on the simulator.
pub fn default_count(device: &Device, usual: usize) -> usize {
    let is_simulated = !device.backend().is_gpu() && device.backend() != BackendKind::Cpu;
    if is_simulated { usual / 200 } else { usual }
}

/// The device, and the number of items: the argument, or else about `usual`.
pub fn set_up(usual: usize) -> Outcome<(Device, usize)> {
    let refusal = |text| format!("the argument is a number of items below 2^31, and not {text:?}");
    let parse = |text| parse_count(&text).filter(|&n| n < 1 << 31).ok_or_else(|| refusal(text));
    let asked = argument()?.map(parse).transpose()?;
    let device = open_device()?;
    let count = asked.unwrap_or(default_count(&device, usual));
    Ok((device, count))
}

/// What `work` returns, and the time until the device has finished it.
pub fn timed<T>(
    device: &Device,
    work: impl FnOnce() -> anywarp::Result<T>,
) -> anywarp::Result<(T, Duration)> {
    device.wait()?;
    let start = Instant::now();
    let result = work()?;
    device.wait()?;
    Ok((result, start.elapsed()))
}

/// Runs `job` twice, since the first run also compiles or loads its kernels, and prints both times.
pub fn run_twice<T>(device: &Device, mut job: impl FnMut() -> anywarp::Result<T>) -> Outcome<T> {
    let (_, first) = timed(device, &mut job)?;
    let (result, second) = timed(device, &mut job)?;
    println!("first run {first:.2?}, second run {second:.2?}");
    Ok(result)
}

/// An error that names the first difference, unless `found` is `expected`.
pub fn check<T: PartialEq + Debug>(what: &str, found: &[T], expected: &[T]) -> Outcome {
    let len = found.len().max(expected.len());
    match (0..len).find(|&i| found.get(i) != expected.get(i)) {
        Some(i) => {
            Err(format!("{what}: item {i} is {:?}, not {:?}", found.get(i), expected.get(i)).into())
        }
        None => Ok(()),
    }
}
