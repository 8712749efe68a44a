// A view cannot outlive what it borrows, on the device or on the host.
use anywarp::{PinnedVec, Result, prelude::*};

fn returns_a_view(x: DeviceVec<u32>) -> DeviceSlice<'static, u32> {
    x.slice(1..) //~ cannot return value referencing function parameter `x`
}

fn iterates_after_a_drop(x: DeviceVec<u32>) {
    let doubled = x.iter().map(op!(|x: u32| 2 * x));
    drop(x); //~ cannot move out of `x` because it is borrowed
    let _ = doubled.sum();
}

fn resizes_under_a_view(mut x: DeviceVec<u32>) {
    let view = x.as_slice();
    let _ = x.resize(1000, 0); //~ cannot borrow `x` as mutable
    let _ = view.to_vec();
}

fn frees_a_borrowed_host_slice(cpu: Device, host: Vec<u32>) -> Result<u32> {
    let x = cpu.borrow_slice(&host)?;
    drop(host); //~ cannot move out of `host` because it is borrowed
    x.iter().sum().wait()
}

fn reads_a_host_slice_that_is_lent(cpu: Device, mut host: Vec<u32>) -> Result<()> {
    let mut x = cpu.borrow_slice_mut(&mut host)?;
    let _first = host[0]; //~ cannot borrow `host` as immutable
    x.sort()
}

fn downloads_under_a_look(x: DeviceVec<u32>, mut pinned: PinnedVec<u32>) -> Result<u32> {
    let items = pinned.as_slice()?;
    x.copy_to_pinned(&mut pinned)?; //~ cannot borrow `pinned` as mutable
    Ok(items[0])
}

fn a_result_may_outlive_its_input(device: Device, host: Vec<u32>) -> Result<Pending<u32>> {
    Ok(device.upload(&host)?.iter().sum())
}
