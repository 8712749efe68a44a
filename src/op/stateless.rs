//! How the built-in operators are bound. Their C++ twins are in `kernels/functional.h`.
#![allow(unsafe_code)] // `Param` promises a layout.

use std::marker::PhantomData;

use super::{Grouping, RawOp, twin::Checked};
use crate::{
    Item, Number,
    runtime::Fault,
    source::{Param, Source, template},
};

/// A built-in operator's meaning for items of type `T`.
pub trait Function<T>: Copy + Send + Sync + 'static {
    /// `(T,)` or `(T, T)`.
    type Args;
    type Output: Item;
    const TWIN: &str;
    const GROUPING: Grouping;

    fn neutral() -> Option<Self::Output>;
    fn apply(args: Self::Args) -> Self::Output;
}

/// The operator `F` on items of type `T`, as a kernel takes it: one unused byte.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Builtin<F, T>(u8, PhantomData<(F, T)>);

impl<F, T> Builtin<F, T> {
    pub(super) const NEW: Self = Self(0, PhantomData);
}

// SAFETY: the twin is an empty struct, which takes one byte.
unsafe impl<F: Function<T>, T: Item> Param for Builtin<F, T> {
    fn declare(source: &mut Source) -> String {
        source.include("functional.h");
        format!("Builtin<{}, {}>", F::TWIN, F::Output::declare(source))
    }
}

impl<F: Function<T>, T: Item> RawOp<F::Args> for Builtin<F, T> {
    type Output = F::Output;
    const GROUPING: Grouping = F::GROUPING;

    #[inline(always)]
    fn neutral() -> Option<F::Output> {
        F::neutral()
    }

    #[inline]
    unsafe fn call(&self, args: F::Args) -> F::Output {
        F::apply(args)
    }
}

/// `/` or `%`.
pub trait Division: Copy + Send + Sync + 'static {
    const TWIN: &str;

    fn apply<T: Number>(a: T, b: T) -> Checked<T>;
}

/// The division `F` on items of type `T`, as a kernel takes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dividing<F, T>(pub(super) Fault, pub(super) PhantomData<(F, T)>);

// SAFETY: the twin is a closure that captures nothing, and so holds a `Fault` alone.
unsafe impl<F: Division, T: Number> Param for Dividing<F, T> {
    fn declare(source: &mut Source) -> String {
        source.include("rust/closure.h");
        format!("rust::Closure<rust::{}<{}>, Fault>", F::TWIN, T::declare(source))
    }
}

impl<F: Division, T: Number> RawOp<(T, T)> for Dividing<F, T> {
    type Output = T;

    #[inline]
    unsafe fn call(&self, (a, b): (T, T)) -> T {
        F::apply(a, b).unwrap_or_else(|kind| {
            // SAFETY: the call is running, and integers were bound with a `Fault`.
            unsafe { self.0.raise(kind) };
            T::zero()
        })
    }
}

/// An operator of two operands that takes them as one pair.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OnPair<F>(pub(super) F);

// SAFETY: the twin has the same one field.
unsafe impl<F: Param> Param for OnPair<F> {
    fn declare(source: &mut Source) -> String {
        source.include("functional.h");
        template!(source, "OnPair", F)
    }
}

impl<T, F: RawOp<(T, T)>> RawOp<((T, T),)> for OnPair<F> {
    type Output = F::Output;

    #[inline]
    unsafe fn call(&self, (pair,): ((T, T),)) -> F::Output {
        // SAFETY: by this function's contract. A built-in operator has nothing to open.
        unsafe { self.0.call(pair) }
    }
}

macro_rules! operators {
    ($(
        $(#[$doc:meta])*
        $Name:ident = $twin:literal, grouping: $grouping:expr, $(neutral: $neutral:expr,)?
        fn[$($Bound:tt)+]($a:ident: T $(, $b:ident: $B:ty)?) -> $Output:ty $body:block
    )+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $Name;

        impl<T: $($Bound)+> super::stateless::Function<T> for $Name {
            type Args = (T, $($B)?);
            type Output = $Output;
            const TWIN: &str = $twin;
            const GROUPING: Grouping = $grouping;

            #[inline(always)]
            fn neutral() -> Option<$Output> {
                None$(.or(Some($neutral)))?
            }

            #[inline]
            fn apply(($a, $($b)?): Self::Args) -> $Output $body
        }

        impl<T: $($Bound)+> crate::Op<(T, $($B)?)> for $Name {
            type Output = $Output;
            type Raw = super::stateless::Builtin<$Name, T>;

            fn bind(&self, _: &mut crate::runtime::Call) -> crate::Result<Self::Raw> {
                Ok(Self::Raw::NEW)
            }
        }

        super::stateless::on_pair!($Name $(, $B)?);
    )+};
}

macro_rules! divisions {
    ($($(#[$doc:meta])* $Name:ident = $function:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $Name;

        impl super::stateless::Division for $Name {
            const TWIN: &str = stringify!($Name);

            #[inline]
            fn apply<T: Number>(a: T, b: T) -> super::twin::Checked<T> {
                rust::$function(a, b)
            }
        }

        impl<T: Number> crate::Op<(T, T)> for $Name {
            type Output = T;
            type Raw = super::stateless::Dividing<$Name, T>;

            fn bind(&self, call: &mut crate::runtime::Call) -> crate::Result<Self::Raw> {
                Ok(super::stateless::Dividing(call.fault_if(T::IS_INTEGER)?, Default::default()))
            }
        }

        super::stateless::on_pair!($Name, T);
    )+};
}

macro_rules! on_pair {
    ($Name:ident) => {};
    ($Name:ident, $second:ty) => {
        impl<T> crate::Op<((T, T),)> for $Name
        where
            $Name: crate::Op<(T, T)>,
        {
            type Output = <Self as crate::Op<(T, T)>>::Output;
            type Raw = super::stateless::OnPair<<Self as crate::Op<(T, T)>>::Raw>;

            fn bind(&self, call: &mut crate::runtime::Call) -> crate::Result<Self::Raw> {
                crate::Op::<(T, T)>::bind(self, call).map(super::stateless::OnPair)
            }
        }
    };
}

pub(super) use {divisions, on_pair, operators};
