// An update that cannot be indivisible is refused, in generic code too. rustc sees that only when
// it generates code.
//~~ --emit=link
use anywarp::prelude::*;

pub fn concrete(out: &mut DeviceVec<u128>) {
    let _ = op!(|i: usize| out[i] += 1); //~ [+=] write `out[i] = out[i] + x`
    let _ = op!(|i: usize| out[i] = out[i] + 1);
}

fn generic<T: Number>(out: &mut DeviceVec<(u8, T)>) {
    let _ = op!(|i: usize| out[i].1 *= T::one()); //~ [*=] more than 8 bytes
}

pub fn instances(narrow: &mut DeviceVec<(u8, i64)>, wide: &mut DeviceVec<(u8, i128)>) {
    generic(narrow);
    generic(wide);
}
