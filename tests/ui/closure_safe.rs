// The macros ask for no `unsafe`, and leave no warning.
#![forbid(unsafe_code)]
use anywarp::prelude::*;

#[derive(Clone, Copy, Item)]
struct Pair<T>(T, T);

#[anywarp::function]
fn larger<T: Number>(Pair(a, b): Pair<T>) -> T {
    if a < b { return b } else { return a }
}

fn all(x: &DeviceVec<u32>, out: &mut DeviceVec<u32>) -> anywarp::Result<()> {
    x.iter().for_each(op!(|x| loop {
        out[(x % 2) as usize] = larger(Pair(x, (x + 1) * 2));
        return;
    }))
}
