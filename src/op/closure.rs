//! What `op!` returns: a [`DualBody`] and its captures.

use std::fmt;

use super::{
    Op,
    body::{Body, Checked, DualBody, EmitCpp},
    capture::{BoundCaptures, Captures, Views},
};
use crate::{
    Result,
    item::Value,
    raw::{Host, RawOp, mirror},
    runtime::{Call, Fault},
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
    bodies: T,
}

impl<T, C> Closure<T, C> {
    /// Joins the bodies to what they captured.
    #[inline]
    pub fn new(bodies: T, captures: C) -> Self {
        Self { captures, bodies }
    }
}

impl<T, C> fmt::Debug for Closure<T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("op!(..)")
    }
}

impl<Args: 'static, Output, F, D, C> Op<Args> for Closure<DualBody<Args, Output, F, D>, C>
where
    Output: Value,
    F: Body<Views<C>, Args, Output>,
    D: EmitCpp,
    C: Captures,
{
    type Output = Output;
    type Raw = Closure<DualBody<Args, Output, F, D>, C::Bound>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let known = self.bodies.emit();
        let fault = if known.can_fault { call.fault(known.site)? } else { Fault::NEVER };
        Ok(Closure { captures: self.captures.bind(call, fault)?, bodies: self.bodies })
    }
}

mirror!([Args: 'static, Output: Value, F: Body<C::Views, Args, Output>, D: EmitCpp, C: BoundCaptures]
    Closure<DualBody<Args, Output, F, D>, C> { [captures] } = "rust/closure.h",
    |source| {
        let body = DualBody::<Args, Output, F, D>::define(source);
        ["rust::Closure<", &body, ", ", &C::declare(source), ">"].concat()
    },
    writes: C::WRITES);

impl<Args: 'static, Output, F, D, C> RawOp<Args> for Closure<DualBody<Args, Output, F, D>, C>
where
    Output: Value,
    F: Body<C::Views, Args, Output>,
    D: EmitCpp,
    C: BoundCaptures,
{
    type Output = Output;

    #[inline]
    fn call(&self, host: Host, args: Args) -> Output {
        self.bodies.call_or_zero(self.captures.views(host), args, |kind| {
            host.raise(self.captures.fault(), kind);
        })
    }
}
