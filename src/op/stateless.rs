//! How the built-in operators are bound. Their C++ structs are in `kernels/functional.h`.

use std::marker::PhantomData;

use super::body::Checked;
use crate::{
    Item, Number,
    raw::{Grouping, Host, Open, RawOp, mirror},
    runtime::Fault,
};

/// A built-in operator's meaning for items of type `T`.
pub trait Function<T>: Copy + Send + Sync + 'static {
    /// `(T,)` or `(T, T)`.
    type Args;
    type Output: Item;
    const CPP_NAME: &str;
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

mirror!([F: Function<T>, T: Item] Builtin<F, T> { [] } = "functional.h",
    |source| format!("Builtin<{}, {}>", F::CPP_NAME, F::Output::declare(source)), writes: false);

impl<F: Function<T>, T: Item> RawOp<F::Args> for Builtin<F, T> {
    type Output = F::Output;
    const GROUPING: Grouping = F::GROUPING;

    #[inline(always)]
    fn neutral() -> Option<F::Output> {
        F::neutral()
    }

    #[inline]
    fn call(&self, _: Host, args: F::Args) -> F::Output {
        F::apply(args)
    }
}

/// `/` or `%`.
pub trait Division: Copy + Send + Sync + 'static {
    const CPP_NAME: &str;

    fn apply<T: Number>(a: T, b: T) -> Checked<T>;
}

/// The division `F` on items of type `T`, as a kernel takes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dividing<F, T>(pub(super) Fault, pub(super) PhantomData<(F, T)>);

// In C++ it is a closure that captures nothing.
mirror!([F: Division, T: Number] Dividing<F, T> { [0 as captures] } = "rust/closure.h",
    |source| format!("rust::Closure<rust::{}<{}>, Fault>", F::CPP_NAME, T::declare(source)), writes: false);

impl<F: Division, T: Number> RawOp<(T, T)> for Dividing<F, T> {
    type Output = T;

    #[inline]
    fn call(&self, host: Host, (a, b): (T, T)) -> T {
        F::apply(a, b).unwrap_or_else(|kind| {
            host.raise(self.0, kind);
            T::zero()
        })
    }
}

/// An operator of two operands that takes them as one pair.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OnPair<F>(pub(super) F);

mirror!([F: Open] OnPair<F> { [0 as op] } = "functional.h", "OnPair"<F>);

impl<T, F: RawOp<(T, T)>> RawOp<((T, T),)> for OnPair<F> {
    type Output = F::Output;

    #[inline]
    fn call(&self, host: Host, (pair,): ((T, T),)) -> F::Output {
        self.0.call(host, pair)
    }
}

macro_rules! operators {
    ($(
        $(#[$doc:meta])*
        $Name:ident = $cpp_name:literal, grouping: $grouping:expr, $(neutral: $neutral:expr,)?
        $(by_atomics: $by_atomics:expr,)?
        fn[$($Bound:tt)+]($a:ident: T $(, $b:ident: $B:ty)?) -> $Output:ty $body:block
    )+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $Name;

        impl<T: $($Bound)+> super::stateless::Function<T> for $Name {
            type Args = (T, $($B)?);
            type Output = $Output;
            const CPP_NAME: &str = $cpp_name;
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
            const BY_ATOMICS: bool = $($by_atomics ||)? matches!($grouping, Grouping::Free) && size_of::<T>() <= 8;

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
            const CPP_NAME: &str = stringify!($Name);

            #[inline]
            fn apply<T: Number>(a: T, b: T) -> super::body::Checked<T> {
                rust::number::$function(a, b)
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
    (First, $second:ty) => {};
    (Second, $second:ty) => {};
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
