//! Sorts of keys and values that are too wide to move in every pass, and of strings.

use std::cmp::Reverse;

use anywarp::{ErrorKind, Result, prelude::*};

use crate::{
    sort::{float_order, gathered, ranked},
    support::*,
};

/// Each word has few values, so that every later one gets to decide.
fn wide_key<const N: usize>(bits: u64) -> [u16; N] {
    std::array::from_fn(
        |i| if i % (N / 9) == 0 { (bits >> (i % 61)) as u16 % 3 * 0x7fff } else { 5 },
    )
}

#[test]
fn keys_of_any_width_sort() {
    fn check<const N: usize>(device: &Device, len: usize) -> Result<()> {
        let items = random(len, wide_key::<N>);
        let (mut keys, mut rows) = (device.upload(&items)?, device.range(0..len as u32).collect()?);
        keys.descending().sort_pairs(&mut rows)?;
        let order = ranked(&items, |&key| Reverse(key));
        assert_same(&rows.to_vec()?, &order);
        assert_same(&keys.to_vec()?, &gathered(&items, &order));
        keys.sort()?;
        assert_same(&keys.to_vec()?, &gathered(&items, &ranked(&items, |&key| key)));
        Ok(())
    }
    each_device(|device| {
        [0, 1, 67, many(device) / 4].into_iter().try_for_each(|len| check::<9>(device, len))?;
        check::<21>(device, many(device) / 8)?;
        check::<512>(device, 1001)
    });
}

#[test]
fn wide_keys_are_ranked_and_selected() {
    each_device(|device| {
        let items = random(many(device) / 6, |bits| [bits % 2, bits % 3, bits % 1000, bits >> 62]);
        let (mut keys, order) = (device.upload(&items)?, ranked(&items, |&key| key));
        assert_same(&keys.iter().argsort().collect::<u32>()?.to_vec()?, &order);
        let (indices, least) = keys.iter().bottom_k(10).collect::<u32>()?;
        assert_eq!(indices.to_vec()?, order[..10]);
        assert_eq!(least.to_vec()?, gathered(&items, &order[..10]));
        keys.select_nth(700)?;
        assert_eq!(keys.get(700)?, items[order[700] as usize]);
        Ok(())
    });
}

#[test]
fn wide_keys_order_floats_as_narrow_ones_do() {
    let floats =
        [-f32::NAN, f32::NEG_INFINITY, -1.0, -1e-45, -0.0, 0.0, 1e-45, f32::INFINITY, f32::NAN];
    each_device(|device| {
        let pick = |bits: u64| floats[bits as usize % floats.len()];
        let items = random(900, |bits| [0, 8, 16, 24, 32].map(|shift| pick(bits >> shift)));
        let found = device.upload(&items)?.iter().argsort().collect::<u32>()?;
        assert_same(&found.to_vec()?, &ranked(&items, |key| key.map(float_order)));
        Ok(())
    });
}

#[test]
fn wide_rows_take_views_and_lengths_on_the_device() {
    each_device(|device| {
        let (keys, values) = (random(999, |bits| bits as u8), random(999, |bits| [bits as u8; 19]));
        let (mut found, count) =
            ((device.upload(&keys)?, device.upload(&values)?), device.repeat(1, 700).sum());
        let (mut some_keys, mut some_values) = (found.0.slice_mut(3..), found.1.slice_mut(3..));
        some_keys.prefix_mut(&count).by_bits(2..).sort_pairs(some_values.prefix_mut(&count))?;
        let mut order: Vec<u32> = (0..999).collect();
        order[3..703].sort_by_key(|&i| keys[i as usize] >> 2);
        assert_same(&found.0.to_vec()?, &gathered(&keys, &order));
        assert_same(&found.1.to_vec()?, &gathered(&values, &order));

        found.1.prefix_mut(&count).sort()?;
        order[..700].sort_by_key(|&i| values[i as usize]);
        assert_same(&found.1.to_vec()?, &gathered(&values, &order));

        assert_fails(found.0.sort_pairs(found.1.slice_mut(1..)), ErrorKind::InvalidArgument, "999");
        found.0.sort_pairs(found.1.prefix_mut(&count))?;
        assert_fails(found.0.to_vec(), ErrorKind::Fault, "length");
        Ok(())
    });
}

#[test]
fn segments_of_wide_rows_sort() {
    each_device(|device| {
        let (items, offsets) = (random(2500, wide_key::<9>), [7usize, 7, 8, 40, 700, 2400]);
        let (narrow, bounds) = (random(2500, |bits| bits as u32 % 50), device.upload(&offsets)?);
        let within = |key: &dyn Fn(usize) -> [u16; 9]| {
            let mut order: Vec<u32> = (0..2500).collect();
            offsets.windows(2).for_each(|it| order[it[0]..it[1]].sort_by_key(|&i| key(i as usize)));
            order
        };
        let mut wide = device.upload(&items)?;
        wide.segments_mut(&bounds).sort()?;
        assert_same(&wide.to_vec()?, &gathered(&items, &within(&|i| items[i])));

        let mut wide = device.upload(&items)?;
        device.upload(&narrow)?.segments_mut(&bounds).sort_pairs(&mut wide)?;
        assert_same(&wide.to_vec()?, &gathered(&items, &within(&|i| [narrow[i] as u16; 9])));
        Ok(())
    });
}

/// The bytes of `strings`, after some that belong to none, and their offsets.
fn upload(device: &Device, strings: &[Vec<u8>]) -> Result<(DeviceVec<u8>, DeviceVec<i32>)> {
    let ends = strings.iter().scan(3, |end, string| {
        *end += string.len() as i32;
        Some(*end)
    });
    let offsets: Vec<i32> = [3].into_iter().chain(ends).collect();
    Ok((device.upload(&[b"zzz".to_vec(), strings.concat()].concat())?, device.upload(&offsets)?))
}

fn check_strings(device: &Device, strings: &[Vec<u8>], descending: bool) -> Result<()> {
    let (text, offsets) = upload(device, strings)?;
    let (ours, mut order) = (text.strings(&offsets), Vec::from_iter(0..strings.len() as u32));
    let found = if descending {
        order.sort_by_key(|&i| Reverse(&strings[i as usize]));
        ours.argsort().descending().collect::<u32>()?
    } else {
        order.sort_by_key(|&i| &strings[i as usize]);
        ours.argsort().collect()?
    };
    assert_same(&found.to_vec()?, &order);
    Ok(())
}

#[test]
fn strings_sort_by_their_bytes() {
    const SHAPES: [fn(u64) -> Vec<u8>; 6] = [
        |bits| format!("Customer#{}", bits % 100_000).into_bytes(),
        // Zeros, which pad a word too, and the greatest byte.
        |bits| (0..bits % 15).map(|i| [0, 255][(bits >> (8 + i) & 7 == 0) as usize]).collect(),
        |bits| [b"shared by all, and long".repeat(3), bits.to_le_bytes()[..2].to_vec()].concat(),
        // Each is a prefix of the longer ones.
        |bits| vec![b'a'; bits as usize % 90],
        |bits| format!("https://host{}.test/{}/index", bits % 3, bits % 11).into_bytes(),
        |bits| bits.to_le_bytes()[..bits as usize % 9].to_vec(),
    ];
    each_device(|device| {
        for (number, shape) in SHAPES.into_iter().enumerate() {
            for len in [number, 100, many(device) / 4] {
                check_strings(device, &random(len, shape), (number + len) % 2 == 1)?;
            }
        }
        check_strings(device, &vec![Vec::new(); 2000], false)
    });
}

#[test]
fn a_few_long_strings_sort_by_their_last_bytes() {
    each_device(|device| {
        let len = if is_emulated(device) { 5000 } else { 2_000_000 };
        let with = |at: usize, byte: u8| {
            let mut string = vec![b'x'; len];
            string[at] = byte;
            string
        };
        let strings = [
            with(len - 1, b'y'),
            with(0, b'x'),
            with(len / 2, 0),
            with(9, b'x'),
            vec![b'x'; len - 1],
        ];
        check_strings(device, &strings, false)?;
        let with_prefix =
            |bits: u64| [vec![b'/'; 300 + bits as usize % 2], vec![bits as u8 >> 1]].concat();
        check_strings(device, &random(many(device) / 8, with_prefix), true)
    });
}

#[test]
fn strings_are_copied_in_order_and_compared() {
    each_device(|device| {
        for len in [0, 700] {
            let strings = random(len, |bits| b"ab".repeat(bits as usize % 5));
            let (text, offsets) = upload(device, &strings)?;
            let (ours, mut sorted) = (text.strings(&offsets), strings.clone());
            sorted.sort();
            let (new_text, new_offsets) = ours.sort().collect()?;
            assert_same(&new_text.to_vec()?, &sorted.concat());

            let same: Vec<bool> = strings.iter().zip(&sorted).map(|(a, b)| a == b).collect();
            assert_same(&ours.equal(&new_text.strings(&new_offsets))?.to_vec()?, &same);
            for wanted in ["", "abab", "abaa"] {
                let same: Vec<bool> = strings.iter().map(|it| it == wanted.as_bytes()).collect();
                assert_same(&ours.equal_to(wanted)?.to_vec()?, &same);
            }
            let order = ours.argsort().collect::<u32>()?;
            sorted.dedup();
            assert_eq!(order.iter().dedup_by(ours.equality()?).count().wait()?, sorted.len());
        }
        Ok(())
    });
}

#[test]
fn bad_offsets_of_strings_are_a_fault() {
    each_device(|device| {
        let text = device.upload(b"abcdef")?;
        let overlapping: Vec<i32> = (0..3000).map(|i| i % 2 * 6).collect();
        for offsets in [&[0, 4, 2, 6][..], &[-1, 2], &[0, 7], &overlapping] {
            let offsets = device.upload(offsets)?;
            let strings = text.strings(&offsets);
            assert_fails(strings.argsort().collect::<u32>()?.to_vec(), ErrorKind::Fault, "offsets");
            assert_fails(strings.sort().collect(), ErrorKind::Fault, "offsets");
            assert_fails(strings.equal_to("ab")?.to_vec(), ErrorKind::Fault, "offsets");
        }
        let none = device.upload::<i32>(&[])?;
        assert!(text.strings(&none).argsort().collect::<u32>()?.is_empty());
        assert_eq!(text.strings(&none).sort().collect()?.1.to_vec()?, [0]);
        Ok(())
    });
}
