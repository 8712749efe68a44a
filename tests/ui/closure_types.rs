// What rustc refuses in a closure, with our notes.
use anywarp::prelude::*;

#[derive(Clone, Copy, PartialEq, Item)]
struct Point { x: f32, y: f32 }

#[derive(Clone, Copy, Item)]
struct Letter { letter: char } //~ [char] `char` cannot be stored in device memory

fn captures(host: Vec<u32>, bytes: &mut DeviceVec<u8>, array: [u32; 2], table: DeviceSlice<u32>) {
    let _ = op!(|i: usize| host[i]); //~ [host] copy host data with `device.upload(..)`
    let _ = op!(|i: usize| bytes[i].fetch_add(1)); //~ use an integer or a float of 32 or 64 bits
    let _ = op!(|i: usize| array[i] = 1); //~ [array] can write to a `DeviceVec` or a `DeviceSliceMut`
    let _ = op!(|i: usize| table[i] = 1); //~ [table] can write to a `DeviceVec` or a `DeviceSliceMut`
    let _ = op!(|i: u32| table[i]); //~ write `as usize`
}

fn operators<T: Item>() {
    let _ = op!(|a: Point, b: Point| a + b); //~ mark the type's `impl` with `#[anywarp::function]`
    let _ = op!(|a: Point, b: Point| a == b); //~ put `#[anywarp::function]` above its `#[derive(PartialEq)]`
    let _ = op!(|a: T, b: T| a * b); //~ bound a type parameter by `anywarp::Number`
    let _ = op!(|a: f32, b: f64| a * b); //~ [*] give both operands one type
    let _ = op!(|a: u32| a.sqrt()); //~ `u32` is not a float
    let _ = op!(|a: f32| a << 1); //~ `f32` is not an integer
    let _ = op!(|a: [f32; 2]| a.into_iter().max()); //~ [max] compare floats with `total_cmp`
    let _ = op!(|a: u32| a.to_string().len()); //~ [to_string] no method named `to_string_on_device`
    let _ = op!(|a: u32| *a); //~ [*] cannot be dereferenced
    let _ = op!(|a: u32| for _ in a {}); //~ [a {] use a range, an array or a slice
    let _ = op!(|a: u8| a as char); //~ [char] `char` cannot be used on a device
}

fn algorithms(x: &DeviceVec<f32>, points: &DeviceVec<Point>, device: &Device) {
    let _ = points.iter().sum(); //~ mark its `impl Add`
    let _ = points.iter().dedup(); //~ [dedup] `Point` is not a key
    let _ = device.upload(&[Some(1u8)]); //~ `Nullable` for an `Option`
    let _ = x.iter().map(|x: f32| x + 1.0); //~ wrap a closure in `op!(..)`
}
