// What rustc sees only when it generates code, such as an update that cannot be indivisible.
//~~ --emit=link
use anywarp::prelude::*;

fn run<T: anywarp::Returned>(device: &Device, op: impl Op<(usize,), Output = T>) {
    let _ = device.range(0..1).filter(op!(|i: usize| { (op)(i); true })).count();
}

pub fn concrete(device: &Device, out: &mut DeviceVec<u128>) {
    run(device, op!(|i: usize| out[i] += 1)); //~ write `out[i] = out[i] + x`
    run(device, op!(|i: usize| out[i] = out[i] + 1));
}

fn generic<T: Number>(device: &Device, out: &mut DeviceVec<(u8, T)>) {
    run(device, op!(|i: usize| out[i].1 *= T::one())); //~ more than 8 bytes
}

pub fn instances(device: &Device, narrow: &mut DeviceVec<(u8, i64)>, wide: &mut DeviceVec<(u8, i128)>) {
    generic(device, narrow);
    generic(device, wide);
}

pub fn others(device: &Device, flags: [bool; 2]) {
    run(device, op!(|n: usize| if n > 1 { (0..n).rev() } else { (n..2).rev() }.count())); //~ consume it where it is made
    run(device, op!(|n: usize| matches!(&flags[n..], [true, ..]))); //~ index it
}
