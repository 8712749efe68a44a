//! Methods, operators and traits of the user's.

use std::{
    cmp::{Ordering, Reverse},
    iter::Sum,
    marker::PhantomData,
    ops::{Add, AddAssign, Mul, Neg},
};

use anywarp::{
    half::f16,
    num_traits::{Float, NumCast},
    prelude::*,
};

use crate::support::*;

#[anywarp::function]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Item)]
struct V<T> {
    x: T,
    y: T,
}

#[anywarp::function]
impl<T: Number> V<T> {
    const fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    fn zero() -> Self {
        Self::new(T::zero(), T::zero())
    }

    fn dot(&self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }

    /// It has a number's name.
    fn max(mut self, least: T) -> Self {
        if self.x < least {
            self.x = least;
        }
        self
    }

    fn larger(&mut self) -> &mut T {
        if self.x > self.y { &mut self.x } else { &mut self.y }
    }
}

impl V<f32> {
    #[anywarp::function]
    fn length(self) -> f32 {
        self.dot(self).sqrt()
    }
}

#[anywarp::function]
impl<T: Number> Add for V<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[anywarp::function]
impl<T: Number> AddAssign for V<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[anywarp::function]
impl Mul<V<f32>> for f32 {
    type Output = V<f32>;

    fn mul(self, v: V<f32>) -> Self::Output {
        V::new(self * v.x, self * v.y)
    }
}

#[anywarp::function]
impl std::ops::Mul for &V<f32> {
    type Output = f32;

    fn mul(self, other: Self) -> f32 {
        self.dot(*other)
    }
}

#[anywarp::function]
impl Neg for V<f32> {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

#[anywarp::function]
impl From<(f32, f32)> for V<f32> {
    fn from((x, y): (f32, f32)) -> Self {
        Self { x, y }
    }
}

#[anywarp::function]
impl Sum for V<f32> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(V::zero(), |sum, v| sum + v)
    }
}

#[anywarp::function]
fn tripled<T: Copy + Add<Output = T>>(x: T) -> T {
    x + x + x
}

#[test]
fn methods_and_operators_are_the_users() {
    let wind = V::new(0.5f32, -2.0);
    assert_like_rust!([V::new(3.0f32, 4.0), V::new(0.5, -2.0), V::new(f32::MAX, 0.0)], |p: V<
        f32,
    >| {
        let mut points = [p, V::default(), (1.0, p.y).into()];
        points[1] += -(2.0 * wind) + V::from((p.x, 1.0)).max(1.0);
        *points[2].larger() -= 10.0;
        let total: V<f32> = points.iter().copied().sum();
        let tests = [p == wind, p != wind, p < wind, points[1] >= p, Some(p) == Some(wind)];
        (
            points,
            total,
            [p.length(), &p * &wind, tripled(p.y)],
            tripled(p),
            tests,
            [p, wind].map(V::length),
        )
    });
}

#[test]
fn arrays_tuples_and_what_adds_are_summed() {
    each_device(|device| {
        for len in [0, 1, many(device)] {
            let items = random(len, |bits| {
                (V::new(bits as u32 % 99, 1), [bits as u8, 3], (bits % 8) as f32)
            });
            let expected = items.iter().fold((V::zero(), [0u8; 2], 0.0), |(v, [a, b], f), item| {
                (v + item.0, [a.wrapping_add(item.1[0]), b.wrapping_add(item.1[1])], f + item.2)
            });
            assert_eq!(device.upload(&items)?.iter().sum().wait()?, expected);
        }
        Ok(())
    });
}

#[anywarp::function]
trait Metric {
    const SCALE: f32;

    fn cost(difference: f32) -> f32;

    fn distance(a: &[f32], b: &[f32]) -> f32 {
        Self::SCALE * a.iter().zip(b).map(|(a, b)| Self::cost(a - b)).sum::<f32>()
    }
}

struct Squared;
struct Absolute;

#[anywarp::function]
impl Metric for Squared {
    const SCALE: f32 = 1.0;

    fn cost(difference: f32) -> f32 {
        difference * difference
    }
}

#[anywarp::function]
impl Metric for Absolute {
    const SCALE: f32 = 0.5;

    fn cost(difference: f32) -> f32 {
        difference.abs()
    }
}

#[derive(Item)]
struct Measured<M> {
    by: PhantomData<M>,
    value: f32,
    count: u8,
}

impl<M> Clone for Measured<M> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<M> Copy for Measured<M> {}

#[anywarp::function]
fn measure<M: Metric>(a: &[f32]) -> Measured<M> {
    Measured {
        by: PhantomData,
        value: M::distance(a, &[1.0, 2.0]) + <M as Metric>::cost(-3.0),
        count: 2,
    }
}

#[anywarp::function]
trait Area {
    fn area(&self) -> f32;

    fn is_large(&self) -> bool {
        self.area() > 2.0
    }
}

#[anywarp::function]
impl Area for V<f32> {
    fn area(&self) -> f32 {
        self.x * self.y
    }
}

#[anywarp::function]
impl Area for f32 {
    fn area(&self) -> f32 {
        self * self
    }
}

#[anywarp::function]
fn both_large(a: &impl Area, b: impl Area) -> bool {
    a.is_large() && Area::is_large(&b)
}

#[anywarp::function]
fn halfway<T: Number + Float>(a: T) -> T {
    a * T::from(0.5).unwrap() + T::from(3u8).unwrap()
}

#[anywarp::function]
fn fitting<T: Number>(x: f32) -> Option<T> {
    NumCast::from(T::from(x)?)
}

#[test]
fn traits_are_the_users() {
    assert!((&2.0f32 as &dyn Area).is_large());
    assert_like_rust!([0.5f32, 3.0, -0.9, -1.0, 255.9, 256.0, -128.5, 1e30], |x: f32| {
        let (squared, absolute) = (measure::<Squared>(&[x, 0.0]), measure::<Absolute>(&[x]));
        let Measured { by: _marker, count, .. } = squared;
        let fits = (
            fitting::<u8>(x).unwrap_or(7),
            fitting::<i8>(x).unwrap_or(7),
            fitting::<u64>(x).unwrap_or(7),
        );
        (
            squared.value,
            absolute.value,
            count,
            both_large(&V::new(x, 1.0), x),
            halfway(x),
            halfway(f16::from_f32(x)),
            fits,
        )
    });
}

/// Ordered by its second field alone.
#[derive(Clone, Copy, Debug, Item)]
struct Entry(u8, u32);

#[anywarp::function]
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1
    }
}

impl Eq for Entry {}

#[anywarp::function]
impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[anywarp::function]
impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        self.1.cmp(&other.1)
    }
}

#[test]
fn a_written_comparison_is_the_one_that_runs() {
    assert_like_rust!([Entry(9, 1), Entry(0, 5), Entry(1, 7)], |a: Entry| {
        let b = Entry(3, 5);
        (
            a == b,
            a != b,
            a < b,
            a >= b,
            [b, a].into_iter().max().unwrap().0,
            a.cmp(&b).then_with(|| a.0.cmp(&b.0)) as i8,
        )
    });
}

#[anywarp::function]
fn merged(a: u32, b: u32) -> u32 {
    a | b
}

fn after(f: impl Op<(u32,), Output = u32>, step: u32) -> impl Op<(u32,), Output = u32> {
    op!(move |x: u32| (f)(x) + (f)(x + step))
}

#[test]
fn functions_are_operators_and_operators_call_each_other() {
    each_device(|device| {
        let (x, table) = (device.upload(&[1u32, 2, 0])?, device.upload(&[10u32, 20, 30, 40])?);
        assert_eq!(x.iter().map(op!(tripled)).reduce(op!(merged)).wait()?, Some(7));
        assert_eq!(x.iter().map(op!(u32::count_zeros)).sum().wait()?, 94);
        let (look_up, larger) = (op!(|i: u32| table[i as usize]), Max);
        let outer = op!(|i: u32| (larger)((look_up)(i), 15));
        assert_eq!(x.iter().map(after(outer, 1)).collect()?.to_vec()?, [50, 70, 35]);
        assert_fails(
            x.iter().map(after(outer, 2)).sum().wait(),
            anywarp::ErrorKind::Fault,
            "out of range",
        );
        Ok(())
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Item, SortKey)]
struct Rank {
    group: u8,
    score: Reverse<f32>,
}

#[test]
fn reversed_keys_sort_and_struct_keys_group() {
    fn check<K: SortKey + PartialOrd + std::fmt::Debug>(
        device: &Device,
        mut keys: Vec<K>,
    ) -> anywarp::Result<()> {
        let mut sorted = device.upload(&keys)?;
        sorted.sort()?;
        keys.sort_by(|a, b| a.partial_cmp(b).unwrap());
        assert_same(&sorted.to_vec()?, &keys);
        Ok(())
    }
    each_device(|device| {
        check(device, random(500, |bits| Reverse(bits as i16)))?;
        check(
            device,
            random(500, |bits| (bits % 2 == 0, Reverse((bits as i8 as f32, Reverse(bits as u8))))),
        )?;
        check(
            device,
            random(500, |bits| {
                (
                    Reverse(bits as i128 % 5 - 2),
                    bits % 3,
                    Reverse((bits as i16 as f64, bits % 4 == 0)),
                )
            }),
        )?;
        let keys = [(1, 2.0), (1, 2.0), (1, 3.0), (2, 3.0)]
            .map(|(group, score)| Rank { group, score: Reverse(score) });
        let (keys, counts) =
            device.range(0u32..4).by_key(device.upload(&keys)?.iter()).sum().collect()?;
        assert_eq!((keys.len(), counts.to_vec()?), (3, vec![1, 2, 3]));
        Ok(())
    });
}
