//! The simulator catches faulty kernels, and passes sound ones.
#![allow(unsafe_code)] // Launches C++ kernels.

mod planted;
mod settings;

use anywarp::{ErrorKind, OpenOptions, Result, kernel::Program, prelude::*};
use rstest::rstest;

use crate::support::{assert_fails, device_names, seed, skipped};

const SOURCE: &str = include_str!("checker/faulty.cu");
const BLOCKS: u32 = 6;
const THREADS: u32 = 128;

/// Runs `test` with the name of each simulator under test.
fn each_simulator(test: impl Fn(&str) -> Result<()>) {
    let mut names = device_names().iter().filter(|name| name.starts_with("sim")).peekable();
    if names.peek().is_none() {
        skipped("a test of the checker, as no simulator is under test");
    }
    names.for_each(|name| test(name).unwrap_or_else(|error| panic!("on {name}: {error}")));
}

/// A device of its own, so that no other test takes its error or moves its schedule.
fn open(name: &str, seed: u64) -> Result<Device> {
    crate::support::open_private_with(&OpenOptions::new().seed(seed), name)
}

/// Runs a kernel on `len` zeros, and returns what it made of them.
fn run(device: &Device, name: &str, len: usize) -> Result<Vec<u32>> {
    let names =
        SOURCE.lines().filter_map(|line| line.strip_prefix("__global__ void ")?.split('(').next());
    let module = names.fold(Program::new("faulty.cu", SOURCE), Program::kernel).compile(device)?;
    let (kernel, mut words) = (module.kernel(name)?, device.upload(&vec![0u32; len])?);
    // SAFETY: the simulator stops each faulty kernel before it does harm.
    unsafe { kernel.launch(BLOCKS, THREADS).shared_bytes(512).arg(&mut words).run()? };
    words.to_vec()
}

/// `file:line` for the line that is `lines` below the start of the kernel `name`.
fn place(name: &str, lines: usize) -> String {
    let start = SOURCE.lines().position(|line| line.contains(&format!(" {name}("))).unwrap();
    format!("faulty.cu:{}", start + 1 + lines)
}

#[rstest]
#[case("returns_before_barrier", "divergent barrier", "thread 77 has returned")]
#[case("two_barriers", "divergent barrier", &place("two_barriers", 4))]
#[case("skips_shuffle", "collective with a missing lane", "lane 3 has returned")]
#[case("mixes_collectives", "collective with a missing lane", &place("mixes_collectives", 1))]
#[case("calls_outside_mask", "collective with a missing lane", "mask 0xffff,")]
#[case("reads_before_barrier", "race on shared memory", "static")]
#[case("overwrites_before_barrier", "race on shared memory", "byte 0 of dynamic")]
#[case("trusts_lockstep", "race on shared memory", "(warp 0,")]
#[case("syncs_only_its_warp", "race on shared memory", "read")]
#[case("copies_in_a_race", "race on shared memory", "from the write")]
#[case("reads_past_buffer", "out of bounds", "offset 1024 is past a buffer of 1024 bytes")]
#[case("reads_past_buffer", "out of bounds", &place("reads_past_buffer", 0))]
#[case("writes_before_buffer", "out of bounds", "thread 0 (warp 0, lane 0)")]
#[case("writes_past_shared", "out of bounds", "past the 512 bytes of dynamic shared memory")]
#[case("misaligns_vector", "misaligned", &place("misaligns_vector", 1))]
#[case("divides_by_zero", "division by zero", &place("divides_by_zero", 0))]
#[case("asserts", "failed assertion", "thread 99 ")]
#[case("reads_fresh_shared", "uninitialised shared memory", &place("reads_fresh_shared", 4))]
#[case("waits_for_all_blocks", "deadlock", "thread 0 ")]
fn a_fault_is_reported_once(#[case] kernel: &str, #[case] fault: &str, #[case] detail: &str) {
    each_simulator(|name| {
        let device = open(name, seed())?;
        let outcome = run(&device, kernel, 256);
        let (kernel, seed) = (format!("kernel {kernel}\n"), format!("{name} with seed {}", seed()));
        for words in [fault, detail, "in block (", "lane ", &kernel, &seed] {
            assert_fails(outcome.clone(), ErrorKind::Device, words);
        }
        device.wait()?;
        assert_eq!(run(&device, "waits_in_ticket_order", 2)?, [BLOCKS, BLOCKS]);
        Ok(())
    });
}

#[test]
fn a_seed_replays_the_schedule() {
    each_simulator(|name| {
        let threads = BLOCKS * THREADS;
        let order = |seed| run(&open(name, seed)?, "takes_tickets", 1 + threads as usize);
        let mut first = order(seed())?;
        assert_eq!(first, order(seed())?);
        assert_ne!(first, order(seed() ^ 1)?);
        assert!(!first[1..].is_sorted());
        first.sort_unstable();
        assert!(first.into_iter().eq(0..=threads));
        Ok(())
    });
}

#[test]
fn blocks_that_wait_in_ticket_order_pass_on_every_seed() {
    each_simulator(|name| {
        (0..8).try_for_each(|seed| {
            assert_eq!(run(&open(name, seed)?, "waits_in_ticket_order", 2)?, [BLOCKS, BLOCKS]);
            Ok(())
        })
    });
}
