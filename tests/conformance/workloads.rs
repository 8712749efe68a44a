//! A short pipeline of each family, with its oracle, for tests that put them all under one strain.
//!
//! Their types and closures are those of the families' own tests, and so compile no new kernel.

use std::cmp::{Ordering, Reverse};

use anywarp::{Result, prelude::*};

use crate::support::scanned;

/// Work on some items, which may change them and may have a result besides.
pub struct Workload {
    pub name: &'static str,
    pub run: fn(&mut DeviceVec<u32>) -> Result<Vec<u32>>,
    pub oracle: fn(&mut [u32]) -> Vec<u32>,
}

const HALF: u32 = 1 << 31;

fn below(limit: u32) -> impl Op<(u32,), Output = bool> {
    op!(move |x: u32| x < limit)
}

fn by_top_byte() -> impl Op<(u32, u32), Output = Ordering> {
    op!(|a: u32, b: u32| (a >> 24).cmp(&(b >> 24)))
}

fn as_floats(items: &[u32]) -> Vec<f32> {
    items.iter().map(|item| (item % 500) as f32).collect()
}

/// The indices of a stable sort of [`as_floats`], descending.
fn ranked(items: &[u32]) -> Vec<u32> {
    let mut indices: Vec<u32> = (0..items.len() as u32).collect();
    indices.sort_by_key(|&i| Reverse(items[i as usize] % 500));
    indices
}

/// Two overlapping parts of the items, each in order.
fn sorted_parts(items: &[u32]) -> [Vec<u32>; 2] {
    [&items[..items.len() / 2], &items[items.len() / 3..]].map(|part| {
        let mut part = part.to_vec();
        part.sort_by_key(|item| item >> 24);
        part
    })
}

/// The offsets of segments that double in length, up to half of `len`.
fn growing(len: usize) -> Vec<u32> {
    (0..32).rev().map(|halvings| len as u32 >> halvings).collect()
}

fn in_place(items: &mut [u32], change: fn(&mut [u32])) -> Vec<u32> {
    change(items);
    Vec::new()
}

pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "reduce",
        run: |x| Ok(vec![x.try_clone()?.iter().sum().wait()?]),
        oracle: |x| vec![x.iter().copied().fold(0, u32::wrapping_add)],
    },
    Workload {
        name: "scan",
        run: |x| x.iter().inclusive_scan(Sum).collect()?.to_vec(),
        oracle: |x| scanned(x, u32::wrapping_add),
    },
    Workload {
        name: "filter",
        run: |x| x.iter().filter(below(HALF)).collect()?.to_vec(),
        oracle: |x| x.iter().copied().filter(|&x| x < HALF).collect(),
    },
    Workload {
        name: "find",
        run: |x| Ok(x.iter().position(below(1 << 24)).wait()?.iter().map(|&i| i as u32).collect()),
        oracle: |x| x.iter().position(|&x| x < 1 << 24).iter().map(|&i| i as u32).collect(),
    },
    Workload {
        name: "partition",
        run: |x| x.partition_in_place(below(HALF)).wait().map(|_| Vec::new()),
        oracle: |x| in_place(x, |x| x.sort_by_key(|&x| x >= HALF)),
    },
    Workload {
        name: "reverse",
        run: |x| x.reverse().map(|()| Vec::new()),
        oracle: |x| in_place(x, |x| x.reverse()),
    },
    Workload {
        name: "sort",
        run: |x| x.sort().map(|()| Vec::new()),
        oracle: |x| in_place(x, |x| x.sort_unstable()),
    },
    Workload {
        name: "sort_by_key",
        run: |x| x.descending().sort_by_key(op!(|x: u32| (x % 1000) as f32)).map(|()| Vec::new()),
        oracle: |x| in_place(x, |x| x.sort_by_key(|x| Reverse(x % 1000))),
    },
    Workload {
        name: "sort_by",
        run: |x| x.sort_by(by_top_byte()).map(|()| Vec::new()),
        oracle: |x| in_place(x, |x| x.sort_by_key(|x| x >> 24)),
    },
    Workload {
        name: "argsort",
        run: |x| {
            let keys = x.stream().upload(&as_floats(&x.to_vec()?))?;
            keys.iter().argsort().descending().collect::<u32>()?.to_vec()
        },
        oracle: |x| ranked(x),
    },
    Workload {
        name: "top_k",
        run: |x| {
            let keys = x.stream().upload(&as_floats(&x.to_vec()?))?;
            keys.iter().top_k(9).collect::<u32>()?.0.to_vec()
        },
        oracle: |x| ranked(x).into_iter().take(9).collect(),
    },
    Workload {
        name: "merge",
        run: |x| {
            let [a, b] = sorted_parts(&x.to_vec()?).map(|part| x.stream().upload(&part));
            a?.iter().merge(b?.iter()).by(by_top_byte()).collect()?.to_vec()
        },
        oracle: |x| {
            let mut both = sorted_parts(x).concat();
            both.sort_by_key(|x| x >> 24);
            both
        },
    },
    Workload {
        name: "set operation",
        run: |x| {
            let [all, _] = sorted_parts(&x.to_vec()?).map(|part| x.stream().upload(&part));
            let all = all?;
            let some = all.slice(..all.len() / 2);
            all.iter().difference(some.iter()).by(by_top_byte()).collect()?.to_vec()
        },
        oracle: |x| {
            let [mut all, _] = sorted_parts(x);
            all.split_off(all.len() / 2)
        },
    },
    Workload {
        name: "histogram",
        run: |x| {
            let bins = Vec::from_iter(x.to_vec()?.iter().map(|x| (x % 7) as i32));
            let counts = x.stream().upload(&bins)?.iter().bincount(7)?.to_vec()?;
            Ok(counts.into_iter().map(|count| count as u32).collect())
        },
        oracle: |x| (0..7).map(|bin| x.iter().filter(|&x| x % 7 == bin).count() as u32).collect(),
    },
    Workload {
        name: "runs",
        run: |x| {
            let keys = Vec::from_iter(x.to_vec()?.iter().map(|&x| (x % 2) as u16));
            let (_, lengths) = x.stream().upload(&keys)?.iter().run_lengths::<i32>().collect()?;
            Ok(lengths.to_vec()?.into_iter().map(i32::cast_unsigned).collect())
        },
        oracle: |x| x.chunk_by(|a, b| a % 2 == b % 2).map(|run| run.len() as u32).collect(),
    },
    Workload {
        name: "segmented sum",
        run: |x| x.iter().segments(&x.stream().upload(&growing(x.len()))?).sum()?.to_vec(),
        oracle: |x| {
            let sum = |at: &[u32]| {
                x[at[0] as usize..at[1] as usize].iter().copied().fold(0, u32::wrapping_add)
            };
            growing(x.len()).windows(2).map(sum).collect()
        },
    },
    Workload {
        name: "segmented sort",
        run: |x| {
            let offsets = x.stream().upload(&growing(x.len()))?;
            x.segments_mut(&offsets).sort().map(|()| Vec::new())
        },
        oracle: |x| {
            in_place(x, |x| {
                growing(x.len()).windows(2).for_each(|at| x[at[0] as usize..at[1] as usize].sort());
            })
        },
    },
    Workload {
        name: "graph",
        run: |x| {
            let (graph, sums) = x.device().capture(|| x.iter().inclusive_scan(Sum).collect())?;
            graph.launch_on(x.stream())?;
            sums.to_vec()
        },
        oracle: |x| scanned(x, u32::wrapping_add),
    },
];
