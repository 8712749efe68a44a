//! Uploads, squares and downloads a float and an integer array, as two chains on two streams. The
//! host queues both without waiting, and then waits for one event that joins them.
//!
//! The argument is the number of items in each array.

#[macro_use]
mod common;

use std::time::Instant;

use anywarp::{Event, PinnedVec, Result, ops::Square, prelude::*};
use common::{Outcome, check};

/// Queues the chain, and returns its end. `items` is dropped long before that, which is safe.
fn square<T: Number>(stream: &Stream, host: &mut PinnedVec<T>) -> Result<Event> {
    let mut items = stream.filled(host.len(), T::zero())?;
    items.copy_from_pinned(host)?;
    items.map_in_place(Square)?;
    items.copy_to_pinned(host)?;
    stream.record()
}

fn run() -> Outcome {
    let (device, count) = common::set_up(10_000_000)?;
    let streams = [device.create_stream()?, device.create_stream()?];
    let floats: Vec<f32> = (0..count).map(|i| i as f32 * 0.5).collect();
    let integers: Vec<i64> = (0..count).map(|i| i as i64 - 1000).collect();
    let (mut pinned_floats, mut pinned_integers) =
        (device.pinned(count, 0.0)?, device.pinned(count, 0)?);

    // The first run also compiles or loads the kernels.
    for run in ["first", "second"] {
        pinned_floats.as_mut_slice()?.copy_from_slice(&floats);
        pinned_integers.as_mut_slice()?.copy_from_slice(&integers);

        let start = Instant::now();
        let ends =
            [square(&streams[0], &mut pinned_floats)?, square(&streams[1], &mut pinned_integers)?];
        let both = Event::join(&ends);
        let queued = start.elapsed();
        both.wait()?;
        println!("{run} run: queued after {queued:.2?}, done after {:.2?}", start.elapsed());
    }

    check("the floats", pinned_floats.as_slice()?, &Vec::from_iter(floats.iter().map(|x| x * x)))?;
    check(
        "the integers",
        pinned_integers.as_slice()?,
        &Vec::from_iter(integers.iter().map(|x| x * x)),
    )?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
