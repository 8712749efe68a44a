//! Outputs that change items as they are written.

use anywarp::{ErrorKind, Result, iter::Mapping, ops::Second, prelude::*};

use crate::{edges::edge_sizes, support::*};

#[test]
fn follows_a_scan_at_every_edge() {
    each_device(|device| {
        for (turn, len) in edge_sizes(device).into_iter().enumerate() {
            let (items, from) = (random(len, |bits| bits as u32), turn % 4);
            let (x, sums) = (device.upload(&items)?, scanned(&items, u32::wrapping_add));

            let mut narrow = device.filled(from + len + 1, 7u8)?;
            let top = op!(|sum: u32| (sum >> 24) as u8);
            x.iter().inclusive_scan(Sum).write_to(narrow.slice_mut(from..).mapping(top))?;
            let tops = sums.iter().map(|sum| (sum >> 24) as u8);
            let expected = Vec::from_iter(vec![7; from].into_iter().chain(tops).chain([7]));
            assert_same(&narrow.to_vec()?, &expected);

            let mut wide = device.filled(len, [0u32; 5])?;
            x.iter().inclusive_scan(Sum).write_to(wide.mapping(op!(|sum: u32| [sum; 5])))?;
            assert_same(&wide.to_vec()?, &Vec::from_iter(sums.iter().map(|&sum| [sum; 5])));
        }
        Ok(())
    });
}

/// Checks that `$write` gives `$output` just the items `$expected`, each once.
macro_rules! assert_maps_once {
    ($device:expr, $expected:expr, |$output:ident| $write:expr) => {{
        let expected: Vec<u32> = $expected;
        let (mut out, mut calls) =
            ($device.filled(expected.len(), 0u32)?, $device.filled(1, 0usize)?);
        let $output: Mapping<'_, _, _, u32> = out.mapping(counting(&mut calls));
        $write;
        assert_same(&out.to_vec()?, &Vec::from_iter(expected.iter().map(|x| !x)));
        assert_eq!(calls.get(0)?, expected.len());
    }};
}

fn counting(calls: &mut DeviceVec<usize>) -> impl Op<(u32,), Output = u32> {
    op!(|x: u32| {
        calls[0] += 1;
        !x
    })
}

#[test]
fn runs_once_for_each_item_of_any_writer() {
    each_device(|device| {
        for len in some_sizes(device) {
            let mut items = random(len, |bits| bits as u32 % 500);
            items.sort();
            let all = device.upload(&[&items[..], &[0; 9]].concat())?;
            let count = device.repeat(1usize, len).sum();
            let x = all.prefix(&count).iter();
            let sum = |part: &[u32]| part.iter().sum();

            assert_maps_once!(device, items.clone(), |out| x.write_to(out)?);
            let sums = scanned(&items, u32::wrapping_add);
            assert_maps_once!(device, sums, |out| x.inclusive_scan(Sum).write_to(out)?);
            let odd = items.iter().copied().filter(|x| x % 2 == 1).collect();
            let is_odd = op!(|x: u32| x % 2 == 1);
            assert_maps_once!(device, odd, |out| x.filter(is_odd).write_to(out).wait()?);
            let runs = items.chunk_by(|a, b| a == b).map(sum).collect();
            assert_maps_once!(device, runs, |out| {
                x.by_key(x).sum().write_to(discard(), out).wait()?
            });
            let twice = items.iter().flat_map(|&x| [x, x]).collect();
            assert_maps_once!(device, twice, |out| x.merge(x).write_to(out)?);
            let best = items.iter().rev().copied().take(70).collect();
            assert_maps_once!(device, best, |out| x.top_k(70).write_to((discard::<u32>(), out))?);
            let offsets = device.upload(&[0, 0, len / 3, len / 3, len])?;
            let parts = vec![0, sum(&items[..len / 3]), 0, sum(&items[len / 3..])];
            assert_maps_once!(device, parts, |out| x.segments(&offsets).sum_into(out)?);
        }
        Ok(())
    });
}

#[test]
fn wraps_columns_scatters_and_itself() {
    each_device(|device| {
        let (mut tens, mut ones) = (device.filled(3, 0u8)?, device.filled(3, 0u8)?);
        let digits = op!(|x: u32| ((x / 10) as u8, (x % 10) as u8));
        let (mut backwards, numbers) = (ones.scatter(device.range(0..3).rev()), 18u32..21);
        let rows = device.range(numbers).enumerate();
        rows.write_to((&mut tens, &mut backwards).mapping(digits).mapping(Second))?;
        assert_eq!((tens.to_vec()?, ones.to_vec()?), (vec![1, 1, 2], vec![0, 9, 8]));
        Ok(())
    });
}

#[test]
fn refusals_change_nothing_and_faults_void() {
    each_device(|device| {
        let (mut out, share) = (device.filled(3, 7u32)?, op!(|x: u32| 6 / x));
        let refused = device.range(1u32..5).write_to(out.mapping(share));
        assert_fails(refused, ErrorKind::InvalidArgument, "room for 3");
        assert_eq!(out.to_vec()?, [7; 3]);
        device.range(0u32..3).write_to(out.mapping(share))?;
        assert_fails(out.to_vec(), ErrorKind::Fault, "mapping.rs");
        Ok(())
    });
}

#[test]
fn page_rank_damps_in_the_kernel_that_sums() {
    each_device(|device| {
        const NODES: usize = 50;
        let sources = random(NODES * 4, |bits| bits as usize % NODES);
        let (from, base) = (device.upload(&sources)?, 0.15 / NODES as f32);
        let mut expected = random(NODES, |bits| (bits % 100) as f32 / 5000.0);
        let (mut ranks, mut next) = (device.upload(&expected)?, device.unfilled(NODES)?);
        let step = |ranks: &DeviceVec<f32>, next: &mut DeviceVec<f32>| -> Result<()> {
            let damped = op!(|sum: f32| base + 0.85 * (sum / 4.0));
            ranks.iter().gather(from.iter()).rows(4).sum_into(next.mapping(damped))
        };
        let (graph, ()) = device.capture(|| {
            step(&ranks, &mut next)?;
            step(&next, &mut ranks)
        })?;
        (0..2).try_for_each(|_| graph.launch())?;
        for _ in 0..4 {
            let sum = |at: &[usize]| {
                (expected[at[0]] + expected[at[1]]) + (expected[at[2]] + expected[at[3]])
            };
            expected = sources.chunks(4).map(|at| base + 0.85 * (sum(at) / 4.0)).collect();
        }
        assert_same(&ranks.to_vec()?, &expected);
        Ok(())
    });
}
