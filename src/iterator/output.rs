//! Where results go.

use std::marker::PhantomData;

use super::{Columns, IndexedIterator, Stored};
use crate::{
    Result,
    buffer::{DeviceSliceMut, DeviceVec, PrefixMut},
    item::{Index, Item},
    op::Op,
    raw::{
        AnyExtent, Extent, Placer, RawDiscard, RawMapping, RawScatter, RawSlice, RawZip, Writer,
    },
    runtime::{Call, Effect, Stream},
};

/// How a call uses an output.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    /// It replaces this many items, from the start.
    Overwrite(&'a dyn AnyExtent),
    /// It reads and writes all of it.
    Update,
}

/// Somewhere to write items: `&mut` a vector, a mutable slice or prefix, a tuple of outputs, which
/// takes tuples apart, a [`scatter`](Columns::scatter), a [`mapping`](Self::mapping), or a [`discard`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written to",
    note = "pass `&mut vector`, `vector.slice_mut(..)`, or a tuple of those"
)]
pub trait Output {
    /// What it takes.
    type Item: Item;

    #[doc(hidden)]
    type Raw: Writer<Item = Self::Item>;

    #[doc(hidden)]
    fn bind_output(&mut self, call: &mut Call, access: Access<'_>) -> Result<Self::Raw>;

    /// An output that passes each item through `op` on its way here, within the kernel that writes
    /// it. `op` runs once for each item that is written. That spares a pass after a scan, a merge, or a
    /// reduction by key or by segment.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, mut means) = (device.upload(&[1u32, 2, 3, 5])?, device.filled(2, 0.0f32)?);
    /// x.iter().rows(2).sum_into(means.mapping(op!(|sum: u32| sum as f32 / 2.0)))?;
    /// assert_eq!(means.to_vec()?, [1.5, 4.0]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "transform_output_iterator", alias = "map_output")]
    fn mapping<T: Item, F>(&mut self, op: F) -> Mapping<'_, Self, F, T>
    where
        F: Op<(T,), Output = Self::Item>,
    {
        Mapping { inner: self, op, items: PhantomData }
    }
}

macro_rules! column {
    ($($Buffer:ty),+) => {$(
        impl<T: Item> Output for $Buffer {
            type Item = T;
            type Raw = RawSlice<T>;

            fn bind_output(&mut self, call: &mut Call, access: Access<'_>) -> Result<RawSlice<T>> {
                match access {
                    Access::Overwrite(written) => self.span().bind_overwritten(call, written),
                    Access::Update => self.span().bind(call, Effect::Update),
                }
            }
        }

        impl<T: Item> Columns for $Buffer {
            const STORES_WHOLE: bool = size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8;

            fn columns_stream(&self) -> &Stream {
                self.span().stream
            }

            fn bind_rows(&self, call: &mut Call) -> Result<RawSlice<T>> {
                self.span().bind(call, Effect::Read)
            }
        }
    )+};
}
column!(DeviceVec<T>, DeviceSliceMut<'_, T>, PrefixMut<'_, T>, Stored<T>);

impl<O: Output + ?Sized> Output for &mut O {
    type Item = O::Item;
    type Raw = O::Raw;

    fn bind_output(&mut self, call: &mut Call, access: Access<'_>) -> Result<O::Raw> {
        O::bind_output(self, call, access)
    }
}

impl<C: Columns + ?Sized> Columns for &mut C {
    const STORES_WHOLE: bool = C::STORES_WHOLE;

    fn columns_stream(&self) -> &Stream {
        C::columns_stream(self)
    }

    fn bind_rows(&self, call: &mut Call) -> Result<C::Raw> {
        C::bind_rows(self, call)
    }
}

macro_rules! tuple {
    ($($O:ident $i:tt),+) => {
        impl<$($O: Output),+> Output for ($($O,)+) {
            type Item = ($($O::Item,)+);
            type Raw = RawZip<($($O::Raw,)+), Self::Item>;

            fn bind_output(&mut self, call: &mut Call, access: Access<'_>) -> Result<Self::Raw> {
                let columns = ($(self.$i.bind_output(call, access)?,)+);
                match access {
                    Access::Overwrite(_) => Ok(RawZip::shortest(columns)),
                    Access::Update => {
                        RawZip::equal(call, columns, &[$((columns.$i.bound(), columns.$i.is_exact())),+])
                    }
                }
            }
        }

        impl<$($O: Columns),+> Columns for ($($O,)+) {
            const STORES_WHOLE: bool = false;

            fn columns_stream(&self) -> &Stream {
                self.0.columns_stream()
            }

            fn bind_rows(&self, call: &mut Call) -> Result<Self::Raw> {
                let columns = ($(self.$i.bind_rows(call)?,)+);
                RawZip::equal(call, columns, &[$((columns.$i.bound(), columns.$i.is_exact())),+])
            }
        }
    };
}
crate::item::for_each_tuple!(tuple);

/// See [`Columns::scatter`].
#[derive(Debug)]
pub struct Scatter<'a, C: ?Sized, J> {
    pub(super) places: &'a mut C,
    pub(super) indices: J,
}

impl<C: Columns + ?Sized, J: IndexedIterator<Item: Index>> Output for Scatter<'_, C, J> {
    type Item = C::Item;
    type Raw = RawScatter<C::Raw, J::Raw>;

    fn bind_output(&mut self, call: &mut Call, _: Access<'_>) -> Result<Self::Raw> {
        Ok(RawScatter { placer: placer(self.places, call)?, indices: self.indices.bind(call)? })
    }
}

/// See [`Output::mapping`].
#[derive(Debug)]
#[must_use = "an output does nothing until a call writes to it"]
pub struct Mapping<'a, O: ?Sized, F, T> {
    inner: &'a mut O,
    op: F,
    items: PhantomData<fn(T)>,
}

impl<O: Output + ?Sized, F: Op<(T,), Output = O::Item>, T: Item> Output for Mapping<'_, O, F, T> {
    type Item = T;
    type Raw = RawMapping<O::Raw, F::Raw, T>;

    fn bind_output(&mut self, call: &mut Call, access: Access<'_>) -> Result<Self::Raw> {
        let (inner, op) = (self.inner.bind_output(call, access)?, self.op.bind(call)?);
        Ok(RawMapping { inner, op, items: PhantomData })
    }
}

/// See [`discard`].
#[derive(Clone, Copy, Debug)]
pub struct Discard<T>(PhantomData<T>);

/// An output that takes any number of items and keeps none: for the part of a result that is not
/// wanted.
#[doc(alias = "discard_iterator")]
pub fn discard<T: Item>() -> Discard<T> {
    Discard(PhantomData)
}

impl<T: Item> Output for Discard<T> {
    type Item = T;
    type Raw = RawDiscard<T>;

    fn bind_output(&mut self, _: &mut Call, _: Access<'_>) -> Result<RawDiscard<T>> {
        Ok(RawDiscard(0, PhantomData))
    }
}

/// Enters `places` in `call`, to be written by index.
pub(crate) fn placer<C: Columns + ?Sized, X: Index>(
    places: &mut C,
    call: &mut Call,
) -> Result<Placer<C::Raw, X>> {
    let places = places.bind_output(call, Access::Update)?;
    Placer::new(call, places, C::STORES_WHOLE)
}
