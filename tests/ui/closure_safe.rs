// The macros ask for no `unsafe`, and leave no warning.
#![forbid(unsafe_code, unused_must_use, unused_imports, unreachable_patterns, non_local_definitions)]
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

fn names(x: &DeviceVec<u32>, out: &mut DeviceVec<Pair<u8>>) -> anywarp::Result<()> {
    #[anywarp::function]
    #[expect(unused_variables)]
    fn local(x: u32, unused: u32) -> Option<(u32, u32)> {
        #[cfg(any())]
        return None;
        Some((x, u32::default()))
    }

    x.iter().for_each(op!(|x| match local(x, 0) {
        Some((first, mut second)) if matches!(first, 1..) => {
            #[allow(unused_variables)]
            let unused = 1;
            second += 1;
            out[second as usize].1 += 1;
        }
        _other => {}
    }))
}
