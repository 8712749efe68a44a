// Each error's advice works: this is what the other `closure_` files become when it is followed.
use std::{ops::Add, sync::atomic::{Ordering::AcqRel, fence}};

use anywarp::{Nullable, SharedSlice, prelude::*};

const N: u32 = 1;

#[anywarp::function]
fn repeated(x: u32) -> [u32; 1] { [x] }

fn expressions(counts: &mut DeviceVec<u32>) {
    let _ = op!(repeated);
    let _ = op!(|x: f32| x);
    let _ = op!(|x: u32| *&x + N);
    let _ = op!(|_: u32| b"text"[0] + b'a');
    let _ = op!(|x: u32| assert!(x > 1, "too small"));
    let _ = op!(|x: u32| (0..x).contains(&1));
    let _ = op!(|i: usize| { fence(AcqRel); counts[i].fetch_add(1) });
    let _ = op!(|x: u32| counts[0] = x);
    let _ = op!(|x: u32| { #[cfg(any())] let x = x + 1; x });
    let _ = op!(|x: u8| match x { b'a' => 1, _ => 0 });
    let _ = op!(|p: (u8, u8)| match p { (0, x) if x > 1 => x, (x, _) if x > 1 => x, _ => 0 });
    let _ = op!(|(_, _, z): (u8, u8, u8)| z);
}

#[anywarp::function]
fn factorial(n: u32) -> u32 { (1..=n).product() }

#[anywarp::function]
fn for_evens(n: u32, visit: impl FnMut(u32)) { (0..n).step_by(2).for_each(visit) }

#[derive(Clone, Copy, Item)]
#[repr(u8)]
enum Tagged { One(u8), Two }

#[anywarp::function]
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Item)]
struct Point { x: f32, y: f32 }

#[derive(Clone, Copy, Item)]
struct Letter { letter: u8, case: Nullable<bool> }

#[anywarp::function]
impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self { Self { x: self.x + other.x, y: self.y + other.y } }
}

#[derive(Capture)]
struct Tables<'a> { read: DeviceSlice<'a, u32>, written: SharedSlice<'a, u32> }

fn captures(device: &Device, host: Vec<u32>, factor: &u32, tables: Tables<'_>, bytes: &mut DeviceVec<u8>) {
    let uploaded = device.upload(&host).unwrap();
    let _ = op!(|i: usize| uploaded[i] * *factor);
    let _ = op!(|i: usize| tables.written[i] = tables.read[i]);
    let _ = op!(|i: usize| bytes[i] += 1);
    let _ = op!(|i: usize| { let mut array = [N; 2]; array[i] = 1; array });
}

fn operators<T: Number>(points: &DeviceVec<Point>) {
    let _ = op!(|a: Point, b: Point| (a + b + Point::default(), a == b, a < b));
    let _ = op!(|a: T, b: T| a * b + T::default());
    let _ = op!(|a: f32, b: f64| a as f64 * b);
    let _ = op!(|a: u32| (a as f32).sqrt());
    let _ = op!(|a: [f32; 2]| a.into_iter().max_by(|a, b| a.total_cmp(b)));
    let _ = op!(|n: u32| if n > 1 { (0..n).map(|i| i + 1).sum::<u32>() } else { 0 });
    let _ = (points.iter().sum(), points.iter().dedup());
}
