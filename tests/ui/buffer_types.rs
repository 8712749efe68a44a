// Only exclusive memory of the right item is an output.
use anywarp::prelude::*;

fn writes_to_a_shared_view(x: DeviceVec<u32>) {
    let _ = x.iter().rev().write_to(x.as_slice()); //~ cannot be written to
}

fn copies_an_exclusive_view(view: DeviceSliceMut<'_, u32>) {
    let _ = view.clone(); //~ no method named `clone`
}

fn widens_in_place(mut flags: DeviceVec<u8>) {
    let _ = flags.inclusive_scan_in_place(op!(|a: u8, b: u8| a as u64 + b as u64)); //~ found `u64`
}
