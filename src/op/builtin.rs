//! The built-in operators, whose C++ twins are in `kernels/functional.h`.
#![allow(unsafe_code)] // `Param` promises a layout.

use std::marker::PhantomData;

use super::{Op, RawOp};
use crate::{
    Result,
    item::Number,
    runtime::Call,
    source::{Param, Source},
};

/// The operator `F` on items of type `T`, as a kernel takes it: one unused byte.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Builtin<F, T>(u8, PhantomData<(F, T)>);

macro_rules! builtin {
    (
        $(#[$doc:meta])*
        $Name:ident = $twin:literal, commutative: $commutative:literal,
        fn<T: $Bound:ident>($($arg:ident: $Arg:ty),+) -> $Output:ty $body:block
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $Name;

        impl<T: $Bound> Op<($($Arg,)+)> for $Name {
            type Output = $Output;
            type Raw = Builtin<$Name, T>;

            fn bind(&self, _: &mut Call) -> Result<Self::Raw> {
                Ok(Builtin(0, PhantomData))
            }
        }

        // SAFETY: the twin is an empty struct, which takes one byte.
        unsafe impl<T: $Bound> Param for Builtin<$Name, T> {
            fn declare(source: &mut Source) -> String {
                source.include("functional.h");
                format!("Builtin<{}, {}>", $twin, <$Output>::declare(source))
            }
        }

        impl<T: $Bound> RawOp<($($Arg,)+)> for Builtin<$Name, T> {
            type Output = $Output;
            const COMMUTATIVE: bool = $commutative;

            #[inline]
            unsafe fn call(&self, ($($arg,)+): ($($Arg,)+)) -> $Output $body
        }
    };
}

builtin! {
    /// `a + b`. Integers wrap.
    #[doc(alias = "plus")]
    Sum = "Plus", commutative: true,
    fn<T: Number>(a: T, b: T) -> T { T::plus(a, b) }
}
builtin! {
    /// `a * b`. Integers wrap.
    #[doc(alias = "multiplies")]
    Product = "Times", commutative: true,
    fn<T: Number>(a: T, b: T) -> T { T::times(a, b) }
}
builtin! {
    /// The lesser of two numbers. A NaN wins, and -0.0 is below +0.0.
    #[doc(alias = "minimum")]
    Min = "Min", commutative: true,
    fn<T: Number>(a: T, b: T) -> T { if T::beats::<false>(b, a) { b } else { a } }
}
builtin! {
    /// The greater of two numbers. A NaN wins, and +0.0 is above -0.0.
    #[doc(alias = "maximum")]
    Max = "Max", commutative: true,
    fn<T: Number>(a: T, b: T) -> T { if T::beats::<true>(b, a) { b } else { a } }
}
