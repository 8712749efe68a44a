//! Vectors, slices and their memory.

use anywarp::{ErrorKind, prelude::*};

use crate::support::*;

#[test]
fn edits_match_those_of_a_vec() {
    each_device(|device| {
        let mut rng = Rng::new(1);
        let (mut model, mut x) = (Vec::<u16>::new(), device.upload::<u16>(&[])?);
        for _ in 0..60 {
            let (value, start) = (rng.bits() as u16, rng.below(model.len() + 1));
            let range = start..start + rng.below(model.len() - start + 1);
            match rng.below(6) {
                0 => {
                    model.resize(rng.below(3000), value);
                    x.resize(model.len(), value)?;
                }
                1 => {
                    model[range.clone()].fill(value);
                    x.slice_mut(range).fill(value)?;
                }
                2 => {
                    model[range.clone()].fill_with(|| rng.bits() as u16);
                    x.slice_mut(range.clone()).copy_from_host(&model[range])?;
                }
                3 if start < model.len() => {
                    assert_eq!(x.get(start)?, model[start]);
                    model[start] = value;
                    x.set(start, value)?;
                }
                4 => {
                    let len = start.min(model.len() - start);
                    model.copy_within(..len, start);
                    let (front, mut back) = x.split_at_mut(start);
                    back.slice_mut(..len).copy_from_slice(front.slice(..len))?;
                }
                _ => x = x.clone(),
            }
            assert_same(&x.to_vec()?, &model);
        }
        Ok(())
    });
}

#[test]
fn transfers_longer_than_the_staging_ring_arrive_whole() {
    each_device(|device| {
        let mut items = vec![0u8; (41 << 20) + 5];
        (0..items.len()).step_by(4093).for_each(|i| items[i] = i as u8 | 1);
        let mut back = vec![0; items.len() - 3];
        device.upload(&items)?.slice(3..).copy_to_host(&mut back)?;
        assert!(back == items[3..]);
        Ok(())
    });
}

#[test]
fn copies_cross_devices_and_calls_do_not() {
    each_device(|device| {
        let other = anywarp::OpenOptions::new().seed(1).open("cpu")?;
        let x = device.upload(&[1.0f32, 2.0, 3.0])?;
        let copy = x.to_device(&other)?;
        assert_eq!(copy.slice(1..).to_device(device)?.to_vec()?, [2.0, 3.0]);
        assert_fails(
            x.iter().zip(copy.iter()).collect(),
            ErrorKind::InvalidArgument,
            "another device",
        );
        let stream = other.create_stream()?;
        assert_fails(
            x.iter().on(&stream).sum().wait(),
            ErrorKind::InvalidArgument,
            "another device",
        );
        Ok(())
    });
}

#[test]
fn wrong_lengths_and_indices_are_refused() {
    each_device(|device| {
        let mut x = device.upload(&[1u32, 2, 3])?;
        assert_fails(x.get(3), ErrorKind::InvalidArgument, "index 3 is out of range for 3 items");
        assert_fails(x.set(usize::MAX, 0), ErrorKind::InvalidArgument, "out of range");
        assert_fails(x.copy_from_host(&[0; 4]), ErrorKind::InvalidArgument, "3 items and 4");
        assert_fails(x.copy_to_host(&mut [0; 2]), ErrorKind::InvalidArgument, "3 items and 2");
        assert_eq!(x.to_vec()?, [1, 2, 3]);
        Ok(())
    });
}

#[test]
#[should_panic(expected = "out of range")]
fn slicing_out_of_range_panics() {
    let _ = Device::open("cpu").unwrap().upload(&[1u8, 2]).unwrap().slice(1..3).len();
}

#[test]
fn running_out_of_memory_is_an_error_and_no_more() {
    each_private_device(|device| {
        let mut x = device.upload(&[1u32, 2, 3])?;
        for len in [1 << 44, usize::MAX / 4, usize::MAX / 2] {
            assert_fails(x.resize(len, 0), ErrorKind::OutOfMemory, "memory");
        }
        assert_eq!(x.iter().sum().wait()?, 6);
        Ok(())
    });
}

#[test]
fn the_pool_keeps_to_its_limit_and_gives_memory_back() {
    each_private_device(|device| {
        const MIB: usize = 1 << 20;
        let items = vec![1u8; 3 * MIB];
        device.set_memory_limit(4 * MIB);
        let first = device.upload(&items)?;
        assert_eq!(device.memory_use().in_use, 3 * MIB);
        assert_fails(device.upload(&items), ErrorKind::OutOfMemory, "limit");
        assert_fails(first.clone().iter().sum().wait(), ErrorKind::OutOfMemory, "limit");

        drop(first);
        drop(device.upload(&items[..2 * MIB])?);
        let held = device.memory_use();
        assert!(held.idle >= 2 * MIB && held.in_use + held.idle <= 4 * MIB && held.peak >= 3 * MIB);
        assert!(device.trim()? >= 2 * MIB);
        assert_eq!(device.memory_use().idle, 0);
        Ok(())
    });
}
