//! Work on each segment.

use std::{cmp::Reverse, ops::Range};

use anywarp::{ErrorKind, Result, prelude::*};

use crate::{edges::edge_sizes, support::*};

/// Offsets into `len` items.
pub struct Layout {
    pub len: usize,
    pub offsets: Vec<u32>,
}

impl Layout {
    /// Segments of the lengths that `next` gives, until they hold `len` items.
    fn filling(len: usize, mut next: impl FnMut(&mut Rng) -> usize) -> Self {
        let (mut rng, mut offsets, mut end) = (Rng::new(len), vec![0], 0);
        while end < len {
            end = len.min(end + next(&mut rng));
            offsets.push(end as u32);
        }
        Self { len, offsets }
    }

    fn of(lengths: impl IntoIterator<Item = usize>) -> Self {
        let lengths: Vec<u32> = [0].into_iter().chain(lengths).map(|len| len as u32).collect();
        let offsets = scanned(&lengths, |a, b| a + b);
        Self { len: offsets[offsets.len() - 1] as usize, offsets }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }

    /// Also the items before the first segment, and those after the last.
    fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let first = self.offsets.first().map_or(0, |&first| first as usize);
        let last = self.offsets.last().map_or(0, |&last| last as usize);
        std::iter::once(0..first).chain(self.ranges()).chain(std::iter::once(last..self.len))
    }

    /// What `each` makes of each segment of `items`.
    pub fn map<T, U>(&self, items: &[T], each: impl Fn(&[T]) -> U) -> Vec<U> {
        self.ranges().map(|range| each(&items[range])).collect()
    }
}

fn power_law(len: usize) -> Layout {
    Layout::filling(len, |rng| {
        let most = 1 << rng.below(len.ilog2() as usize);
        rng.below(most + 1) >> (2 * rng.below(4))
    })
}

pub fn layouts(device: &Device) -> Vec<Layout> {
    let len = many(device);
    let empties = |count| std::iter::repeat_n(0, count);
    let mut inset = Layout::filling(len / 4, |rng| rng.below(90));
    inset.offsets.iter_mut().for_each(|offset| *offset += 77);
    inset.len += 77 + 301;
    vec![
        Layout { len: 0, offsets: vec![] },
        Layout { len: 5, offsets: vec![0] },
        Layout::of([0, 0]),
        Layout::of([1]),
        Layout::of([len / 2]),
        inset,
        power_law(len),
        Layout::filling(len / 4, |rng| rng.below(3)),
        Layout::filling(len / 4, |_| 16),
        Layout::filling(len / 2, |_| 256),
        Layout::of(empties(len / 8).chain([len / 2]).chain(empties(len / 16))),
        Layout::of((0..70).chain(edge_sizes(device).into_iter().filter(|&edge| edge < len / 8))),
    ]
}

#[test]
fn segments_reduce_in_order() {
    each_device(|device| {
        for layout in layouts(device) {
            let items = random(layout.len, affine);
            let (x, offsets) = (device.upload(&items)?, device.upload(&layout.offsets)?);
            let segments = x.iter().segments(&offsets);
            let folded = layout.map(&items, |own| own.iter().copied().fold((3, 5), compose));
            assert_same(&segments.fold((3, 5), composing())?.to_vec()?, &folded);
            let reduced = |own: &[Affine]| own.iter().copied().reduce(compose).unwrap_or((0, 9));
            let found = segments.reduce_or((0, 9), composing())?;
            assert_same(&found.to_vec()?, &layout.map(&items, reduced));
        }
        Ok(())
    });
}

fn sums_and_sorts(device: &Device, layout: &Layout) -> Result<()> {
    let mut items = random(layout.len + 1, |bits| bits as u32);
    let (mut x, offsets) = (device.upload(&items)?, device.upload(&layout.offsets)?);
    // One item in, vectors are not aligned.
    for skip in [0, 1] {
        let sum = |own: &[u32]| own.iter().copied().fold(0, u32::wrapping_add);
        let sums = x.slice(skip..).iter().segments(&offsets).sum()?;
        assert_same(&sums.to_vec()?, &layout.map(&items[skip..], sum));
    }
    x.slice_mut(1..).segments_mut(&offsets).sort()?;
    layout.ranges().for_each(|range| items[1..][range].sort());
    assert_same(&x.to_vec()?, &items);
    Ok(())
}

#[test]
fn segments_sum_and_sort() {
    each_device(|device| layouts(device).iter().try_for_each(|at| sums_and_sorts(device, at)));
}

#[test]
fn the_real_tuning_sums_and_sorts() {
    each_tuned_device(|device| {
        let lengths = (0..40).chain([255, 256, 257, 511, 512, 513, 1024, 1025, 9216, 9217, 3, 700]);
        sums_and_sorts(device, &Layout::of(lengths))
    });
}

#[test]
fn extremes_keep_the_contract() {
    each_device(|device| {
        for layout in layouts(device) {
            let items = random(layout.len, |bits| (bits % 50) as f32);
            let (x, offsets) = (device.upload(&items)?, device.upload(&layout.offsets)?);
            let greatest = layout.map(&items, |own| {
                let first = |a: (usize, f32), b: (usize, f32)| if b.1 > a.1 { b } else { a };
                own.iter().copied().enumerate().fold((usize::MAX, f32::NEG_INFINITY), first)
            });
            assert_same(&x.iter().segments(&offsets).argmax()?.to_vec()?, &greatest);
        }
        let (inf, nan) = (f32::INFINITY, f32::NAN);
        let x = device.upload(&[inf, 0.0, -0.0, -0.0, 1.0, nan, -3.0, nan])?;
        let offsets = device.upload(&[0u32, 1, 1, 4, 8])?;
        let segments = x.iter().segments(&offsets);
        let least = format!("{:?}", segments.argmin()?.to_vec()?);
        assert_eq!(least, format!("{:?}", [(0, inf), (usize::MAX, inf), (1, -0.0), (1, nan)]));
        assert_eq!(format!("{:?}", segments.min()?.to_vec()?), "[inf, inf, -0.0, NaN]");
        assert_eq!(format!("{:?}", segments.max()?.to_vec()?), "[inf, -inf, 0.0, NaN]");
        Ok(())
    });
}

#[test]
fn segments_scan_in_order() {
    each_device(|device| {
        for layout in layouts(device) {
            let items = random(layout.len, affine);
            let (mut x, offsets) = (device.upload(&items)?, device.upload(&layout.offsets)?);
            let expected = |start: &[Affine], skip: usize| -> Vec<Affine> {
                let scan = |own: &[Affine]| scanned(&[start, own].concat(), compose);
                let each = |at: Range<usize>| scan(&items[at.clone()])[skip..][..at.len()].to_vec();
                layout.stretches().flat_map(each).collect()
            };
            let segments = x.iter().segments(&offsets);
            let inclusive = || segments.inclusive_scan(composing());
            assert_same(&inclusive().collect()?.to_vec()?, &expected(&[], 0));
            let started = inclusive().starting_from((3, 5)).collect()?;
            assert_same(&started.to_vec()?, &expected(&[(3, 5)], 1));
            x.segments_mut(&offsets).exclusive_scan_in_place((3, 5), composing())?;
            assert_same(&x.to_vec()?, &expected(&[(3, 5)], 0));
        }
        Ok(())
    });
}

#[test]
fn float_results_repeat() {
    each_device(|device| {
        let layout = power_law(many(device));
        let items = random(layout.len, |bits| [1e8f32, 1.0, -1e8, 0.1][bits as usize % 4]);
        let (x, offsets) = (device.upload(&items)?, device.upload(&layout.offsets)?);
        let segments = x.iter().segments(&offsets);
        let run = || -> Result<Vec<u32>> {
            let sums = [segments.sum()?, segments.inclusive_scan(Sum).collect()?];
            Ok([sums[0].to_vec()?, sums[1].to_vec()?]
                .concat()
                .iter()
                .map(|x| x.to_bits())
                .collect())
        };
        let first = run()?;
        for _ in 0..if is_emulated(device) { 2 } else { 30 } {
            assert_same(&run()?, &first);
        }
        Ok(())
    });
}

#[test]
fn pairs_argsort_and_top_k_are_stable() {
    each_device(|device| {
        for (case, layout) in layouts(device).into_iter().enumerate() {
            // Few keys, which include the greatest code; or many.
            let key = |bits: u64| [(bits % 5) as i32 ^ i32::MIN, bits as i32][case / 2 % 2];
            let (keys, k) = (random(layout.len, key), [3, 0, 1, 100, usize::MAX][case % 5]);
            let (mut x, offsets) = (device.upload(&keys)?, device.upload(&layout.offsets)?);
            let orders = layout.map(&keys, |own| {
                let mut order: Vec<(u32, i32)> = (0..).zip(own.iter().copied()).collect();
                order.sort_by_key(|&(_, key)| Reverse(key));
                order
            });
            let mut places: Vec<u32> =
                layout.stretches().flat_map(|at| 0..at.len() as u32).collect();
            let (mut moved, mut sorted) = (device.upload(&places)?, keys.clone());
            for (at, &pair) in layout.ranges().flatten().zip(orders.iter().flatten()) {
                (places[at], sorted[at]) = pair;
            }

            let segments = x.iter().segments(&offsets);
            assert_same(&segments.argsort().descending().collect::<u32>()?.to_vec()?, &places);
            let (indices, items, sizes) = segments.top_k(k).collect::<u32>()?;
            let top: (Vec<_>, Vec<_>) =
                orders.iter().flat_map(|own| own.iter().take(k).copied()).unzip();
            assert_same(&indices.to_vec()?, &top.0);
            assert_same(&items.to_vec()?, &top.1);
            assert_same(&sizes.to_vec()?, &layout.map(&keys, |own| own.len().min(k)));

            x.segments_mut(&offsets).descending().sort_pairs(&mut moved)?;
            assert_same(&x.to_vec()?, &sorted);
            assert_same(&moved.to_vec()?, &places);
        }
        Ok(())
    });
}

#[test]
fn wide_keys_and_some_bits_sort() {
    each_device(|device| {
        let layout = power_law(many(device));
        let offsets = device.upload(&layout.offsets)?;
        let mut keys = random(layout.len, |bits| ((bits >> 62) as i64 - 2, bits as u16));
        let mut x = device.upload(&keys)?;
        x.segments_mut(&offsets).sort()?;
        layout.ranges().for_each(|range| keys[range].sort());
        assert_same(&x.to_vec()?, &keys);

        let mut keys = random(layout.len, |bits| bits as u16);
        let mut x = device.upload(&keys)?;
        for bits in [0..0, 3..6, 1..16] {
            x.segments_mut(&offsets).by_bits(bits.clone()).sort()?;
            let compared = |key: &u16| (u32::from(*key) % (1 << bits.end)) >> bits.start;
            layout.ranges().for_each(|range| keys[range].sort_by_key(compared));
            assert_same(&x.to_vec()?, &keys);
        }
        Ok(())
    });
}

#[test]
fn items_of_a_kibibyte() {
    type Large = [u32; 256];
    each_device(|device| {
        let long = if is_emulated(device) { 530 } else { 9000 };
        let layout = Layout::of([3, 0, 1, 70, 0, 0, long, 2]);
        let items: Vec<Large> =
            random(layout.len, |bits| std::array::from_fn(|i| (bits >> (i % 32)) as u32));
        let (mut x, offsets) = (device.upload(&items)?, device.upload(&layout.offsets)?);
        // Keeps the earlier operand, but for the last word.
        let join = |a: Large, b: Large| std::array::from_fn(|i| if i < 255 { a[i] } else { b[i] });
        let joining = op!(|a: Large, b: Large| {
            let mut joined = a;
            joined[255] = b[255];
            joined
        });
        let segments = x.iter().segments(&offsets);
        let reduced =
            layout.map(&items, |own| own.iter().copied().reduce(join).unwrap_or([7; 256]));
        assert_same(&segments.reduce_or([7; 256], &joining)?.to_vec()?, &reduced);
        let scans = layout.map(&items, |own| scanned(own, join)).concat();
        assert_same(&segments.inclusive_scan(&joining).collect()?.to_vec()?, &scans);

        let mut rows: Vec<(u8, Large)> = items.iter().map(|item| (item[0] as u8, *item)).collect();
        let mut keys = device.upload(&rows.iter().map(|row| row.0).collect::<Vec<_>>())?;
        keys.segments_mut(&offsets).sort_pairs(&mut x)?;
        layout.ranges().for_each(|range| rows[range].sort_by_key(|row| row.0));
        assert_same(&x.to_vec()?, &rows.iter().map(|row| row.1).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn rows_are_equal_segments() {
    each_device(|device| {
        for width in [1, 7, 64, many(device) / 7] {
            let mut items = random(many(device) / 2 / width * width, |bits| bits as u32 >> 24);
            let mut x = device.upload(&items)?;
            let sums: Vec<u32> = items.chunks(width).map(|row| row.iter().sum()).collect();
            assert_same(&x.iter().rows(width).sum()?.to_vec()?, &sums);
            let scans: Vec<_> =
                items.chunks(width).flat_map(|row| scanned(row, |a, b| a + b)).collect();
            assert_same(&x.iter().rows(width).inclusive_scan(Sum).collect()?.to_vec()?, &scans);
            x.rows_mut(width).sort()?;
            items.chunks_mut(width).for_each(<[u32]>::sort);
            assert_same(&x.to_vec()?, &items);
        }
        let mut x = device.upload(&[3u32, 2, 1])?;
        assert_fails(x.iter().rows(0).sum(), ErrorKind::InvalidArgument, "width is 0");
        assert_fails(x.rows_mut(2).sort(), ErrorKind::InvalidArgument, "whole rows of 2");
        let too_short = x.iter().rows(1).sum_into(&mut device.filled(2, 0)?);
        assert_fails(too_short, ErrorKind::InvalidArgument, "room for 2");
        assert_eq!(x.to_vec()?, [3, 2, 1]);
        Ok(())
    });
}

#[test]
fn lengths_stay_on_the_device() {
    each_gated_device(|device| {
        let (stream, counts) = (device.create_stream()?, device.upload(&[4usize, 3])?);
        let mut x = stream.upload(&[4u32, 3, 2, 1, 0, 9])?;
        let offsets = stream.upload(&[0u32, 1, 4, 99])?;
        let mut out = [(); 3].map(|()| stream.filled(6, 77u32).expect("six items fit"));
        let mut run = |x: &mut DeviceVec<u32>| {
            let [len, count] = [0, 1].map(|i| counts.slice(i..=i).iter().on(&stream).sum());
            let segments = x.prefix(&len).iter().segments(offsets.prefix(&count));
            segments.sum_into(&mut out[0])?;
            segments.inclusive_scan(Sum).write_to(&mut out[1])?;
            x.prefix(&len).iter().rows(2).sum_into(&mut out[2])?;
            x.prefix_mut(&len).segments_mut(offsets.prefix(&count)).sort()
        };
        // Loading a kernel may wait for the device, so the first run is not held back.
        run(&mut x.try_clone()?)?;
        let gate = stream.gate()?;
        run(&mut x)?;
        gate.open();
        assert_eq!(out[0].to_vec()?, [4, 6, 77, 77, 77, 77]);
        assert_eq!(out[1].to_vec()?, [4, 3, 5, 6, 77, 77]);
        assert_eq!(out[2].to_vec()?, [7, 3, 77, 77, 77, 77]);
        assert_eq!(x.to_vec()?, [4, 1, 2, 3, 0, 9]);

        let three = counts.slice(1..).iter().sum();
        x.prefix(&three).iter().rows(2).sum_into(&mut out[0])?;
        assert_fails(out[0].to_vec(), ErrorKind::Fault, "offsets");
        let beyond = x.prefix(&three).iter().segments(offsets.slice(..3)).sum()?;
        assert_fails(beyond.to_vec(), ErrorKind::Fault, "offsets");
        x.rows_mut(2).sort_pairs(out[1].prefix_mut(&three))?;
        assert_fails(x.to_vec(), ErrorKind::Fault, "");
        Ok(())
    });
}

#[test]
fn a_graph_follows_new_offsets() {
    each_device(|device| {
        let len = many(device) / 4;
        let (mut x, mut offsets) = (device.filled(len, 0u32)?, device.filled(3, 0u32)?);
        let (graph, sums) = device.capture(|| {
            x.segments_mut(&offsets).sort()?;
            x.iter().segments(&offsets).sum()
        })?;
        for middle in [7, len / 2, len] {
            let (layout, mut items) =
                (Layout::of([middle, len - middle]), random(len, |bits| bits as u32 >> 24));
            x.copy_from_host(&items)?;
            offsets.copy_from_host(&layout.offsets)?;
            graph.launch_on(x.stream())?;
            layout.ranges().for_each(|range| items[range].sort());
            assert_same(&x.to_vec()?, &items);
            assert_same(&sums.to_vec()?, &layout.map(&items, |own| own.iter().sum()));
        }
        Ok(())
    });
}

#[test]
fn offsets_may_be_computed() {
    each_device(|device| {
        let (x, mut seen) = (device.upload(&[1u32, 2, 3, 4])?, device.filled(3, 0u32)?);
        let squares = device.range(0u32..3).map(op!(|i: u32| i * i));
        assert_eq!(x.iter().segments(squares).sum()?.to_vec()?, [1, 9]);
        let writing = device.range(0usize..3).inspect(op!(|i: usize| seen[i] += 1));
        assert_fails(x.iter().segments(writing).sum(), ErrorKind::Unsupported, "collect");
        let narrow = device.range(0u32..300).rows(300).argsort().collect::<u8>();
        assert_fails(narrow, ErrorKind::InvalidArgument, "wider indices");
        Ok(())
    });
}

#[test]
fn a_closure_that_writes_meets_each_item_once() {
    each_device(|device| {
        let layout = power_law(many(device));
        let (offsets, mut seen) =
            (device.upload(&layout.offsets)?, device.filled(layout.len, 0u32)?);
        let counted = device.range(0..layout.len).inspect(op!(|i: usize| seen[i] += 1));
        let sums = counted.segments(&offsets).sum()?;
        assert_same(&sums.to_vec()?, &layout.ranges().map(Iterator::sum).collect::<Vec<usize>>());
        assert_same(&seen.to_vec()?, &vec![1; layout.len]);
        Ok(())
    });
}

#[test]
fn bad_offsets_are_a_fault() {
    each_device(|device| {
        let good = power_law(many(device) / 4);
        let (len, last) = (good.len as u32, good.offsets.len() - 1);
        let spoiled = |at: usize, offset| {
            let mut offsets = good.offsets.clone();
            offsets[at] = offset;
            offsets
        };
        let cases = [
            vec![2, 1],
            vec![0, len + 1],
            vec![len + 1, len + 1],
            spoiled(0, len),
            spoiled(last / 2, u32::MAX),
            spoiled(last, 0),
            spoiled(last, len + 1),
            random(2000, |bits| bits as u32 % len),
            random(2000, |bits| bits as u32),
        ];
        let items = random(good.len + 1, |bits| bits as i32);
        for offsets in cases {
            let (mut x, offsets) = (device.upload(&items)?, device.upload(&offsets)?);
            let (mut inside, guard) = x.split_at_mut(good.len);
            let sums = device.filled(good.len, 1u32)?.iter().segments(&offsets).sum()?;
            assert_fails(sums.iter().sum().wait(), ErrorKind::Fault, "offsets");
            let order = inside.iter().segments(&offsets).argsort().collect::<u32>()?;
            assert_fails(order.to_vec(), ErrorKind::Fault, "offsets");
            let top = inside.iter().segments(&offsets).top_k(2).collect::<u32>();
            assert_fails(top, ErrorKind::Fault, "offsets");
            inside.segments_mut(&offsets).sort_pairs(&mut device.filled(good.len, 0u32)?)?;
            assert_fails(inside.to_vec(), ErrorKind::Fault, "offsets");
            assert_eq!(guard.to_vec()?, items[good.len..]);
        }
        Ok(())
    });
}

fn offsets_of_any_type<J: anywarp::iter::Index>(device: &Device) -> Result<()> {
    let x = device.upload(&[1u32, 2, 3])?;
    let offsets = device.upload(&[0, 2, 3].map(|at| J::from(at).expect("it is small")))?;
    assert_eq!(x.iter().segments(&offsets).sum()?.to_vec()?, [3, 3]);
    let extreme = if J::min_value() < J::zero() { J::min_value() } else { J::max_value() };
    let offsets = device.upload(&[extreme, extreme])?;
    assert_fails(x.iter().segments(&offsets).sum()?.to_vec(), ErrorKind::Fault, "offsets");
    Ok(())
}
crate::for_types!(offsets_of_any_type: i32, i64, u64);
