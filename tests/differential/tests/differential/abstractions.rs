//! The types and functions that the generated cases use.

use std::ops::{Add, Mul, SubAssign};

use anywarp::{Item, Number};

#[derive(Clone, Copy, Item)]
pub struct Pair<T> {
    pub first: T,
    pub second: T,
}

#[anywarp::function]
impl<T: Number> Pair<T> {
    pub fn new(first: T, second: T) -> Self {
        Self { first, second }
    }

    pub fn swapped(&self) -> Self {
        Self::new(self.second, self.first)
    }

    pub fn half(&mut self, is_first: bool) -> &mut T {
        if is_first { &mut self.first } else { &mut self.second }
    }
}

#[anywarp::function]
impl<T: Number> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.first + other.first, self.second + other.second)
    }
}

#[anywarp::function]
impl<T: Number> Mul<T> for Pair<T> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self { first: self.first * factor, ..self }
    }
}

#[anywarp::function]
impl<T: Number> SubAssign for Pair<T> {
    fn sub_assign(&mut self, other: Self) {
        self.first -= other.first;
    }
}

#[anywarp::function]
#[derive(Clone, Copy, PartialEq, PartialOrd, Item)]
#[repr(u16)]
pub enum Step<T> {
    Keep,
    Add(T),
    Line { is_on: bool, slope: T, offset: T },
}

#[anywarp::function]
impl<T: Number> Step<T> {
    pub fn pick(choice: u32, slope: T, offset: T) -> Self {
        match choice % 4 {
            0 => Self::Keep,
            1 => Self::Add(offset),
            other => Self::Line { offset, slope, is_on: other == 2 },
        }
    }

    pub fn double(&mut self) {
        if let Self::Add(offset) | Self::Line { offset, .. } = self {
            *offset += *offset;
        }
    }

    pub fn apply(self, x: T) -> T {
        match self {
            Self::Add(offset) => x + offset,
            Self::Line { is_on: true, slope, offset } => x * slope + offset,
            _ => x,
        }
    }
}

#[anywarp::function]
pub fn running<T: Number>(items: &mut [T]) {
    let mut total = T::zero();
    for item in items {
        total += *item;
        *item = total;
    }
}

#[anywarp::function]
pub fn twice<T: Number>(mut f: impl FnMut(T) -> T, x: T) -> T {
    let once = f(x);
    f(once)
}

#[anywarp::function]
pub fn gap<T: Number>(start: Option<T>, items: &[T]) -> Option<T> {
    Some(*items.last()? - start?)
}
