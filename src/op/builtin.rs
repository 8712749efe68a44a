//! The built-in operators.
//!
//! One that takes two operands also takes a pair, so `a.iter().zip(b.iter()).map(Difference)`
//! subtracts two vectors. Each means what the same expression means in [`op!`](crate::op!).
//!
//! ```
//! use anywarp::{ops, prelude::*};
//!
//! let device = Device::from_env()?;
//! let flags = device.upload(&[0b001u8, 0b100])?;
//! assert_eq!(flags.iter().reduce(ops::BitOr).wait()?, Some(0b101));
//! # Ok::<(), anywarp::Error>(())
//! ```

use std::ops::{self, Neg};

use super::{
    rust::{self, Scalar},
    stateless::operators,
};
use crate::{
    Item, Number,
    item::{all_ones, zeroed},
    raw::Grouping,
};

operators! {
    /// `a + b`. Integers wrap.
    #[doc(alias = "plus")]
    Sum = "Plus", grouping: Grouping::of_arithmetic::<T>(), neutral: T::negated(T::zero()),
    by_atomics: true,
    fn[Number](a: T, b: T) -> T { T::plus(a, b) }

    /// `a - b`. Integers wrap.
    #[doc(alias = "minus")]
    Difference = "Minus", grouping: Grouping::Pairwise,
    fn[Number](a: T, b: T) -> T { T::minus(a, b) }

    /// `a * b`. Integers wrap.
    #[doc(alias = "multiplies")]
    Product = "Times", grouping: Grouping::of_arithmetic::<T>(), neutral: T::one(),
    fn[Number](a: T, b: T) -> T { T::times(a, b) }

    /// The lesser of two numbers. A NaN wins, and -0.0 is below +0.0.
    #[doc(alias = "minimum")]
    Min = "Min", grouping: Grouping::Free, neutral: farthest(T::max_value()),
    fn[Number](a: T, b: T) -> T { if T::beats::<false>(b, a) { b } else { a } }

    /// The greater of two numbers. A NaN wins, and +0.0 is above -0.0.
    #[doc(alias = "maximum")]
    Max = "Max", grouping: Grouping::Free, neutral: farthest(T::min_value()),
    fn[Number](a: T, b: T) -> T { if T::beats::<true>(b, a) { b } else { a } }

    /// `a & b`, of integers or of `bool`.
    #[doc(alias = "bit_and")]
    #[doc(alias = "logical_and")]
    BitAnd = "BitAnd", grouping: Grouping::Free, neutral: all_ones(),
    fn[Scalar + ops::BitAnd<Output = T>](a: T, b: T) -> T { a & b }

    /// `a | b`, of integers or of `bool`.
    #[doc(alias = "bit_or")]
    #[doc(alias = "logical_or")]
    BitOr = "BitOr", grouping: Grouping::Free, neutral: zeroed(),
    fn[Scalar + ops::BitOr<Output = T>](a: T, b: T) -> T { a | b }

    /// `a ^ b`, of integers or of `bool`.
    #[doc(alias = "bit_xor")]
    BitXor = "BitXor", grouping: Grouping::Free, neutral: zeroed(),
    fn[Scalar + ops::BitXor<Output = T>](a: T, b: T) -> T { a ^ b }

    /// `a == b`.
    #[doc(alias = "equal_to")]
    #[doc(alias = "Equality")]
    Equal = "Equal", grouping: Grouping::Pairwise,
    fn[Scalar + PartialOrd](a: T, b: T) -> bool { a == b }

    /// `a != b`.
    #[doc(alias = "not_equal_to")]
    #[doc(alias = "Inequality")]
    NotEqual = "NotEqual", grouping: Grouping::Pairwise,
    fn[Scalar + PartialOrd](a: T, b: T) -> bool { a != b }

    /// `a < b`.
    Less = "Less", grouping: Grouping::Pairwise,
    fn[Scalar + PartialOrd](a: T, b: T) -> bool { a < b }

    /// `a <= b`.
    #[doc(alias = "less_equal")]
    LessEqual = "LessEqual", grouping: Grouping::Pairwise,
    fn[Scalar + PartialOrd](a: T, b: T) -> bool { a <= b }

    /// `a > b`.
    Greater = "Greater", grouping: Grouping::Pairwise,
    fn[Scalar + PartialOrd](a: T, b: T) -> bool { a > b }

    /// `a >= b`.
    #[doc(alias = "greater_equal")]
    GreaterEqual = "GreaterEqual", grouping: Grouping::Pairwise,
    fn[Scalar + PartialOrd](a: T, b: T) -> bool { a >= b }

    /// The first of two items, or of a pair of any two types.
    #[doc(alias = "project1st")]
    First = "First", grouping: Grouping::InOrder,
    fn[Item](a: T, b: T) -> T { let _ = b; a }

    /// The second of two items, or of a pair of any two types.
    #[doc(alias = "project2nd")]
    Second = "Second", grouping: Grouping::InOrder,
    fn[Item](a: T, b: T) -> T { let _ = a; b }

    /// `-a`. Integers wrap.
    Negate = "Negate", grouping: Grouping::Pairwise,
    fn[Number + Neg<Output = T>](a: T) -> T { T::negated(a) }

    /// `a * a`. Integers wrap.
    Square = "Square", grouping: Grouping::Pairwise,
    fn[Number](a: T) -> T { T::times(a, a) }

    /// `!a`, of an integer or of a `bool`.
    #[doc(alias = "bit_not")]
    #[doc(alias = "logical_not")]
    Not = "Not", grouping: Grouping::Pairwise,
    fn[Scalar + ops::Not<Output = T>](a: T) -> T { !a }

    /// The item itself.
    Identity = "Identity", grouping: Grouping::Pairwise,
    fn[Item](a: T) -> T { a }
}

super::stateless::divisions! {
    /// `a / b`. For integers, a zero divisor and `MIN / -1` are faults.
    #[doc(alias = "divides")]
    Quotient = div;

    /// `a % b`. For integers, a zero divisor and `MIN % -1` are faults.
    #[doc(alias = "modulus")]
    Remainder = rem;
}

/// The least or the greatest finite number, or the infinity beyond it if there is one.
pub(crate) fn farthest<T: Number>(limit: T) -> T {
    if T::IS_INTEGER { limit } else { T::plus(limit, limit) }
}
