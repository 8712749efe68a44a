//! What `op!` returns: a body and its captures.
#![allow(unsafe_code)] // Only the macros may make a body.

use std::{any::TypeId, fmt, marker::PhantomData, panic::Location, sync::RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    Op,
    body::{Body, Called, Callee, Checked, Entry, Opened, Witness, conjure, define},
    capture::{BoundCaptures, Captures},
};
use crate::{
    Error, ErrorKind, Result, Value,
    codegen::Source,
    item::Returned,
    raw::{Host, RawOp, mirror},
    runtime::{Call, Fault},
};

/// Gives an operator's closure its signature, so that the captures' types are known inside it.
#[inline]
pub fn operator_body<C: Captures, Args, Output, F>(_: &C, body: F) -> F
where
    F: Fn(Entry<'_, '_, C::Bound, Args>) -> Checked<Output>,
{
    body
}

/// A closure from `op!`. Once it is bound to a call, `C` is laid out as a kernel takes it.
#[repr(C)]
#[must_use = "an operator does nothing until an algorithm is given it"]
pub struct Closure<F, Args, Output, C> {
    captures: C,
    body: F,
    signature: PhantomData<fn(Args) -> Output>,
}

impl<F, Args, Output, C: Captures> Closure<F, Args, Output, C>
where
    F: Fn(Entry<'_, '_, C::Bound, Args>) -> Checked<Output>,
{
    /// Joins a body to what it captured.
    ///
    /// # Safety
    /// The macros wrote `body`.
    #[inline]
    pub unsafe fn new(body: F, captures: C) -> Self {
        Self { captures, body, signature: PhantomData }
    }
}

impl<F: Copy, Args, Output, C: Clone> Clone for Closure<F, Args, Output, C> {
    fn clone(&self) -> Self {
        Self { captures: self.captures.clone(), ..*self }
    }
}
impl<F: Copy, Args, Output, C: Copy> Copy for Closure<F, Args, Output, C> {}

impl<F, Args, Output, C> fmt::Debug for Closure<F, Args, Output, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("op!(..)")
    }
}

/// What a call has to provide for a body and all that it calls.
#[derive(Clone, Copy)]
struct Needs {
    can_fault: bool,
    prints: bool,
    site: Option<&'static Location<'static>>,
    number: u32,
}

impl Needs {
    /// Those of the body that `key` stands for. They are found once, by writing its C++.
    fn of(
        key: TypeId,
        define: &dyn Fn(&mut Source) -> crate::codegen::template::Function,
    ) -> Result<Self> {
        static KNOWN: RwLock<FxHashMap<TypeId, Needs>> =
            RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
        if let Some(needs) = KNOWN.read().ok().and_then(|known| known.get(&key).copied()) {
            return Ok(needs);
        }
        let mut source = Source::default();
        let function = define(&mut source);
        if let Some(refusal) = source.refusal {
            return Err(Error::new(ErrorKind::Unsupported, refusal));
        }
        let (site, number) = (function.site, function.site.map_or(0, anywarp_cpu::number_closure));
        let needs = Self { can_fault: (function.risk)(&[]), prints: source.prints, site, number };
        KNOWN.write().iter_mut().for_each(|known| _ = known.insert(key, needs));
        Ok(needs)
    }

    fn fault(self, call: &mut Call) -> Result<Fault> {
        let fault = match (self.prints, self.can_fault) {
            (true, _) => call.printing_fault(self.site),
            (_, true) => call.fault(self.site),
            _ => Ok(Fault::NEVER),
        };
        Ok(fault?.of_closure(self.number))
    }
}

impl<F, Args: 'static, Output: Returned, C: Captures> Op<Args> for Closure<F, Args, Output, C>
where
    F: Body<C::Bound, Args, Output> + Send + Sync + 'static,
{
    type Output = Output;
    type Raw = Closure<F, Args, Output, C::Bound>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let fault =
            Needs::of(TypeId::of::<F>(), &|source| define(self.body, source))?.fault(call)?;
        Ok(Closure {
            captures: self.captures.bind(call, fault)?,
            body: self.body,
            signature: PhantomData,
        })
    }
}

mirror!([F: Body<C, Args, Output> + Send + Sync + 'static, Args: 'static, Output: Returned, C: BoundCaptures]
    Closure<F, Args, Output, C> { [captures] } = "rust/closure.h",
    |source| {
        // SAFETY: a closure is declared only once there is one.
        let function = define(unsafe { conjure::<F>() }, source);
        function.site.iter().for_each(|site| source.mention(site));
        ["rust::Closure<", &function.body, ", ", &C::declare(source), ">"].concat()
    },
    writes: C::WRITES);

impl<F, Args: 'static, Output: Returned, C: BoundCaptures> RawOp<Args>
    for Closure<F, Args, Output, C>
where
    F: Body<C, Args, Output> + Send + Sync + 'static,
{
    type Output = Output;

    #[inline]
    fn call(&self, host: Host, args: Args) -> Output {
        (self.body)(Entry::Run(Opened(&self.captures, Some(host)), args)).unwrap_or_else(|cause| {
            host.raise(self.captures.fault(), cause);
            Output::blank()
        })
    }
}

/// A device form that takes the tuple `Args`.
pub trait Spread<Args>: Copy + Send + Sync + 'static {
    /// What it returns.
    type Output;
    /// Its C++.
    type Callee: Callee;
    /// The template of a body that calls it, and how many parameters that has.
    const TEMPLATE: (&str, usize);

    /// Calls it.
    fn spread(self, args: Args) -> Called<Self::Output, Self::Callee>;
}

macro_rules! spread {
    ($($A:ident $i:tt),+) => {
        impl<$($A,)+ Output, C: Callee, F> Spread<($($A,)+)> for F
        where
            F: Fn($($A),+) -> Called<Output, C> + Copy + Send + Sync + 'static,
        {
            type Output = Output;
            type Callee = C;
            const TEMPLATE: (&str, usize) = (
                concat!("using Output = @0@;\n!@1@;result", $(";a", $i,)+ "\nreturn {result};"),
                [$($i),+].len(),
            );

            #[inline]
            fn spread(self, args: ($($A,)+)) -> Called<Output, C> {
                self($(args.$i),+)
            }
        }
    };
}
spread!(A 0);
spread!(A 0, B 1);

/// `op!(name)`.
pub fn function_op<Args, G: Spread<Args, Output: Value>>(
    _form: G,
) -> Closure<impl Body<Fault, Args, G::Output> + Send + Sync, Args, G::Output, ()> {
    let body = operator_body(&(), |entry| match entry {
        // SAFETY: `_form` is such a value.
        Entry::Run(_, args) => unsafe { conjure::<G>() }.spread(args).0,
        Entry::Describe(description) => {
            description.fill(G::TEMPLATE.0, G::TEMPLATE.1, &|description| {
                description.output(Witness::<G::Output>::NEW);
                description.callee(Witness::<G::Callee>::NEW);
            })
        }
    });
    Closure { captures: (), body, signature: PhantomData }
}
