//! Every allocation, compile, load and launch of every family fails in turn.

use anywarp::{BackendKind, Result, prelude::*};

use crate::{
    faulty::{Faults, PLANTED, Step},
    support::*,
    workloads::{WORKLOADS, Workload},
};

/// Runs `workload` with a failure planted, checks what is left, and says whether it was met.
fn attempt(
    (device, faults): &(Device, Faults),
    workload: &Workload,
    step: Step,
    allowed: usize,
) -> Result<bool> {
    let case = format!("{} on {device}, failing {step:?} {allowed}", workload.name);
    // Enough for a sort to need scratch, and few enough for hundreds of runs of the oracle.
    let before = random(if is_emulated(device) { 1100 } else { 10_007 }, |bits| bits as u32);
    let mut after = before.clone();
    let expected = (workload.oracle)(&mut after);

    let mut x = device.upload(&before)?;
    // With nothing idle in the pool, each allocation reaches the backend.
    device.trim()?;
    let (outcome, was_met) = faults.during(step, allowed, || (workload.run)(&mut x));
    match (outcome, x.to_vec()) {
        (Ok(found), left) => assert!(found == expected && left? == after, "{case}: wrong results"),
        (Err(error), _) if !error.to_string().contains(PLANTED) => panic!("{case}: {error}"),
        // What failed may be the fetching of a result, after the work was done.
        (Err(_), Ok(left)) => assert!(left == before || left == after, "{case}: damaged items"),
        (Err(_), Err(void)) => {
            assert!(step == Step::Launch && before != after, "{case}: the items are void: {void}");
        }
    }
    Ok(was_met)
}

/// Goes on until `allowed` of the number of failures so far is enough for a run to meet none.
fn fail_in_turn(step: Step, allowed: fn(usize) -> usize) {
    for name in device_names() {
        let run = || -> Result<()> {
            let (faulty, sound) = (Faults::open(name)?, Faults::open(name)?);
            let mut all_failures = 0;
            for workload in WORKLOADS {
                let mut failures = 0;
                while attempt(&faulty, workload, step, allowed(failures))? {
                    failures += 1;
                }
                all_failures += failures;
                attempt(&sound, workload, step, usize::MAX)?;
                let usual = sound.1.kept(&sound.0, usize::MAX)?;
                let kept = faulty.1.kept(&faulty.0, usual)?;
                assert!(
                    kept <= usual,
                    "{} on {name} keeps {kept} bytes, not {usual}",
                    workload.name
                );
            }
            let has_kernels = faulty.0.backend() != BackendKind::Cpu;
            if has_kernels || matches!(step, Step::Allocate | Step::Launch) {
                assert!(all_failures >= WORKLOADS.len() - 1, "{all_failures} failures on {name}");
            }
            Ok(())
        };
        run().unwrap_or_else(|error| panic!("on {name}: {error}"));
    }
}

#[test]
fn allocations() {
    fail_in_turn(Step::Allocate, |failures| failures);
}

#[test]
fn launches() {
    fail_in_turn(Step::Launch, |failures| failures);
}

/// A device keeps what it has loaded, so letting the last failure pass leads to the next.
#[test]
fn compiles() {
    fail_in_turn(Step::Compile, |failures| failures.min(1));
}

#[test]
fn loads() {
    fail_in_turn(Step::Load, |failures| failures.min(1));
}
