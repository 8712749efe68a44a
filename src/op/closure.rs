//! What `op!` returns: a [`Twin`] and its captures.
#![allow(unsafe_code)] // A bound closure holds raw pointers to what it captured.

use std::fmt;

use super::{
    Op, RawOp,
    capture::{BoundCaptures, Captures, Views},
    twin::{Body, Checked, Describe, Twin},
};
use crate::{
    Result,
    item::Value,
    runtime::{Call, Fault},
    source::{Param, Source},
};

/// Gives the host's body its signature, so that the captures' types are known inside it.
#[inline]
pub fn body<C: Captures, Args, Output, F>(_: &C, host: F) -> F
where
    F: Fn(Views<C>, Args) -> Checked<Output>,
{
    host
}

/// A closure from `op!`. Once it is bound to a call, `C` is laid out as a kernel takes it.
#[derive(Clone, Copy)]
#[repr(C)]
#[must_use = "an operator does nothing until an algorithm is given it"]
pub struct Closure<T, C> {
    captures: C,
    twin: T,
}

impl<T, C> Closure<T, C> {
    /// Joins the bodies to what they captured.
    #[inline]
    pub fn new(twin: T, captures: C) -> Self {
        Self { captures, twin }
    }
}

impl<T, C> fmt::Debug for Closure<T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("op!(..)")
    }
}

impl<Args: 'static, Output, F, D, C> Op<Args> for Closure<Twin<Args, Output, F, D>, C>
where
    Output: Param + Value,
    F: Body<Views<C>, Args, Output>,
    D: Describe,
    C: Captures,
{
    type Output = Output;
    type Raw = Closure<Twin<Args, Output, F, D>, C::Bound>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let known = self.twin.listen();
        let fault = if known.can_fault { call.fault(known.site)? } else { Fault::NEVER };
        Ok(Closure { captures: self.captures.bind(call, fault)?, twin: self.twin })
    }
}

// SAFETY: the twin is empty, and the C++ struct has the captures alone.
unsafe impl<Args: 'static, Output, F, D, C> Param for Closure<Twin<Args, Output, F, D>, C>
where
    Output: Value,
    F: Body<C::Views, Args, Output>,
    D: Describe,
    C: BoundCaptures,
{
    const WRITES: bool = C::WRITES;

    fn declare(source: &mut Source) -> String {
        let body = Twin::<Args, Output, F, D>::define(source);
        ["rust::Closure<", &body, ", ", &C::declare(source), ">"].concat()
    }
}

impl<Args: 'static, Output, F, D, C> RawOp<Args> for Closure<Twin<Args, Output, F, D>, C>
where
    Output: Param + Value,
    F: Body<C::Views, Args, Output>,
    D: Describe,
    C: BoundCaptures,
{
    type Output = Output;

    #[inline]
    unsafe fn open(&mut self) {
        // SAFETY: the call is running on the host.
        unsafe { self.captures.open() }
    }

    #[inline]
    unsafe fn call(&self, args: Args) -> Output {
        // SAFETY: the call is running and the captures are open. No view outlives the body, which
        // can only return a `Value`.
        match (self.twin.host)(unsafe { self.captures.views() }, args) {
            Ok(output) => output,
            // SAFETY: a body that can fault was bound with a `Fault`. Zero is valid for every
            // type that is both a `Param` and a `Value`: an item, `()` or an `Ordering`.
            Err(kind) => unsafe {
                self.captures.fault().raise(kind);
                std::mem::zeroed()
            },
        }
    }
}
