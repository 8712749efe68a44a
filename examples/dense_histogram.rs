//! Counts how often each value occurs: by a sort, an upper bound and an adjacent difference, and
//! then by the one call that does it directly.
//!
//! The argument is the number of samples.

#[macro_use]
mod common;

use anywarp::{Result, ops::Difference, prelude::*};
use common::{Outcome, check};

const BINS: u32 = 1021;

fn count_by_sorting(samples: &DeviceVec<u32>) -> Result<DeviceVec<u64>> {
    let mut sorted = samples.try_clone()?;
    sorted.sort()?;
    let ends = sorted.iter().upper_bound(sorted.stream().range(0..BINS));
    ends.adjacent_difference(Difference).map(op!(|count: usize| count as u64)).collect()
}

fn run() -> Outcome {
    let (device, count) = common::set_up(10_000_000)?;
    let sum_of_bytes = op!(|x: u32| (x & 255) + (x >> 8 & 255) + (x >> 16 & 255) + (x >> 24));
    let samples = device.random(count, 1).map(sum_of_bytes).collect()?;

    print!("by sorting:   ");
    let by_sorting = common::run_twice(&device, || count_by_sorting(&samples))?;
    print!("by histogram: ");
    let direct = common::run_twice(&device, || samples.iter().histogram(Bins::indices(BINS as _)))?;
    if let Some((mode, times)) = by_sorting.iter().argmax().wait()? {
        println!("of {count} samples, the most common is {mode}, {times} times");
    }

    let mut expected = [0; BINS as usize];
    samples.to_vec()?.into_iter().for_each(|sample| expected[sample as usize] += 1);
    check("the counts by sorting", &by_sorting.to_vec()?, &expected)?;
    check("the counts by histogram", &direct.to_vec()?, &expected)?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
