//! Map, sum, filter and scan. Each group first checks our result against the plain loop's.

use std::hint::black_box;

use anywarp::prelude::*;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, measurement::WallTime};
use rayon::prelude::*;

use crate::{SIZES, cpu, random};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

/// Calls `contest` for each size, with random items on the host and the same on the device.
fn for_each_size<T: Item>(
    criterion: &mut Criterion,
    name: &str,
    item: fn(u64) -> T,
    contest: impl Fn(&mut Group, &[T], &DeviceVec<T>),
) {
    for len in SIZES {
        let items: Vec<T> = random(len).map(item).collect();
        let mut group = criterion.benchmark_group(format!("{name}/{len}"));
        contest(group.sampling_mode(SamplingMode::Flat), &items, &cpu().upload(&items).unwrap());
    }
}

fn time<R>(group: &mut Group, name: &str, mut run: impl FnMut() -> R) {
    group.bench_function(name, |bencher| bencher.iter(&mut run));
}

pub fn saxpy(criterion: &mut Criterion) {
    for_each_size(
        criterion,
        "saxpy",
        |x| (x >> 40) as f32,
        |group, x, device_x| {
            let (a, mut y, mut device_y) = (black_box(0.5f32), x.to_vec(), device_x.clone());
            let ours = |y: &mut DeviceVec<f32>| {
                y.zip_in_place(device_x.iter(), op!(|y: f32, x: f32| a * x + y)).unwrap();
            };
            let plain = |y: &mut [f32]| y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x);
            ours(&mut device_y);
            plain(&mut y);
            assert!(device_y.to_vec().unwrap() == y);
            time(group, "anywarp", || ours(&mut device_y));
            time(group, "loop", || plain(black_box(&mut y)));
            time(group, "rayon", || y.par_iter_mut().zip(x).for_each(|(y, x)| *y += a * x));
        },
    );
}

pub fn sum(criterion: &mut Criterion) {
    for_each_size(
        criterion,
        "sum",
        |x| x as u32,
        |group, x, device_x| {
            let ours = || device_x.iter().sum().wait().unwrap();
            let plain = || black_box(x).iter().copied().fold(0, u32::wrapping_add);
            assert_eq!(ours(), plain());
            time(group, "anywarp", ours);
            time(group, "loop", plain);
            time(group, "rayon", || x.par_iter().copied().reduce(|| 0, u32::wrapping_add));
        },
    );
}

pub fn filter(criterion: &mut Criterion) {
    for_each_size(
        criterion,
        "filter",
        |x| x as u32,
        |group, x, device_x| {
            let ours = || device_x.iter().filter(op!(|x: u32| x & 1 == 1)).collect().unwrap();
            let plain = || black_box(x).iter().copied().filter(|x| x & 1 == 1).collect::<Vec<_>>();
            assert!(ours().to_vec().unwrap() == plain());
            time(group, "anywarp", ours);
            time(group, "loop", plain);
            time(group, "rayon", || {
                x.par_iter().copied().filter(|x| x & 1 == 1).collect::<Vec<_>>()
            });
        },
    );
}

pub fn scan(criterion: &mut Criterion) {
    for_each_size(
        criterion,
        "scan",
        |x| x as u32,
        |group, x, device_x| {
            let (mut y, mut device_y) = (x.to_vec(), device_x.clone());
            let ours =
                |y: &mut DeviceVec<u32>| device_x.iter().inclusive_scan(Sum).write_to(y).unwrap();
            let plain = |y: &mut [u32]| {
                let mut total = 0u32;
                for (y, &x) in y.iter_mut().zip(x) {
                    total = total.wrapping_add(x);
                    *y = total;
                }
            };
            ours(&mut device_y);
            plain(&mut y);
            assert!(device_y.to_vec().unwrap() == y);
            time(group, "anywarp", || ours(&mut device_y));
            time(group, "loop", || plain(black_box(&mut y)));
            time(group, "threaded copy", || {
                const CHUNK: usize = 1 << 16;
                y.par_chunks_mut(CHUNK)
                    .zip(x.par_chunks(CHUNK))
                    .for_each(|(y, x)| y.copy_from_slice(x));
            });
        },
    );
}

/// Float sums and scans, whose grouping is fixed, beside the same on `u32`. The floor is 1.5 times
/// as long from 2^24 items up, and 3 times at 2^16.
pub fn floats(criterion: &mut Criterion) {
    fn time_type<T: Number>(group: &mut Group, name: &str, items: Vec<T>) {
        let (x, limit) = (cpu().upload(&items).unwrap(), items[0]);
        let mut y = x.clone();
        let below = op!(|x: T| x <= limit);
        time(group, &format!("sum {name}"), || x.iter().sum().wait().unwrap());
        time(group, &format!("filtered sum {name}"), || {
            x.iter().filter(&below).sum().wait().unwrap()
        });
        time(group, &format!("scan {name}"), || {
            x.iter().inclusive_scan(Sum).write_to(&mut y).unwrap()
        });
    }
    for len in [1 << 16, 1 << 24] {
        let mut group = criterion.benchmark_group(format!("floats/{len}"));
        group.sampling_mode(SamplingMode::Flat);
        let numbers = || random(len).map(|x| (x >> 40) as u32);
        time_type(&mut group, "u32", numbers().collect());
        time_type(&mut group, "f32", numbers().map(|x| x as f32).collect());
        time_type(&mut group, "f64", numbers().map(f64::from).collect());
    }
}
