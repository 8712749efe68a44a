//! The comparison sort and the set operations, on items so wide that a short input has many chunks.
#![allow(unsafe_code)] // The sort takes raw scratch.

use std::sync::Mutex;

use anywarp_cpu::algorithm::{Keep, Run, set_operation, sort_by};

/// A key, a tag, and padding. A chunk has 128.
type Item = [u32; 128];

fn noise(index: usize) -> u32 {
    ((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

fn items(len: usize, first_tag: u32, key: impl Fn(usize) -> u32) -> Vec<Item> {
    let item =
        |index| std::array::from_fn(|word| [key(index), first_tag + index as u32][word.min(1)]);
    (0..len).map(item).collect()
}

fn less(a: Item, b: Item) -> bool {
    a[0] < b[0]
}

fn sorted_by(items: &[Item], less: impl Fn(Item, Item) -> bool + Copy + Sync) -> Vec<Item> {
    let cells = Vec::from_iter(items.iter().copied().map(Mutex::new));
    let (get, put) =
        (|i: usize| *cells[i].lock().unwrap(), |i: usize, x| *cells[i].lock().unwrap() = x);
    // SAFETY: the scratch is a copy of the items.
    unsafe { sort_by(items.len(), get, put, less, items.to_vec().as_mut_ptr()) };
    (0..items.len()).map(get).collect()
}

#[test]
fn a_sort_is_stable_whatever_order_it_finds() {
    for len in (0..40).chain([127, 128, 129, 256, 300, 1000]) {
        let patterns: [&dyn Fn(usize) -> u32; 7] = [
            &noise,
            &|i| noise(i) % 3,
            &|i| (len - i) as u32,
            &|i| (len - i) as u32 / 2,
            &|i| i.min(len - i) as u32,
            &|i| if i < len - len / 10 { i as u32 } else { noise(i) % len as u32 },
            &|i| if i < len / 3 { i as u32 } else { noise(i) % 50 },
        ];
        for (number, key) in patterns.into_iter().enumerate() {
            let mut items = items(len, 0, key);
            let ours = sorted_by(&items, less);
            items.sort_by_key(|item| item[0]);
            assert!(ours == items, "{len} items of pattern {number}");
        }
    }
}

#[test]
fn a_sort_by_no_order_keeps_every_item() {
    let items = items(1000, 0, noise);
    let comparators: [fn(Item, Item) -> bool; 3] =
        [|a, b| (a[0] ^ (b[0] >> 3)) & 16 == 0, |a, b| a[0] % 4 <= b[0] % 4, |a, _| a[1] % 9 > 0];
    for less in comparators {
        let mut ours = sorted_by(&items, less);
        ours.sort_by_key(|item| item[1]);
        assert!(ours == items);
    }
}

#[test]
fn copies_are_matched_across_chunks() {
    for (lens, keys) in [([700, 301], 1), ([301, 700], 2), ([555, 556], 5), ([500, 500], 400)] {
        let [left, right] = [0, 1].map(|side| {
            let mut items = items(lens[side], 1000 * side as u32, |i| noise(i + 999 * side) % keys);
            items.sort();
            items
        });
        // An item is matched if the other side has more copies than there are before it on its own.
        let is_matched = |own: &[Item], other: &[Item], i: usize| {
            let copies = |items: &[Item]| items.iter().filter(|x| x[0] == own[i][0]).count();
            copies(&own[..i]) < copies(other)
        };
        for kinds in 1..8 {
            let [matched_left, lone_left, lone_right] = [1, 2, 4].map(|bit| kinds & bit != 0);
            let lefts = (0..left.len())
                .filter(|&i| if is_matched(&left, &right, i) { matched_left } else { lone_left });
            let rights = (0..right.len()).filter(|&i| lone_right && !is_matched(&right, &left, i));
            let mut expected =
                Vec::from_iter(lefts.map(|i| left[i]).chain(rights.map(|i| right[i])));
            expected.sort();

            let ours = Mutex::new(vec![[0; 128]; expected.len()]);
            let [a, b] = [&left, &right].map(|side| Run::new(side.len(), |i| side[i]));
            let keep = Keep { matched_left, lone_left, lone_right };
            let count = set_operation(a, b, keep, less, |i, item| ours.lock().unwrap()[i] = item);
            assert!(
                count == expected.len() && *ours.lock().unwrap() == expected,
                "{lens:?} {keep:?}"
            );
        }
    }
}
