// No call can write memory that it also reads or writes by another way.
use anywarp::prelude::*;

fn scans_over_its_keys(mut keys: DeviceVec<u32>, values: DeviceVec<u32>) {
    let sums = values.iter().by_key(keys.iter()).inclusive_scan(Sum);
    let _ = sums.write_to(&mut keys); //~ cannot borrow `keys` as mutable
}

fn scans_over_its_input_shifted(mut x: DeviceVec<u32>) {
    let _ = x.slice(1..).iter().inclusive_scan(Sum).write_to(x.slice_mut(..)); //~ cannot borrow `x` as mutable
}

fn argsorts_over_its_keys(mut keys: DeviceVec<u32>) {
    let _ = keys.iter().argsort().write_to(&mut keys); //~ cannot borrow `keys` as mutable
}

fn sorts_keys_as_their_own_values(mut keys: DeviceVec<u32>) {
    let _ = keys.sort_pairs(&mut keys); //~ cannot borrow `keys` as mutable more than once
}

fn sorts_by_what_it_moves(mut x: DeviceVec<usize>) {
    let _ = x.sort_by(op!(|a: usize, b: usize| x[a] < x[b])); //~ cannot borrow `x` as mutable
}

fn scatters_over_its_indices(mut at: DeviceVec<u32>, x: DeviceVec<u32>) {
    let _ = x.iter().write_to(at.scatter(at.iter())); //~ cannot borrow `at` as mutable
}

fn writes_both_parts_to_one_place(x: DeviceVec<u32>, mut out: DeviceVec<u32>) {
    let parts = x.iter().partition(op!(|x: u32| x > 0));
    let _ = parts.write_to(out.slice_mut(..5), out.slice_mut(4..)); //~ cannot borrow `out` as mutable more than once
}

fn writes_what_is_leased(mut x: DeviceVec<u32>, stream: Stream) {
    let _lease = x.as_slice().lease(&stream);
    let _ = x.fill(0); //~ cannot borrow `x` as mutable
}

fn may_write_the_other_half(mut x: DeviceVec<u32>) {
    let (front, back) = x.split_at_mut(4);
    let _ = front.iter().write_to(back);
}
