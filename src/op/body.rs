//! A body in two languages. The macros write one Rust closure, which either runs the body on the host
//! or describes its C++.
//!
//! That closure is empty, so its type alone stands for its code. That is what keys the kernel store,
//! and why no captured value can reach a recipe. Nor does its type hold those of its callees, which
//! keeps rustc's time linear in the depth of calls.
#![allow(unsafe_code)] // The C++ text is trusted, and an empty closure is made from its type.

use std::marker::PhantomData;

use super::{capture::BoundCaptures, describe::Description};
use crate::{
    codegen::{Source, template::Function},
    raw::Host,
    runtime::{Cause, Fault},
};

/// A value, or why there is none.
pub type Checked<T> = Result<T, Cause>;

/// What a body's closure is asked to do.
pub enum Entry<'a, 's, Captures, Args> {
    /// Run on the host.
    Run(Opened<'a, Captures>, Args),
    /// Give its C++. The result then means nothing.
    Describe(&'a mut Description<'s>),
}

/// Captures whose call is running.
pub struct Opened<'a, Captures>(pub(super) &'a Captures, pub(super) Option<Host>);

impl<'a, Captures: BoundCaptures> Opened<'a, Captures> {
    /// What the body sees of each.
    #[inline]
    pub fn views(self) -> Captures::Views<'a> {
        self.0.views(self.1)
    }
}

/// The closure that the macros write.
pub trait Body<Captures, Args, Output>:
    Fn(Entry<'_, '_, Captures, Args>) -> Checked<Output> + Copy
{
}
impl<Captures, Args, Output, F> Body<Captures, Args, Output> for F where
    F: Fn(Entry<'_, '_, Captures, Args>) -> Checked<Output> + Copy
{
}

/// Gives a function's closure its signature, so that the arguments' types are known inside it.
#[inline]
pub fn function_body<Args, Output, F>(_: &Args, body: F) -> F
where
    F: Fn(Entry<'_, '_, Fault, Args>) -> Checked<Output>,
{
    body
}

/// The one value of a closure that captures nothing.
///
/// # Safety
/// Such a value has been made.
#[inline]
pub(super) unsafe fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a variable of the host's is not captured") };
    // SAFETY: it is empty and `Copy`, so this is one more copy.
    unsafe { std::mem::zeroed() }
}

/// Defines the C++ of `body`, if it is not there yet.
pub(super) fn define<Captures, Args, Output, F: Body<Captures, Args, Output>>(
    body: F,
    source: &mut Source,
) -> Function {
    Description::define::<F>(source, &|description| _ = body(Entry::Describe(description)))
}

/// A type that stands for a function's C++.
pub trait Callee: Fn(&mut Source) -> Function + Copy {}
impl<C: Fn(&mut Source) -> Function + Copy> Callee for C {}

/// What a device form returns: its result on the host, and in its type the C++ that does the same.
pub struct Called<T, C>(pub(super) Checked<T>, PhantomData<C>);

impl<T> Called<T, ()> {
    /// Runs a function.
    ///
    /// # Safety
    /// The macros wrote `body`.
    #[inline]
    pub unsafe fn of_function<Args, F: Body<Fault, Args, T>>(
        body: F,
        args: Args,
    ) -> Called<T, impl Callee> {
        let result = body(Entry::Run(Opened(&Fault::NEVER, None), args));
        // SAFETY: `body` is such a value.
        Self::of_builtin(result, |source: &mut Source| define(unsafe { conjure::<F>() }, source))
    }

    /// `callee` is a function of C++ that gives the same `result`.
    #[inline(always)]
    pub(crate) fn of_builtin<C: Callee>(result: Checked<T>, _callee: C) -> Called<T, C> {
        Called(result, PhantomData)
    }
}

/// Lets rustc infer a type in the host's body, and carries it to the C++ text.
pub struct Witness<T>(PhantomData<fn(T) -> T>);

impl<T> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Copy for Witness<T> {}

impl<T> Witness<T> {
    /// A witness of any type.
    pub const NEW: Self = Self(PhantomData);

    /// Ties the witness to the type of `value`.
    #[inline(always)]
    pub fn is(self, value: T) -> T {
        value
    }

    /// Ties the witness to the type that `reference` refers to.
    pub fn is_behind(self, _reference: &T) {}

    /// The same for a constant, which is lent for as long as `anchor` is.
    #[inline(always)]
    pub fn lasting<'a>(self, constant: &'a T, _anchor: &'a ()) -> &'a T {
        constant
    }

    /// Ties the witness to the callee, and returns its result.
    #[inline(always)]
    pub fn called<Output>(self, called: Called<Output, T>) -> Checked<Output> {
        called.0
    }
}
