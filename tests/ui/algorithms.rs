// Misuse of the algorithms that the types rule out.
use anywarp::prelude::*;

fn signed_bits(keys: &mut DeviceVec<i32>) {
    let _ = keys.by_bits(0..2); //~ [by_bits] unsigned
}

fn zip_after_filter(x: &DeviceVec<u32>) {
    let _ = x.iter().zip(x.iter().filter(op!(|x: u32| x > 0))); //~ Filtered
}
