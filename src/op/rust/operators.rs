//! The device forms of the traits of `std::ops`, and those of numbers.

use std::ops;

use anywarp_macros::{builtins, device_only};
use half::{bf16, f16};

use super::{
    integer::{self, Integer},
    number::{self, Scalar},
};
use crate::{Number, item::Arithmetic};

macro_rules! declare {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident $symbol:literal),+) => {
        $(
            #[doc = concat!("`", $symbol, "` in device code.")]
            #[diagnostic::on_unimplemented(
                message = "a device has no such operator for `{Self}` and `{Rhs}`",
                note = "give both operands one type, mark the type's `impl` with `#[anywarp::function]`, \
                        or bound a type parameter by `anywarp::Number`"
            )]
            #[device_only]
            pub trait $Trait<Rhs = Self>: Sized {
                type Output;
                fn $method(self, other: Rhs) -> Self::Output;
            }

            #[doc = concat!("`", $symbol, "=` in device code.")]
            #[diagnostic::on_unimplemented(
                message = "a device has no such assignment of `{Rhs}` to `{Self}`",
                note = "give both operands one type, mark the type's `impl` with `#[anywarp::function]`, \
                        or bound a type parameter by `anywarp::Number`"
            )]
            #[device_only]
            pub trait $Assign<Rhs = Self> {
                fn $assign(&mut self, other: Rhs);
            }
        )+

        pub(super) mod methods {
            pub use super::{$($Trait as _, $Assign as _,)+ Neg as _, Not as _};
        }
    };
}
declare!(
    Add add AddAssign add_assign "+", Sub sub SubAssign sub_assign "-", Mul mul MulAssign mul_assign "*",
    Div div DivAssign div_assign "/", Rem rem RemAssign rem_assign "%",
    BitAnd bitand BitAndAssign bitand_assign "&", BitOr bitor BitOrAssign bitor_assign "|",
    BitXor bitxor BitXorAssign bitxor_assign "^", Shl shl ShlAssign shl_assign "<<", Shr shr ShrAssign shr_assign ">>"
);

/// `-x` in device code.
#[diagnostic::on_unimplemented(
    message = "a device cannot negate `{Self}`",
    note = "use a signed number, or mark the type's `impl`"
)]
#[device_only]
pub trait Neg: Sized {
    type Output;
    fn neg(self) -> Self::Output;
}

/// `!x` in device code.
#[diagnostic::on_unimplemented(
    message = "a device has no `!` for `{Self}`",
    note = "use an integer or a `bool`, or mark the type's `impl`"
)]
#[device_only]
pub trait Not: Sized {
    type Output;
    fn not(self) -> Self::Output;
}

builtins! {
    #[diagnostic::do_not_recommend]
    impl<T: Number + ops::Neg<Output = T>> Neg for T {
        type Output = T;
        #[unpeeled] fn neg(self) -> T { T::negated(self) }
    }

    #[diagnostic::do_not_recommend]
    impl<T: Scalar + ops::Not<Output = T>> Not for T {
        type Output = T;
        #[unpeeled] #[cpp("bit_not")] fn not(self) -> T { !self }
    }
}

/// An operator on two numbers. Only a named type has it for references too, as in Rust, where that
/// lets generic code infer an operand's type.
macro_rules! operator {
    ($Trait:ident $method:ident $Assign:ident $assign:ident, $cpp:literal, $host:expr, $kind:ident,
     [$($generics:tt)+] $($Named:ty)+) => {
        operator!(@one [$($generics)+] $Trait $method T, T, T, $cpp, $host, $kind, #[unpeeled]);
        operator!(@assign [$($generics)+] $Assign $assign T, T, $cpp, $host, $kind);
        $(
            operator!(@one [] $Trait $method &$Named, $Named, $Named, $cpp, |a: &$Named, b: $Named| $host(*a, b), $kind,);
            operator!(@one [] $Trait $method $Named, &$Named, $Named, $cpp, |a: $Named, b: &$Named| $host(a, *b), $kind,);
            operator!(@one [] $Trait $method &$Named, &$Named, $Named, $cpp, |a: &$Named, b: &$Named| $host(*a, *b), $kind,);
            operator!(@assign [] $Assign $assign $Named, &$Named, $cpp, |a: $Named, b: &$Named| $host(a, *b), $kind);
        )+
    };
    (@one [$($generics:tt)*] $Trait:ident $method:ident $A:ty, $B:ty, $T:ty, $cpp:literal, $host:expr, plain, $(#[$more:meta])?) => {
        builtins! {
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> $Trait<$B> for $A {
                type Output = $T;
                #[cpp($cpp)] $(#[$more])? fn $method(self, other: $B) -> $T { ($host)(self, other) }
            }
        }
    };
    (@one [$($generics:tt)*] $Trait:ident $method:ident $A:ty, $B:ty, $T:ty, $cpp:literal, $host:expr, dividing, $(#[$more:meta])?) => {
        builtins! {
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> $Trait<$B> for $A {
                type Output = $T;
                #[divides(is_integer::<$T>())] $(#[$more])?
                #[by_capture(has_reciprocal::<$T>().then_some(concat!($cpp, "_by_uniform")))]
                fn $method(self, other: $B) -> Checked<$T> { ($host)(self, other) }
            }
        }
    };
    (@assign [$($generics:tt)*] $Assign:ident $assign:ident $T:ty, $B:ty, $cpp:literal, $host:expr, plain) => {
        builtins! {
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> $Assign<$B> for $T {
                #[cpp(concat!($cpp, "_into"))] fn $assign(&mut self, other: $B) { *self = ($host)(*self, other) }
            }
        }
    };
    (@assign [$($generics:tt)*] $Assign:ident $assign:ident $T:ty, $B:ty, $cpp:literal, $host:expr, dividing) => {
        builtins! {
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> $Assign<$B> for $T {
                #[cpp(concat!($cpp, "_into"))] #[divides(is_integer::<$T>())]
                fn $assign(&mut self, other: $B) -> Checked<()> { ($host)(*self, other).map(|new| *self = new) }
            }
        }
    };
}

pub(super) fn is_integer<T: Number>() -> bool {
    T::IS_INTEGER
}

fn has_reciprocal<T: Number>() -> bool {
    T::IS_INTEGER && !T::IS_SIGNED && matches!(size_of::<T>(), 4 | 8)
}

macro_rules! operators {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident, $cpp:literal, $host:expr, $kind:ident, $generics:tt $types:ident;)+) => {
        $(operators!(@ $types $Trait $method $Assign $assign, $cpp, $host, $kind, $generics);)+
    };
    (@ numbers $($entry:tt)+) => { operator!($($entry)+ u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 bf16 f32 f64); };
    (@ bits $($entry:tt)+) => { operator!($($entry)+ u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize bool); };
}

operators! {
    Add add AddAssign add_assign, "add", Arithmetic::plus, plain, [T: Number] numbers;
    Sub sub SubAssign sub_assign, "sub", Arithmetic::minus, plain, [T: Number] numbers;
    Mul mul MulAssign mul_assign, "mul", Arithmetic::times, plain, [T: Number] numbers;
    Div div DivAssign div_assign, "div", number::div, dividing, [T: Number] numbers;
    Rem rem RemAssign rem_assign, "rem", number::rem, dividing, [T: Number] numbers;
    BitAnd bitand BitAndAssign bitand_assign, "bit_and", ops::BitAnd::bitand, plain, [T: Scalar + ops::BitAnd<Output = T>] bits;
    BitOr bitor BitOrAssign bitor_assign, "bit_or", ops::BitOr::bitor, plain, [T: Scalar + ops::BitOr<Output = T>] bits;
    BitXor bitxor BitXorAssign bitxor_assign, "bit_xor", ops::BitXor::bitxor, plain, [T: Scalar + ops::BitXor<Output = T>] bits;
}

/// A shift's amount is any integer.
macro_rules! shifts {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident $cpp:literal),+) => {$(
        operator!(@one [T: Integer, A: Integer] $Trait $method T, A, T, $cpp, integer::$method, plain, #[unpeeled]);
        operator!(@assign [T: Integer, A: Integer] $Assign $assign T, A, $cpp, integer::$method, plain);
        shifts!(@ $Trait $method $cpp u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
    )+};
    (@ $Trait:ident $method:ident $cpp:literal $($T:ty)+) => {
        $(operator!(@one [A: Integer] $Trait $method &$T, A, $T, $cpp, |a: &$T, b| integer::$method(*a, b), plain,);)+
    };
}
shifts!(Shl shl ShlAssign shl_assign "shl", Shr shr ShrAssign shr_assign "shr");

macro_rules! negated_references {
    ($($T:ty)+) => {$(
        builtins! {
            #[diagnostic::do_not_recommend]
            impl Neg for &$T {
                type Output = $T;
                fn neg(self) -> $T { Arithmetic::negated(*self) }
            }
        }
    )+};
}
negated_references!(i8 i16 i32 i64 i128 isize f16 bf16 f32 f64);

builtins! {
    impl Not for &bool {
        type Output = bool;
        #[cpp("bit_not")] fn not(self) -> bool { !*self }
    }
}
