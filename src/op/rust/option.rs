//! The methods of `Option`, and of the `Result` that a binary search gives.

use anywarp_macros::{builtins, extension};

use super::Default;
use crate::{Item, Value};

builtins! {
    #[unpeeled] #[typed(<(A, B)>::cpp_type)]
    fn both<A: Value, B: Value>(a: Option<A>, b: Option<B>) -> Option<(A, B)> { a.zip(b) }
}

#[extension]
impl<T: Value> OptionMethods<T> for Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        !self.is_some()
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, |value| test(value))
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, |value| test(value))
    }

    fn unwrap(self) -> T {
        self.expect("called `unwrap` on `None`")
    }

    fn unwrap_or(self, otherwise: T) -> T {
        if let Some(value) = self { value } else { otherwise }
    }

    fn unwrap_or_else(self, otherwise: impl FnOnce() -> T) -> T {
        if let Some(value) = self { value } else { otherwise() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Some(value) = self { value } else { T::default() }
    }

    fn map<U>(self, f: impl FnOnce(T) -> U) -> Option<U> {
        Some(f(self?))
    }

    fn map_or<U>(self, otherwise: U, f: impl FnOnce(T) -> U) -> U {
        if let Some(value) = self { f(value) } else { otherwise }
    }

    fn map_or_else<U>(self, otherwise: impl FnOnce() -> U, f: impl FnOnce(T) -> U) -> U {
        if let Some(value) = self { f(value) } else { otherwise() }
    }

    fn and<U>(self, next: Option<U>) -> Option<U> {
        self?;
        next
    }

    fn and_then<U>(self, next: impl FnOnce(T) -> Option<U>) -> Option<U> {
        next(self?)
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn or_else(self, other: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.is_some() { self } else { other() }
    }

    fn filter(self, keep: impl FnOnce(&T) -> bool) -> Option<T> {
        let value = self?;
        keep(&value).then_some(value)
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        self::both(self, other)
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn take(&mut self) -> Option<T>
    where
        T: Copy,
    {
        std::mem::replace(self, None)
    }
}

#[extension]
impl<T: Value + Copy> OfReference<T> for Option<&T> {
    fn copied(self) -> Option<T> {
        Some(*self?)
    }

    fn cloned(self) -> Option<T> {
        self.copied()
    }
}

/// `get` of a captured vector gives the item itself.
#[extension]
impl<T: Item> OfItem<T> for Option<T> {
    fn copied(self) -> Option<T> {
        self
    }
}

#[extension]
impl BoolMethods for bool {
    fn then<T>(self, f: impl FnOnce() -> T) -> Option<T> {
        if self { Some(f()) } else { None }
    }
}

#[extension]
impl<T: Item, E: Item> ResultMethods<T, E> for Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        !self.is_ok()
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn unwrap(self) -> T {
        self.ok().expect("called `unwrap` on an `Err`")
    }

    fn unwrap_or(self, otherwise: T) -> T {
        self.ok().unwrap_or(otherwise)
    }

    fn unwrap_or_else(self, otherwise: impl FnOnce(E) -> T) -> T {
        match self {
            Ok(value) => value,
            Err(error) => otherwise(error),
        }
    }
}
