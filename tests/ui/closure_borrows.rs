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

// No two references alias, on a device either.
fn aliases(mut x: DeviceVec<u32>) {
    let _ = op!(|mut a: [u32; 2]| { let (b, c) = (&mut a, &a); b[0] = c[1] }); //~ also borrowed as mutable
    let _ = op!(|a: u32| { let r = { let b = a; &b }; *r }); //~ `b` does not live long enough
    let shared = anywarp::SharedSlice::new(&mut x);
    let _ = op!(|i: usize| shared[i] = x[0]); //~ cannot borrow `x` as immutable
}

#[anywarp::function]
fn keeps(items: &'static [u32]) -> u32 { items[0] }

fn outlives_its_call(x: &'static DeviceVec<u32>) {
    let _ = op!(|_: u32| keeps(x)); //~ escapes outside of closure
}
