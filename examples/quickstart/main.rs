//! Measures how unequal some amounts are, by their Gini coefficient: filters out those that are not
//! positive, sorts the rest, scans them to running totals, and sums those.
//!
//! ```sh
//! cargo run --release --example quickstart                # 16 million generated amounts
//! cargo run --release --example quickstart 5000           # or as many as you ask
//! cargo run --release --example quickstart amounts.npy    # or your own, from numpy.save
//! ```

#[path = "../common/mod.rs"]
#[macro_use]
mod common;
mod npy;

use std::{path::Path, process::ExitCode, time::Duration};

use anywarp::prelude::*;
use common::{Outcome, timed};
use npy::Array;
use num_traits::AsPrimitive;

const USAGE: &str = "usage: quickstart [NUMBER OF ITEMS | FILE.npy]";

trait Amount: Number + SortKey + AsPrimitive<f64> + std::fmt::Debug {}
impl<T: Number + SortKey + AsPrimitive<f64> + std::fmt::Debug> Amount for T {}

struct Results<T> {
    sorted: DeviceVec<T>,
    /// The running totals and their sum are of the amounts times this.
    scale: f64,
    totals: DeviceVec<f64>,
    area: f64,
    times: [Duration; 5],
}

const STEPS: [&str; 5] = ["upload", "filter", "sort", "scan", "reduce"];

fn pipeline<T: Amount>(device: &Device, amounts: &[T]) -> anywarp::Result<Results<T>> {
    let is_positive = op!(|amount: T| {
        let amount: f64 = amount.as_();
        amount > 0.0 && amount.is_finite()
    });

    let (amounts, upload) = timed(device, || device.upload(amounts))?;
    let (mut sorted, filter) = timed(device, || amounts.iter().filter(is_positive).collect())?;
    let ((), sort) = timed(device, || sorted.sort())?;
    // The coefficient is the same at any scale, and the sums of huge amounts would overflow.
    let is_huge = !sorted.is_empty() && sorted.get(sorted.len() - 1)?.as_() > 1e200;
    let scale: f64 = if is_huge { 1e-100 } else { 1.0 };
    let scaled = op!(|amount: T| {
        let amount: f64 = amount.as_();
        amount * scale
    });
    let (totals, scan) = timed(device, || sorted.iter().map(scaled).inclusive_scan(Sum).collect())?;
    let (area, reduce) = timed(device, || totals.iter().sum().wait())?;
    Ok(Results { sorted, scale, totals, area, times: [upload, filter, sort, scan, reduce] })
}

fn report<T: Amount>(device: &Device, amounts: &[T]) -> Outcome {
    // The first run also compiles or loads the kernels, and allocates.
    let first_times = pipeline(device, amounts)?.times;
    let results = pipeline(device, amounts)?;
    println!("\n{:<8}{:>12}{:>12}", "step", "first run", "second run");
    for ((step, first), second) in STEPS.iter().zip(first_times).zip(results.times) {
        println!("{step:<8}{first:>12.2?}{second:>12.2?}");
    }

    let kept = results.sorted.len();
    println!("\n{kept} of {} amounts are positive and finite", amounts.len());
    if kept > 0 {
        println!("{}", summary(&results)?);
    }
    check(amounts, &results)?;
    println!("the standard library agrees");
    Ok(())
}

/// The median, the total and the coefficient of at least one amount.
fn summary<T: Amount>(results: &Results<T>) -> anywarp::Result<String> {
    let kept = results.sorted.len();
    let (median, total) = (results.sorted.get(kept / 2)?, results.totals.get(kept - 1)?);
    let gini = 1.0 + (1.0 - 2.0 * results.area / total) / kept as f64;
    let total = match total / results.scale {
        total if total.is_finite() => format!("{total:.6e}"),
        _ => format!("over {:.6e}", f64::MAX),
    };
    // Rounding can leave equal amounts a little below zero.
    Ok(format!("median {median:?}, total {total}, Gini coefficient {:.4}", gini.max(0.0)))
}

fn check<T: Amount>(amounts: &[T], results: &Results<T>) -> Outcome {
    let is_positive = |amount: &T| amount.as_() > 0.0 && amount.as_().is_finite();
    let mut sorted: Vec<T> = Vec::new();
    sorted.try_reserve_exact(amounts.iter().copied().filter(is_positive).count())?;
    sorted.extend(amounts.iter().copied().filter(is_positive));
    sorted.sort_unstable_by(|a, b| a.partial_cmp(b).expect("NaNs were filtered out"));
    common::check("the sorted amounts", &results.sorted.to_vec()?, &sorted)?;

    // A parallel sum rounds otherwise than a loop, by at most this share.
    let tolerance = 2.0 * f64::EPSILON * sorted.len() as f64;
    let is_close = |a: f64, b: f64| a == b || (a - b).abs() <= tolerance * b;
    let (mut total, mut area) = (0.0, 0.0);
    for (amount, found) in sorted.iter().zip(results.totals.to_vec()?) {
        total += amount.as_() * results.scale;
        area += total;
        if !is_close(found, total) {
            return Err(format!("a running total is {found}, not {total}").into());
        }
    }
    if !is_close(results.area, area) {
        return Err(format!("the totals sum to {}, not {area}", results.area).into());
    }
    Ok(())
}

/// `count` amounts, of which a fifth are negative and a few are large.
fn generate(device: &Device, count: usize) -> anywarp::Result<Vec<i64>> {
    let skewed = op!(|x: f64| ((x - 0.2).powi(3) * 1e9) as i64);
    device.random::<f64>(count, 1).map(skewed).collect()?.to_vec()
}

fn run() -> Outcome {
    let argument = common::argument()?;
    let count = argument.as_ref().and_then(common::parse_count);
    let array = match argument.filter(|_| count.is_none()) {
        Some(flag) if flag == "-h" || flag == "--help" => {
            println!("{USAGE}");
            return Ok(());
        }
        Some(path) => {
            let path = Path::new(&path);
            Some(npy::read(path).map_err(|why| format!("{}: {why}\n{USAGE}", path.display()))?)
        }
        None => None,
    };

    let device = common::open_device()?;
    match array {
        Some(Array::Signed(amounts)) => report(&device, &amounts),
        Some(Array::Unsigned(amounts)) => report(&device, &amounts),
        Some(Array::Float(amounts)) => report(&device, &amounts),
        None => {
            let count = count.unwrap_or(common::default_count(&device, 16_000_000));
            report(&device, &generate(&device, count)?)
        }
    }
}

fn main() -> ExitCode {
    common::exit(run())
}

#[cfg(test)]
mod tests {
    use std::{env, io::BufRead, io::BufReader, process::Command, process::Stdio};

    use super::*;

    #[test]
    fn the_coefficient_is_the_same_at_any_scale() {
        for unit in [5e-324, 1.0, 1e306, f64::MAX / 4.0] {
            let amounts = [unit, 3.0 * unit].repeat(100);
            let results = pipeline(&Device::from_env().unwrap(), &amounts).unwrap();
            check(&amounts, &results).unwrap();
            let said = summary(&results).unwrap();
            assert!(said.contains("Gini coefficient 0.2500") && !said.contains("inf"), "{said}");
        }
    }

    /// The test runs again as a child, which prints until its reader goes.
    #[test]
    fn a_closed_pipe_is_a_quiet_exit() {
        while env::var_os("IS_CHILD").is_some() {
            println!("more");
        }
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("a_closed_pipe").env("IS_CHILD", "1").stdout(Stdio::piped());
        let mut child = child.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.map(Result::unwrap).any(|line| line == "more"));
        assert!(child.wait().unwrap().success());
    }
}
