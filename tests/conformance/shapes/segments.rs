use anywarp::{ErrorKind, prelude::*};

use super::both_ways;
use crate::support::*;

#[test]
fn segments_are_numbered_searched_filtered_and_sorted_by_key() {
    each_device(|device| {
        for (len, cuts) in [(0, 0), (0, 3), (9, 0), (9, 1), (67, 90), (1025, 4), (many(device), 99)]
        {
            let items = random(len, |bits| bits as u32);
            let mut cuts = random(cuts, |bits| (bits % (len as u64 + 1)) as u32);
            cuts.sort();
            let offsets = device.upload(&cuts)?;
            let (mut ids, mut sorted) = (vec![usize::MAX; len], items.clone());
            let (mut found, mut kept, mut ends) = (vec![], vec![], vec![0]);
            for (id, range) in
                cuts.windows(2).map(|cut| cut[0] as usize..cut[1] as usize).enumerate()
            {
                let own = &items[range.clone()];
                found.push(own.iter().position(|x| x % 3 == 1).unwrap_or(usize::MAX));
                kept.extend(own.iter().filter(|&x| x % 3 == 1));
                ends.push(kept.len());
                ids[range.clone()].fill(id);
                sorted[range].sort_by_key(|x| std::cmp::Reverse(x % 3));
            }
            both_ways(device, &items, |x| {
                let (segments, test) = (x.segments(&offsets), op!(|x: u32| x % 3 == 1));
                assert_same(&segments.ids().collect()?.to_vec()?, &ids);
                assert_same(&segments.position(test)?.to_vec()?, &found);
                let (passed, offsets) = segments.filter(test)?;
                assert_same(&passed.to_vec()?, &kept);
                assert_same(&offsets.to_vec()?, &ends);
                Ok(())
            })?;
            let mut x = device.upload(&items)?;
            x.segments_mut(&offsets).descending().sort_by_key(op!(|x: u32| x % 3))?;
            assert_same(&x.to_vec()?, &sorted);
        }
        Ok(())
    });
}

#[test]
fn bad_offsets_void_ids_and_filters() {
    each_device(|device| {
        let x = device.filled(70, 1u32)?;
        for cuts in [[0u32, 50, 3], [0, 3, 71]] {
            let offsets = device.upload(&cuts)?;
            let segments = x.iter().segments(&offsets);
            assert_fails(segments.ids().collect()?.to_vec(), ErrorKind::Fault, "offsets");
            assert_fails(segments.filter(op!(|x: u32| x % 3 == 1)), ErrorKind::Fault, "offsets");
        }
        Ok(())
    });
}

#[test]
fn needles_are_searched_for_in_their_own_segments() {
    each_device(|device| {
        for len in some_sizes(device) {
            let mut items = random(len, |bits| bits as u32 % 50);
            let mut cuts = random(9, |bits| (bits % (len as u64 + 1)) as u32);
            cuts.sort();
            let range = |id: u32| cuts[id as usize] as usize..cuts[id as usize + 1] as usize;
            (0..8).for_each(|id| items[range(id)].sort());
            let needles = random(300, |bits| (bits as u32 % 8, (bits >> 32) as u32 % 52));
            let less =
                |&(id, needle): &(u32, u32)| items[range(id)].partition_point(|&x| x < needle);
            let (offsets, sought) = (device.upload(&cuts)?, device.upload(&needles)?);
            both_ways(device, &items, |x| {
                let found = x.segments(&offsets).lower_bound(sought.iter())?.collect()?;
                assert_same(&found.to_vec()?, &Vec::from_iter(needles.iter().map(less)));
                let stray = device.upload(&[(8u32, 0u32)])?;
                let found = x.segments(&offsets).lower_bound(stray.iter())?.collect()?;
                assert_fails(found.to_vec(), ErrorKind::Fault, "out of range");
                Ok(())
            })?;
        }
        Ok(())
    });
}
