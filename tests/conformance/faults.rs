//! What only the device can see sticks to that call's result.

use anywarp::{ErrorKind, Result, prelude::*};

use crate::support::*;

const CLOSURE_LINE: u32 = line!() + 2;
fn inverses(x: &DeviceVec<u32>, out: DeviceSliceMut<'_, u32>) -> Result<()> {
    x.iter().map(op!(|x: u32| 60 / x)).write_to(out)
}

#[track_caller]
fn assert_void<T: std::fmt::Debug>(outcome: Result<T>) {
    assert_fails(outcome, ErrorKind::Fault, &format!("faults.rs:{CLOSURE_LINE}"));
}

#[test]
fn a_fault_follows_its_result_and_no_other() {
    each_device(|device| {
        let (x, side) = (device.upload(&[1u32, 0, 3])?, device.create_stream()?);
        let mut bad = device.filled(3, 0u32)?;
        inverses(&x, bad.as_mut_slice())?;
        assert_eq!(x.iter().sum().wait()?, 4);
        device.wait()?;

        let total = bad.iter().on(&side).sum();
        for _ in 0..2 {
            assert_void(bad.to_vec());
            assert_void(bad.get(0));
            assert_void(total.wait());
        }
        assert_void(bad.clone().to_vec());
        assert_void(bad.to_device(&Device::open("cpu")?).and_then(|copy| copy.to_vec()));
        assert_void(x.iter().fold(&total, Sum).wait());
        assert_void(x.prefix(&bad.iter().count()).to_vec());
        bad.inclusive_scan_in_place(Sum)?;
        assert_void(bad.to_vec());
        Ok(())
    });
}

#[test]
fn overwriting_clears_a_fault_from_the_items_overwritten() {
    each_device(|device| {
        let mut out = device.filled(6, 7u32)?;
        inverses(&device.upload(&[1u32, 0, 3, 4])?, out.slice_mut(1..))?;
        assert_eq!((out.get(0)?, out.get(5)?), (7, 7));
        out.set(2, 0)?;
        assert_eq!(out.get(2)?, 0);
        assert_void(out.get(1));
        assert_void(out.get(3));
        inverses(&device.upload(&[1u32, 2, 3, 4])?, out.slice_mut(1..))?;
        assert_eq!(out.to_vec()?, [7, 60, 30, 20, 15, 7]);
        Ok(())
    });
}

#[test]
fn a_fault_outlasts_a_long_chain_of_calls() {
    each_device(|device| {
        let mut x = device.upload(&[0u32, 1])?;
        for _ in 0..600 {
            let mut next = x.clone();
            inverses(&x, next.as_mut_slice())?;
            x = next;
        }
        assert_void(x.to_vec());
        Ok(())
    });
}
