//! Sorts of evenly spread keys. The input is restored outside the timed region.

use std::time::Instant;

use anywarp::prelude::*;
use criterion::{Bencher, Criterion, SamplingMode};
use rayon::slice::ParallelSliceMut;

use crate::{SIZES, cpu, random};

type Peer<K> = (&'static str, fn(&mut [K]));

pub fn sort(criterion: &mut Criterion) {
    contest(criterion, "sort_u32", |x| x as u32);
    contest(criterion, "sort_u64", |x| x);
}

fn contest<K>(criterion: &mut Criterion, name: &str, key: fn(u64) -> K)
where
    K: anywarp::SortKey + Ord + rdst::RadixKey + voracious_radix_sort::Radixable<K, Key = K>,
    K: voracious_radix_sort::RadixKey,
{
    let peers: [Peer<K>; 4] = [
        ("std", |keys| keys.sort_unstable()),
        ("rayon", |keys| keys.par_sort_unstable()),
        ("rdst", |keys| rdst::RadixSort::radix_sort_unstable(keys)),
        ("voracious", |keys| {
            voracious_radix_sort::RadixSort::voracious_mt_sort(keys, rayon::current_num_threads());
        }),
    ];
    for len in SIZES {
        let input: Vec<K> = random(len).map(key).collect();
        let (mut keys, mut device_keys) = (input.clone(), cpu().upload(&input).unwrap());
        device_keys.sort().unwrap();
        rdst::RadixSort::radix_sort_unstable(&mut keys);
        assert!(device_keys.to_vec().unwrap() == keys);

        let mut group = criterion.benchmark_group(format!("{name}/{len}"));
        group.sampling_mode(SamplingMode::Flat).bench_function("anywarp", |bencher| {
            let restore = |keys: &mut DeviceVec<K>| keys.copy_from_host(&input).unwrap();
            time(bencher, &mut device_keys, restore, |keys| keys.sort().unwrap());
        });
        for (peer, sort) in peers {
            group.bench_function(peer, |bencher| {
                time(bencher, &mut keys[..], |keys| keys.copy_from_slice(&input), sort);
            });
        }
    }
}

fn time<D: ?Sized>(
    bencher: &mut Bencher,
    keys: &mut D,
    restore: impl Fn(&mut D),
    sort: impl Fn(&mut D),
) {
    let mut once = || {
        restore(keys);
        let start = Instant::now();
        sort(keys);
        start.elapsed()
    };
    bencher.iter_custom(|runs| (0..runs).map(|_| once()).sum());
}
