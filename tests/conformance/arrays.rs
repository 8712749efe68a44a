//! The same memory as numbers and as arrays of them.

use anywarp::{ErrorKind, prelude::*};

use crate::support::*;

#[test]
fn views_may_start_at_any_number() {
    each_device(|device| {
        for (from, len) in some_sizes(device).into_iter().enumerate() {
            let mut items = random(from + 4 * len, |bits| bits as u32 % 7);
            let mut x = device.upload(&items)?;
            let expected = items[from..].as_chunks_mut::<4>().0;
            let rows = x.slice(from..).as_arrays::<4>()?;
            assert_same(&rows.iter().collect()?.to_vec()?, expected);
            assert_same(&rows.as_flattened().to_vec()?, expected.as_flattened());

            let mut tail = x.slice_mut(from..);
            let mut rows = tail.as_arrays_mut::<4>()?;
            rows.map_in_place(op!(|[a, b, c, d]: [u32; 4]| [d, a, b, c]))?;
            expected.iter_mut().for_each(|row| row.rotate_right(1));
            rows.sort()?;
            expected.sort();
            rows.as_flattened_mut().reverse()?;
            expected.as_flattened_mut().reverse();

            // As values they are moved whole, and as pairs they have the size of a wider number.
            let mut keys = device.range(0..2 * len as u32).rev().collect()?;
            keys.sort_pairs(tail.as_arrays_mut::<2>()?)?;
            items[from..].as_chunks_mut::<2>().0.reverse();
            assert_same(&x.to_vec()?, &items);
        }
        Ok(())
    });
}

#[test]
fn a_vector_changes_type_in_its_own_memory() {
    each_private_device(|device| {
        let mut x = device.range(0u16..1000).collect()?;
        x.truncate(996);
        device.wait()?;
        let before = device.memory_use().peak;
        let mut rows = x.take_arrays::<3>()?;
        assert_eq!((x.len(), rows.len(), device.memory_use().peak), (0, 332, before));
        assert_eq!(rows.get(331)?, [993, 994, 995]);

        // The first fits the room that was left, and the second does not.
        rows.extend_from_host(&[[996, 997, 998]])?;
        rows.extend_from_host(&[[999, 1000, 1001]])?;
        assert_same(&rows.into_flattened().to_vec()?, &Vec::from_iter(0..1002));
        x.extend_from_host(&[4])?;
        assert_eq!(x.to_vec()?, [4]);
        Ok(())
    });
}

#[test]
fn a_length_that_does_not_divide_loses_nothing() {
    each_device(|device| {
        let (mut x, kind) = (device.upload(&[1u8, 2, 3, 4, 5])?, ErrorKind::InvalidArgument);
        assert_fails(x.as_arrays::<2>(), kind, "5 items do not make whole arrays of 2");
        assert_fails(x.as_arrays_mut::<3>(), kind, "truncate them to 3");
        assert_fails(x.take_arrays::<6>(), kind, "arrays of 6");
        assert_eq!(x.to_vec()?, [1, 2, 3, 4, 5]);
        assert_fails(x.slice(..0).as_arrays::<1025>(), ErrorKind::Unsupported, "at most 1024");
        Ok(())
    });
}

#[test]
fn void_items_stay_void() {
    each_device(|device| {
        let mut x = device.filled(6, 1u32)?;
        device.range(0u32..1).map(op!(|x: u32| 1 / x)).write_to(x.slice_mut(3..))?;
        let rows = x.take_arrays::<2>()?;
        assert_eq!((rows.get(0)?, rows.get(2)?), ([1, 1], [1, 1]));
        assert_fails(rows.get(1), ErrorKind::Fault, "zero");
        Ok(())
    });
}
