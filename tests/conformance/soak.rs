//! Many threads share a few streams, and run every family.

use std::{
    env, fs, thread,
    time::{Duration, Instant},
};

use anywarp::{Result, prelude::*};

use crate::{faulty::Faults, support::*, workloads::WORKLOADS};

const THREADS: usize = 16;
const STREAMS: usize = 3;
const ROUNDS: u32 = 5;

/// Runs workloads until `end`, or just the `first`, each on items that another stream uploaded.
fn work(device: &Device, streams: &[Stream], first: usize, end: Instant) -> Result<()> {
    let mut rng = Rng::new(first);
    for workload in WORKLOADS.iter().cycle().skip(first) {
        let most = if is_emulated(device) { 1500 } else { 150_000 };
        let len = rng.below(most) >> rng.below(6);
        let mut items: Vec<u32> = (0..len).map(|_| rng.bits() as u32).collect();
        let [from, to] = [(); 2].map(|()| &streams[rng.below(streams.len())]);
        let mut x = to.filled(len, 0)?;
        x.copy_from_slice(from.upload(&items)?.as_slice())?;

        let (found, expected) = ((workload.run)(&mut x)?, (workload.oracle)(&mut items));
        assert!(found == expected && x.to_vec()? == items, "{} of {len} items", workload.name);
        if Instant::now() >= end {
            break;
        }
    }
    Ok(())
}

fn resident_kib() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

/// With `ANYWARP_SOAK_SECONDS` it runs that long on each device, and should run alone, since it then
/// watches the memory of the whole process.
#[test]
fn threads_get_right_results_in_flat_memory() {
    let seconds = env::var("ANYWARP_SOAK_SECONDS").ok();
    let duration = seconds.map(|text| Duration::from_secs(text.parse().expect("whole seconds")));
    let soak = |name: &str| -> Result<()> {
        let (device, faults) = Faults::open(name)?;
        let mut streams = vec![device.default_stream().clone()];
        for _ in 0..STREAMS {
            streams.push(device.create_stream()?);
        }
        let mut resident = Vec::new();
        for round in 0..if duration.is_some() { ROUNDS as usize } else { 1 } {
            let end = Instant::now() + duration.unwrap_or_default() / ROUNDS;
            thread::scope(|scope| {
                let (device, streams) = (&device, &streams);
                let start =
                    |i| scope.spawn(move || work(device, streams, round * THREADS + i, end));
                let threads: Vec<_> = (0..THREADS).map(start).collect();
                threads.into_iter().try_for_each(|thread| thread.join().expect("no panic"))
            })?;
            // What stays is a board for each stream, and the words that report faults.
            let most = streams.len() << 20;
            let held = faults.kept(&device, most)?;
            assert!(held <= most, "{held} bytes are held after round {round}");
            resident.extend(resident_kib());
            println!(
                "{name}, round {round}: {held} bytes held, {:?} KiB resident",
                resident.last()
            );
        }
        // The first two rounds fill the caches and the allocator's arenas.
        if let [_, warm, .., last] = resident[..] {
            assert!(last <= warm + warm / 4, "the process grew from {warm} to {last} KiB");
        }
        Ok(())
    };
    for name in device_names() {
        soak(name).unwrap_or_else(|error| panic!("on {name}: {error}"));
    }
}
