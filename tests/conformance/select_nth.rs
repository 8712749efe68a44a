//! `select_nth`, of a sequence and of segments.

use std::{cmp::Reverse, fmt::Debug};

use anywarp::{ErrorKind, prelude::*};

use crate::{segments::layouts, sort::*, support::*};

/// Whether `found` is `items`, split around the one that a sort puts at `index`, if there is one.
#[track_caller]
fn assert_selected<T: Ord + Debug + Copy>(found: &[T], items: &[T], index: usize) {
    let (mut found, mut sorted) = (found.to_vec(), items.to_vec());
    let (before, rest) = found.split_at_mut(index.min(items.len()));
    before.sort_unstable();
    rest.get_mut(1..).unwrap_or_default().sort_unstable();
    sorted.sort_unstable();
    assert_same(&found, &sorted);
}

/// Enough for the pass that narrows a selection.
fn long(device: &Device) -> usize {
    if is_emulated(device) || !device.backend().is_gpu() {
        many(device).max(20_011)
    } else {
        10_000_019
    }
}

#[test]
fn selection_splits_around_its_item() {
    each_device(|device| {
        let mut rng = Rng::new(0);
        for (case, how) in SPREADS.into_iter().enumerate() {
            let len = [long(device), long(device) + rng.below(999), 1 + rng.below(999)][case % 3];
            let index = [len / 2, 0, len - 1, rng.below(len)][rng.below(4)];
            let items = spread(len, how, |bits| bits as u32);
            let mut keys = device.upload(&items)?;
            keys.select_nth(index)?;
            assert_selected(&keys.to_vec()?, &items, index);
        }
        Ok(())
    });
}

#[test]
fn floats_columns_and_prefixes_are_selected() {
    each_device(|device| {
        let len = long(device);
        let floats = random(len, any_f32);
        let (mut x, mut sorted) = (device.upload(&floats)?, device.upload(&floats)?);
        x.descending().select_nth(len / 3)?;
        sorted.descending().sort()?;
        assert_eq!(x.get(len / 3)?.to_bits(), sorted.get(len / 3)?.to_bits());
        let codes =
            |floats: &[f32]| Vec::from_iter(floats.iter().map(|&x| Reverse(float_order(x))));
        assert_selected(&codes(&x.to_vec()?), &codes(&floats), len / 3);

        let pairs = random(len, |bits| ((bits % 50) as u16, (bits >> 9) as i64));
        let (mut first, mut second) = device.upload(&pairs)?.iter().unzip()?;
        (&mut first, &mut second).select_nth(len / 2)?;
        assert_selected(&first.iter().zip(second.iter()).collect()?.to_vec()?, &pairs, len / 2);

        let items = random(len, |bits| bits as u32);
        for (kept, index) in [(len - 77, len / 4), (100, 50), (100, 100), (0, 0)] {
            let (mut keys, count) = (device.upload(&items)?, device.repeat(1, kept).sum());
            keys.prefix_mut(&count).select_nth(index)?;
            let found = keys.to_vec()?;
            assert_selected(&found[..kept], &items[..kept], index);
            assert_same(&found[kept..], &items[kept..]);
        }
        Ok(())
    });
}

#[test]
fn each_segment_splits_around_its_item() {
    each_device(|device| {
        for (layout, index) in layouts(device).into_iter().zip([0, 1, 7, 200].into_iter().cycle()) {
            let items = random(layout.len, |bits| bits as i32 % 999);
            let (mut x, offsets) = (device.upload(&items)?, device.upload(&layout.offsets)?);
            x.segments_mut(&offsets).select_nth(index)?;
            let mut found = x.to_vec()?;
            for range in layout.ranges() {
                assert_selected(&found[range.clone()], &items[range.clone()], index);
                found[range.clone()].copy_from_slice(&items[range]);
            }
            assert_same(&found, &items);
        }
        let refused = device.filled(6, 0)?.rows_mut(3).select_nth(3);
        assert_fails(refused, ErrorKind::InvalidArgument, "item 3 of rows of 3");
        Ok(())
    });
}
