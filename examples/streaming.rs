//! Sorts each chunk of data that lives on the host, as the first pass of an external sort does. With
//! several streams, one chunk's upload runs beside another's sort and a third's download.
//!
//! The argument is the number of items.

#[macro_use]
mod common;

use std::time::Duration;

use anywarp::{PinnedVec, Result, prelude::*};
use common::Outcome;

const CHUNKS: usize = 16;
const STREAMS: usize = 4;

/// Each of `buffers` has a stream of its own, and they take the chunks in turn. Nothing waits.
fn sort_chunks(buffers: &mut [DeviceVec<u32>], chunks: &mut [PinnedVec<u32>]) -> Result<()> {
    for (i, chunk) in chunks.iter_mut().enumerate() {
        let mut buffer = buffers[i % buffers.len()].slice_mut(..chunk.len());
        buffer.copy_from_pinned(chunk)?;
        buffer.sort()?;
        buffer.copy_to_pinned(chunk)?;
    }
    Ok(())
}

fn run() -> Outcome {
    let (device, count) = common::set_up(64_000_000)?;
    let chunk_len = count.div_ceil(CHUNKS).max(1);
    let data = device.random::<u32>(count, 1).collect()?.to_vec()?;
    let mut expected = data.clone();
    expected.chunks_mut(chunk_len).for_each(<[u32]>::sort_unstable);

    let chunks = data.chunks(chunk_len).map(|chunk| device.pinned(chunk.len(), 0));
    let mut chunks = chunks.collect::<Result<Vec<_>>>()?;
    let buffers = (0..STREAMS).map(|_| device.create_stream()?.filled(chunk_len, 0));
    let mut buffers = buffers.collect::<Result<Vec<_>>>()?;

    // The first run also compiles or loads the kernels, and allocates.
    let mut best_of_two = |streams: usize| -> Outcome<Duration> {
        let mut best = Duration::MAX;
        for _ in 0..2 {
            for (chunk, items) in chunks.iter_mut().zip(data.chunks(chunk_len)) {
                chunk.as_mut_slice()?.copy_from_slice(items);
            }
            let sort = || sort_chunks(&mut buffers[..streams], &mut chunks);
            best = best.min(common::timed(&device, sort)?.1);
            for (chunk, sorted) in chunks.iter().zip(expected.chunks(chunk_len)) {
                common::check("a chunk", chunk.as_slice()?, sorted)?;
            }
        }
        Ok(best)
    };
    let (in_turn, overlapped) = (best_of_two(1)?, best_of_two(STREAMS)?);
    println!("{count} items in chunks of {chunk_len}");
    println!("in turn:    {in_turn:.2?}");
    println!(
        "overlapped: {overlapped:.2?}, {:.2} times as fast",
        in_turn.div_duration_f64(overlapped)
    );
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
