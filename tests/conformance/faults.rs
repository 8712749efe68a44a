//! What only the device can see sticks to that call's result.

use anywarp::{ErrorKind, Result, interop::BorrowedMut, prelude::*};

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

#[test]
fn only_what_a_call_writes_becomes_valid() {
    each_device(|device| {
        let x = device.upload(&[5u32, 0, 0, 0])?;
        let kept = || x.iter().filter(op!(|x: u32| x > 0));
        let (one, two) = (kept().count(), x.iter().take(2).count());
        type Write<'a> = &'a dyn Fn(&mut DeviceVec<u32>) -> Result<()>;
        let calls: [Write<'_>; 7] = [
            &|y| kept().write_to(y).wait().map(drop),
            &|y| x.prefix(&one).iter().write_to(y),
            &|y| x.prefix(&two).iter().step_by(2).inclusive_scan(Sum).write_to(y),
            &|y| {
                x.iter().partition(op!(|x: u32| x == 0)).write_to(discard(), y)[1].wait().map(drop)
            },
            &|y| {
                x.iter().by_key(device.repeat(0u8, 4)).sum().write_to(discard(), y).wait().map(drop)
            },
            &|y| x.iter().rev().intersection(device.range(5..9)).write_to(y).wait().map(drop),
            &|y| x.prefix(&two).iter().rows(2).sum_into(y),
        ];
        for call in calls {
            let mut y = device.filled(4, 0u32)?;
            inverses(&x, y.as_mut_slice())?;
            call(&mut y)?;
            assert_eq!((y.get(0)?, y.prefix(&one).iter().sum().wait()?), (5, 5));
            assert_void(y.get(1));
            assert_void(y.prefix(&two).iter().sum().wait());
        }
        Ok(())
    });
}

#[test]
fn pinned_items_stay_void_until_they_are_overwritten() {
    each_device(|device| {
        let (mut void, mut host) = (device.filled(2, 0u32)?, device.pinned(2, 0u32)?);
        inverses(&device.upload(&[1u32, 0])?, void.as_mut_slice())?;
        void.copy_to_pinned(&mut host)?;
        assert_void(host.as_mut_slice());
        assert_void(host.as_slice());
        host.fill(3)?;
        assert_eq!(host.as_slice()?, [3, 3]);
        Ok(())
    });
}

#[test]
fn a_call_on_a_host_slice_returns_its_fault() -> Result<()> {
    let (cpu, mut items) = (Device::open("cpu")?, [0u32; 2]);
    assert_void(inverses(
        &cpu.upload(&[1u32, 0])?,
        cpu.borrow_slice_mut(&mut items)?.as_mut_slice(),
    ));
    Ok(())
}

#[test]
#[allow(unsafe_code)] // Borrows a lease.
fn the_next_wait_reports_a_fault_in_borrowed_memory() {
    each_private_device(|device| {
        let (x, stream) = (device.upload(&[1u32, 0])?, device.create_stream()?);
        let theirs = device.filled(2, 0u32)?.into_lease(&stream)?;
        let spoil = || {
            // SAFETY: the lease outlasts the borrow, and is on this stream.
            let mut items = unsafe { BorrowedMut::from_raw_parts(&stream, theirs.as_ptr(), 2)? };
            inverses(&x, items.as_mut_slice()).map(|()| items)
        };
        drop(spoil()?);
        assert_void(stream.wait());
        stream.wait()?;
        drop(spoil()?);
        assert_void(device.wait());
        // Neither a fault that `finish` has reported, nor one that was overwritten.
        assert_void(spoil()?.finish());
        spoil()?.as_mut_slice().fill(1)?;
        stream.wait()
    });
}

#[test]
fn a_search_faults_only_up_to_the_item_that_decides() {
    each_device(|device| {
        let len = many(device);
        for (found, zero) in
            [(1, 2), (len / 2, len / 2 + 1), (3, len - 1), (len / 2, len / 2 - 1), (len - 1, 0)]
        {
            let items = device
                .range(0..len)
                .map(op!(|i: usize| 9 / (i ^ zero) + (i == found) as usize * 99));
            let first = (&items).position(op!(|x: usize| x > 50)).wait();
            let all = items.all(op!(|x: usize| x < 50)).wait();
            if found < zero {
                assert_eq!((first?, all?), (Some(found), false));
            } else {
                assert_fails(first, ErrorKind::Fault, "division by zero");
                assert_fails(all, ErrorKind::Fault, "division by zero");
            }
        }
        Ok(())
    });
}

#[test]
fn an_operator_gets_only_neighbouring_runs_in_order() {
    each_device(|device| {
        let join = op!(|a: (u32, u32), b: (u32, u32)| (a.0, b.1 / (a.1 == b.0) as u32));
        for len in [33, 200, many(device) as u32] {
            let spans = || device.range(0..len).map(op!(|i: u32| (i + 1, i + 2)));
            let whole = (1, len + 1);
            assert_eq!(spans().reduce(join).wait()?, Some(whole));
            assert_eq!(
                spans().filter(op!(|a: (u32, u32)| a.0 > 7)).reduce(join).wait()?,
                Some((8, len + 1))
            );
            assert_eq!(
                spans().exclusive_scan((0, 1), join).collect()?.get(len as usize - 1)?,
                (0, len)
            );
            for width in [1, 11, len / 2, len] {
                let keys = || device.range(0..len).map(op!(|i: u32| i / width));
                let cuts =
                    device.range(0..=len.div_ceil(width)).map(op!(|i: u32| (i * width).min(len)));
                let sums = spans().by_key(keys()).reduce(join).collect()?.1.to_vec()?;
                assert_eq!(sums[0], (1, width + 1));
                assert_same(&spans().segments(cuts).reduce_or(whole, join)?.to_vec()?, &sums);
                assert_eq!(
                    spans().by_key(keys()).inclusive_scan(join).collect()?.get(len as usize - 1)?.1,
                    len + 1
                );
            }
        }
        Ok(())
    });
}

#[test]
fn unsorted_inputs_of_a_merge_are_a_fault() {
    each_device(|device| {
        let len = many(device) as u32;
        let sorted = device.range(0..len).collect()?;
        let mut rng = Rng::new(0);
        let places =
            [0, len - 2].into_iter().chain((0..40).map(|_| rng.below(len as usize - 1) as u32));
        let swapped =
            |at: u32| device.range(0..len).map(op!(|i: u32| i + (i == at) as u32 * 2)).collect();
        for unsorted in places.map(swapped).chain([sorted.iter().shuffle(1)?.collect()]) {
            let unsorted = unsorted?;
            for (a, b) in [(&unsorted, &sorted), (&sorted, &unsorted)] {
                assert_fails(
                    a.iter().merge(b.iter()).collect()?.get(0),
                    ErrorKind::Fault,
                    "not sorted",
                );
                assert_fails(
                    a.iter().intersection(b.iter()).collect(),
                    ErrorKind::Fault,
                    "not sorted",
                );
            }
        }
        Ok(())
    });
}

#[test]
fn no_count_wraps_and_each_fault_names_its_cause() {
    each_device(|device| {
        let lengths = |len| {
            device.repeat(7u8, len).chain(device.repeat(8, 200)).run_lengths::<u8>().collect()
        };
        assert_eq!(lengths(255)?.1.to_vec()?, [255, 200]);
        for len in [256, 512, many(device)] {
            assert_fails(lengths(len), ErrorKind::Fault, "a run is too long");
        }
        assert_fails(
            device.repeat(7u8, 128).run_lengths::<i8>().collect(),
            ErrorKind::Fault,
            "too long",
        );

        let copies = |counts: &[i32]| {
            device.range(0u8..2).expand_within(device.upload(counts)?.iter(), 3)?.count().wait()
        };
        assert_fails(copies(&[2, -1]), ErrorKind::Fault, "negative");
        assert_fails(copies(&[2, 2]), ErrorKind::Fault, "more copies");
        let three = device.range(0..3).count();
        assert_fails(
            device.range(0..4).prefix(&three).rows(2).sum()?.to_vec(),
            ErrorKind::Fault,
            "whole rows",
        );
        Ok(())
    });
}

#[test]
fn an_empty_prefix_of_void_items_is_valid() {
    each_device(|device| {
        let zeros = device.filled(4, 0u32)?;
        let void = zeros.iter().map(op!(|x: u32| 60 / x)).collect()?;
        let none = zeros.iter().filter(op!(|x: u32| x > 0)).count();
        assert_eq!(void.prefix(&none).iter().sum().wait()?, 0);
        let all = zeros.iter().filter(op!(|x: u32| x == 0)).count();
        assert_fails(void.prefix(&all).iter().sum().wait(), ErrorKind::Fault, "division by zero");
        Ok(())
    });
}
