//! Reductions.

use anywarp::{Result, prelude::*};

use crate::{edges::edge_sizes, for_types, support::*};

#[test]
fn sums_at_every_edge_and_offset() {
    each_device(|device| {
        for (offset, len) in edge_sizes(device).into_iter().enumerate() {
            let items = random(len + 17, |bits| bits as u8);
            let range = offset % 17..offset % 17 + len;
            let expected = items[range.clone()].iter().fold(0u8, |a, &b| a.wrapping_add(b));
            assert_eq!(device.upload(&items)?.slice(range).iter().sum().wait()?, expected, "{len}");
        }
        Ok(())
    });
}

#[test]
fn real_tiles_reduce_too() {
    each_tuned_device(|device| {
        assert_eq!(device.range(0u32..40_001).sum().wait()?, 40_000 * 40_001 / 2);
        Ok(())
    });
}

fn sums_and_extremes<T: Number>(device: &Device) -> Result<()> {
    for len in some_sizes(device) {
        let items = random(len, number::<T>);
        let x = device.upload(&items)?;
        assert_eq!(x.iter().sum().wait()?, items.iter().copied().fold(T::zero(), T::plus));
        let pairs = || items.iter().copied().enumerate();
        let highest = pairs().reduce(|best, next| if next.1 > best.1 { next } else { best });
        assert_eq!(x.iter().argmax().wait()?, highest);
        let lowest = pairs().reduce(|best, next| if next.1 < best.1 { next } else { best });
        assert_eq!(x.iter().min().wait()?, lowest.map(|(_, item)| item));
    }
    Ok(())
}
for_types!(sums_and_extremes: i8, u16, u32, u64, f32, f64);

#[test]
fn operands_keep_their_order() {
    each_device(|device| {
        for len in edge_sizes(device) {
            let items = random(len, affine);
            let x = device.upload(&items)?;
            assert_eq!(x.iter().reduce(composing()).wait()?, items.iter().copied().reduce(compose));
            let folded = items.iter().copied().fold((3, 5), compose);
            assert_eq!(x.iter().fold((3, 5), composing()).wait()?, folded);

            let some = x.iter().filter(op!(|x: Affine| x.1 % 64 == 0)).reduce(composing());
            assert_eq!(
                some.wait()?,
                items.iter().copied().filter(|x| x.1 % 64 == 0).reduce(compose)
            );
        }
        Ok(())
    });
}

#[test]
fn float_extremes_follow_the_contract() {
    each_device(|device| {
        let bits = |pair: Option<(usize, f32)>| pair.map(|(index, item)| (index, item.to_bits()));
        let (nan, inf) = (f32::NAN, f32::INFINITY);
        let mut far_nans = vec![1.0; many(device)];
        (far_nans[5000], far_nans[9000]) = (nan, -nan);
        let cases: [(&[f32], usize, usize); 7] = [
            (&[inf], 0, 0),
            (&[-inf, -inf], 0, 0),
            (&[1.0, nan, 3.0, nan], 1, 1),
            (&[nan, 3.0, nan, 1.0], 0, 0),
            (&[0.0, -0.0, 0.0, -0.0], 1, 0),
            (&[1.2, 1.9], 0, 1),
            (&far_nans, 5000, 5000),
        ];
        for (items, least, most) in cases {
            let x = device.upload(items)?;
            assert_eq!(bits(x.iter().argmin().wait()?), bits(Some((least, items[least]))));
            assert_eq!(bits(x.iter().argmax().wait()?), bits(Some((most, items[most]))));
            for (found, at) in [(x.iter().min(), least), (x.iter().max(), most)] {
                let found = found.wait()?.unwrap();
                assert!(
                    found.to_bits() == items[at].to_bits() || found.is_nan() && items[at].is_nan()
                );
            }
        }
        Ok(())
    });
}

#[test]
fn nothing_reduces_to_none_or_the_identity() {
    each_device(|device| {
        let x = device.upload::<u32>(&[])?;
        assert_eq!(x.iter().min().wait()?, None);
        assert_eq!(x.iter().argmax().wait()?, None);
        assert_eq!((x.iter().sum().wait()?, x.iter().product().wait()?), (0, 1));
        assert_eq!(x.iter().fold(7, Sum).wait()?, 7);
        Ok(())
    });
}

#[test]
fn a_filter_a_map_and_a_sum_fuse() {
    each_device(|device| {
        let len = many(device) as u64;
        let odd = || device.range(0..len).filter(op!(|i: u64| i % 2 == 1));
        assert_eq!(odd().count().wait()? as u64, len / 2);
        // The division would fault on an item that the filter rejected.
        assert_eq!(odd().map(op!(|i: u64| i / (i % 2))).sum().wait()?, (len / 2).pow(2));
        Ok(())
    });
}
