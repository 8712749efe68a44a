// A closure borrows device memory as a Rust closure would.
use anywarp::prelude::*;

fn reads_what_it_writes(mut x: DeviceVec<usize>) {
    let _ = x.iter().for_each(op!(|i: usize| x[i] = 0)); //~ cannot borrow `x` as mutable
}

fn writes_what_is_not_mutable(x: DeviceVec<u32>) {
    let _ = op!(|i: usize| x[i] = 0); //~ cannot borrow `x` as mutable
}

fn outlives_its_table(x: DeviceVec<usize>, table: DeviceVec<u32>) {
    let look_up = op!(|i: usize| table[i]);
    drop(table); //~ cannot move out of `table` because it is borrowed
    let _ = x.iter().map(look_up);
}
