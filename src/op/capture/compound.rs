//! Captures that are made of others, and captured operators.

use std::{array, marker::PhantomData};

use super::{Bound, BoundCaptures, Capture, Captures, Held, SharedSlice};
use crate::{
    DeviceSlice, DeviceVec, Item, Op, Result, Value,
    raw::{Host, RawOp, mirror},
    runtime::{Call, Fault},
};

/// The view of a struct that derives `Capture`.
pub trait Assemble: Value {
    /// The struct's fields, once they are bound.
    type Fields: BoundCaptures;
    /// This type, with another lifetime.
    type View<'a>: Copy;

    /// Makes it from the views of those.
    fn assemble<'a>(fields: <Self::Fields as BoundCaptures>::Views<'a>) -> Self::View<'a>;
}

/// A field of such a struct.
pub struct Lent<'a, T>(pub &'a T);

impl<T: Held> Held for Lent<'_, T> {
    type Bound = T::Bound;

    fn bind_capture(&self, call: &mut Call) -> Result<T::Bound> {
        self.0.bind_capture(call)
    }
}

/// Such a struct, bound to a call.
#[repr(C)]
pub struct Parts<V: Assemble>(V::Fields, PhantomData<fn() -> V>);

impl<V: Assemble> Clone for Parts<V> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<V: Assemble> Copy for Parts<V> {}

impl<V: Assemble> Parts<V> {
    /// Binds each field.
    pub fn bind(fields: &impl Captures<Bound = V::Fields>, call: &mut Call) -> Result<Self> {
        Ok(Self(fields.bind(call, Fault::NEVER)?, PhantomData))
    }
}

mirror!([V: Assemble + 'static] Parts<V> { [0 as fields] } = "rust/closure.h",
    |source| format!("rust::Parts<{}, {}>", V::cpp_type(source), V::Fields::declare(source)),
    writes: V::Fields::WRITES);

impl<V: Assemble + 'static> Bound for Parts<V> {
    type View<'a> = V::View<'a>;

    #[inline]
    fn view(&self, host: Host) -> V::View<'_> {
        V::assemble(self.0.views(Some(host)))
    }
}

/// An array of bound captures.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Several<B, const N: usize>([B; N]);

mirror!([B: Bound, const N: usize] Several<B, N> { [] 0 as each } = "rust/closure.h",
    |source| format!("rust::Several<{}, {N}>", B::declare(source)), writes: B::WRITES,
    open: |this, host| this.0.iter_mut().for_each(|bound| bound.open(host)));

impl<B: Bound, const N: usize> Bound for Several<B, N> {
    type View<'a> = [B::View<'a>; N];

    #[inline]
    fn view(&self, host: Host) -> Self::View<'_> {
        array::from_fn(|i| self.0[i].view(host))
    }
}

/// A bound slice, which is empty if it is not `present`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Optional<B> {
    slice: B,
    present: bool,
}

mirror!([B: Bound] Optional<B> { [slice] present } = "rust/closure.h", "rust::Optional"<B>);

impl<B: Bound> Bound for Optional<B> {
    type View<'a> = Option<B::View<'a>>;

    #[inline]
    fn view(&self, host: Host) -> Self::View<'_> {
        self.present.then(|| self.slice.view(host))
    }
}

macro_rules! of_memory {
    ($($Memory:ty),+) => {$(
        impl<'s, T: Item, const N: usize> Held for [$Memory; N] {
            type Bound = Several<<$Memory as Held>::Bound, N>;

            fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound> {
                let mut bound = [Default::default(); N];
                for (bound, memory) in bound.iter_mut().zip(self) {
                    *bound = memory.bind_capture(call)?;
                }
                Ok(Several(bound))
            }
        }

        impl<'s, T: Item> Held for Option<$Memory> {
            type Bound = Optional<<$Memory as Held>::Bound>;

            fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound> {
                let slice = self.as_ref().map(|memory| memory.bind_capture(call)).transpose()?;
                Ok(Optional { slice: slice.unwrap_or_default(), present: self.is_some() })
            }
        }

        of_memory!(@lent [const N: usize] [$Memory; N]);
        of_memory!(@lent [] Option<$Memory>);
    )+};
    (@lent [$($more:tt)*] $Whole:ty) => {
        impl<'s, T: Item, $($more)*> Capture for $Whole {
            type Held<'a> = Lent<'a, Self> where Self: 'a;

            fn capture(&self) -> Lent<'_, Self> {
                Lent(self)
            }
        }
    };
}
of_memory!(DeviceSlice<'s, T>, DeviceVec<T>, &'s DeviceVec<T>, SharedSlice<'s, T>);

/// An operator that a closure calls.
pub struct Callable<F, Args>(F, PhantomData<fn(Args)>);

impl<F: Op<Args>, Args> Callable<F, Args> {
    /// Holds it.
    pub fn new(operator: F) -> Self {
        Self(operator, PhantomData)
    }
}

impl<F: Clone, Args> Clone for Callable<F, Args> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}
impl<F: Copy, Args> Copy for Callable<F, Args> {}

impl<F: Op<Args>, Args: 'static> Held for Callable<F, Args> {
    type Bound = Operator<F::Raw, Args>;

    fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound> {
        Ok(Operator(self.0.bind(call)?, PhantomData))
    }
}

/// The same, bound to a call.
#[repr(C)]
pub struct Operator<F, Args>(F, PhantomData<fn(Args)>);

impl<F: Copy, Args> Clone for Operator<F, Args> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<F: Copy, Args> Copy for Operator<F, Args> {}

mirror!([F: RawOp<Args>, Args: 'static] Operator<F, Args> { [0 as op] } = "rust/closure.h", "rust::Operator"<F>);

impl<F: RawOp<Args>, Args: 'static> Bound for Operator<F, Args> {
    type View<'a> = (&'a Self, Host);

    #[inline]
    fn view(&self, host: Host) -> (&Self, Host) {
        (self, host)
    }
}

impl<F: RawOp<Args>, Args> Operator<F, Args> {
    #[inline]
    pub(crate) fn call(&self, host: Host, args: Args) -> F::Output {
        self.0.call(host, args)
    }
}
