//! Times the `cpu` backend's public API beside plain loops, rayon, rdst and voracious.
//!
//! `cargo bench --manifest-path benches/Cargo.toml`; `taskset` chooses the cores.

mod one_pass;
mod sort;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};

const SIZES: [usize; 3] = [1000, 1 << 20, 1 << 24];

fn cpu() -> anywarp::Device {
    anywarp::Device::open("cpu").expect("the cpu backend is compiled in")
}

/// Random bits, by SplitMix64.
fn random(len: usize) -> impl Iterator<Item = u64> {
    (1..=len as u64).map(|i| {
        let x = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    })
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    targets = one_pass::saxpy, one_pass::sum, one_pass::filter, one_pass::scan, one_pass::floats,
        sort::sort
}
criterion_main!(benches);
