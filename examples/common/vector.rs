//! A vector of three floats, for the host and for devices. The `glam` feature has a fuller one.

use std::{
    iter::Sum,
    ops::{Add, Mul, Sub},
};

use anywarp::{Item, Random};

#[anywarp::function]
#[derive(Clone, Copy, Debug, Default, PartialEq, Item)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[anywarp::function]
impl Vec3 {
    pub fn splat(value: f32) -> Self {
        Self { x: value, y: value, z: value }
    }

    /// A point in the unit cube.
    pub fn random(random: &mut Random) -> Self {
        Self { x: random.f32(), y: random.f32(), z: random.f32() }
    }

    pub fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        Self { x: f(self.x, other.x), y: f(self.y, other.y), z: f(self.z, other.z) }
    }

    pub fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| a.min(b))
    }

    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| a.max(b))
    }

    pub fn to_array(self) -> [f32; 3] {
        [self.x, self.y, self.z]
    }

    pub fn length_squared(self) -> f32 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

#[anywarp::function]
impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

#[anywarp::function]
impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a - b)
    }
}

#[anywarp::function]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        self.zip(Self::splat(factor), |a, b| a * b)
    }
}

#[anywarp::function]
impl Sum for Vec3 {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), |sum, item| sum + item)
    }
}
