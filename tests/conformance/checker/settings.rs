//! What `ANYWARP_CHECK` turns on and off: above all, the checks of closures.

use std::sync::atomic::{Ordering::AcqRel, fence};

use anywarp::{ErrorKind, Result, kernel::Program, prelude::*};

use super::{each_simulator, open};
use crate::support::{assert_fails, rerun_alone, seed};

/// Runs `test` with the name of each simulator, in a process that has this setting.
fn with_check(setting: &str, test: impl Fn(&str) -> Result<()>) {
    if rerun_alone().is_none() {
        // SAFETY: this process runs only the calling test, which has opened nothing yet.
        unsafe { std::env::set_var("ANYWARP_CHECK", setting) };
        each_simulator(test);
    }
}

/// Asserts a report with `words`, that names the closure on `line` so many `times`.
#[track_caller]
fn assert_reported(device: &Device, words: &str, line: u32, times: usize) {
    let outcome = device.wait();
    assert_fails(outcome.clone(), ErrorKind::Device, words);
    let (report, place) = (outcome.unwrap_err().to_string(), format!("at {}:{line}", file!()));
    assert_eq!(report.matches(&place).count(), times, "{report}");
}

#[test]
fn a_closure_that_loses_updates_is_reported_at_its_place() {
    with_check("global", |name| {
        let device = open(name, seed())?;
        let (items, mut n) = (device.range(0usize..3000), device.filled(3000, 0u32)?);
        let mut bytes = device.filled(8, 0u8)?;
        items.clone().for_each(op!(|i: usize| n[i] = n[i] + 1))?;
        device.wait()?;
        // Both have one kernel, and each its own place.
        items.clone().for_each(op!(|i: usize| n[i % 7] = n[i % 7] + 1))?;
        assert_reported(&device, "race on global memory", line!() - 1, 2);
        items.clone().for_each(op!(|i: usize| n[i % 7] = n[i % 7] + 1))?;
        assert_reported(&device, "an update can be lost", line!() - 1, 2);
        // Neighbouring items fall to one thread.
        let _sum = items
            .clone()
            .map(op!(|i: usize| {
                n[i / 2] = n[i / 2] + 1;
                i
            }))
            .sum();
        assert_fails(device.wait(), ErrorKind::Device, "an update can be lost");
        items.for_each(op!(|i: usize| bytes[i % 7] = bytes[i % 7] + 1))?;
        assert_reported(&device, "an update can be lost", line!() - 1, 2);
        Ok(())
    });
}

#[test]
fn a_closure_needs_a_fence_on_each_side_of_a_flag() {
    with_check("global", |name| {
        let device = open(name, seed())?;
        for (before, after) in [(true, true), (false, true), (true, false)] {
            let (mut items, mut arrivals) = (device.filled(3000, 0)?, device.filled(1500, 0u32)?);
            let line = line!() + 1;
            let pair_up = op!(|i: usize| {
                items[i] = i;
                if before {
                    fence(AcqRel);
                }
                if arrivals[i % 1500].fetch_add(1) == 0 {
                    return 0;
                }
                if after {
                    fence(AcqRel);
                }
                i + items[(i + 1500) % 3000]
            });
            let sum = device.range(0usize..3000).map(pair_up).sum();
            match before && after {
                true => assert_eq!(sum.wait()?, (0..3000).sum()),
                false => assert_reported(&device, "missing fence", line, 2),
            }
        }
        Ok(())
    });
}

#[test]
fn a_closure_that_counts_in_an_unfilled_vector_is_reported() {
    with_check("global", |name| {
        let device = open(name, seed())?;
        let mut counts = device.unfilled::<u32>(7)?;
        device.range(0usize..100).for_each(op!(|i: usize| counts[i % 7] += 1))?;
        assert_reported(&device, "read of uninitialised global memory", line!() - 1, 1);
        Ok(())
    });
}

#[test]
fn the_writes_that_a_closure_is_allowed_pass() {
    with_check("global", |name| {
        let device = open(name, seed())?;
        let (mut any, mut bytes) = (device.filled(7, (0u32, 0u8))?, device.filled(7, 0u8)?);
        let (mut seen, mut firsts) = (device.filled(70, 0u32)?, device.filled(1, 0u32)?);
        device.range(0usize..700).for_each(op!(|i: usize| {
            any[i % 7] = (i as u32, i as u8);
            bytes[i % 7] += 1;
            if seen[i % 70] == 0 {
                seen[i % 70] = 1;
                firsts[0].fetch_add(1);
            }
        }))?;
        assert_eq!(bytes.to_vec()?, [100; 7]);
        assert!(firsts.get(0)? >= 70);
        let places = device.range(0u32..700).map(op!(|i: u32| i % 70));
        device.range(0u32..700).write_to(seen.scatter(places))?;
        assert!(seen.to_vec()?.iter().zip(0..).all(|(item, place)| item % 70 == place));
        Ok(())
    });
}

#[test]
fn the_checks_of_global_memory_can_be_turned_off() {
    with_check("shared", |name| {
        let device = open(name, seed())?;
        let source = "__global__ void count(int* n) { __shared__ int s[1]; n[0]++; n[1] = s[0]; }";
        let kernel = Program::new("count.cu", source).compile_kernel(&device, "count")?;
        let mut words = device.upload(&[0, 0])?;
        // SAFETY: the simulator runs one thread at a time.
        unsafe { kernel.launch(3, 1).arg(&mut words).run()? };
        assert_eq!(words.to_vec()?, [3, 0x7b7b_7b7b]);
        Ok(())
    });
}

#[test]
fn an_unknown_setting_is_refused() {
    if rerun_alone().is_none() {
        // SAFETY: as in `with_check`.
        unsafe { std::env::set_var("ANYWARP_CHECK", "globl") };
        let error = Device::open("sim32").unwrap_err().to_string();
        assert!(error.contains("ANYWARP_CHECK is \"globl\"; it can be global"), "{error}");
    }
}
