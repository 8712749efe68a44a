//! Work in place.

use super::{
    Access, DeviceIterator, Indexed, IndexedIterator, Output, Scatter,
    consume::{compact, copy, scan},
};
use crate::{
    Result,
    buffer::{Initial, Pending},
    item::Index,
    op::Op,
    raw::{Adapt, FilterStep, MapStep, PairStep, RawColumns, RawZip},
    runtime::{Call, Stream},
};

/// Memory that an algorithm can work on in place: a vector, a mutable slice or prefix, or a tuple
/// of those of one length, whose items are then the rows.
///
/// Calls run on the stream of the first column, and do not wait.
pub trait Columns: Output<Raw: RawColumns<Item = <Self as Output>::Item>> {
    /// Whether a GPU writes an item with one instruction, so that two writers cannot tear it.
    #[doc(hidden)]
    const STORES_WHOLE: bool;

    #[doc(hidden)]
    fn columns_stream(&self) -> &Stream;

    #[doc(hidden)]
    fn bind_rows(&self, call: &mut Call) -> Result<Self::Raw>;

    /// A call on its stream, with it entered to be updated.
    #[doc(hidden)]
    fn begin_update(&mut self) -> Result<(Call, Self::Raw)> {
        let mut call = Call::new(self.columns_stream());
        let raw = self.bind_output(&mut call, Access::Update)?;
        Ok((call, raw))
    }

    /// Replaces each item by `op` of it.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[1, -2, 3])?;
    /// x.map_in_place(op!(|x: i32| if x < 0 { 0 } else { x }))?;
    /// assert_eq!(x.to_vec()?, [1, 0, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "transform", alias = "replace_if", alias = "transform_if")]
    #[anywarp_macros::call]
    fn map_in_place<F>(&mut self, op: F) -> Result<()>
    where
        F: Op<(Self::Item,), Output = Self::Item>,
    {
        let (mut call, items) = self.begin_update()?;
        let step = MapStep(op.bind(&mut call)?);
        copy::in_place(call, Adapt { inner: items, step }, items)
    }

    /// Replaces each item by `op` of it and the matching item of `other`, which is as long.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (a, x, mut y) = (2.0f32, device.upload(&[1.0f32, 2.0])?, device.filled(2, 0.5f32)?);
    /// y.zip_in_place(x.iter(), op!(|y: f32, x: f32| a * x + y))?;
    /// assert_eq!(y.to_vec()?, [2.5, 4.5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "saxpy")]
    #[anywarp_macros::call]
    fn zip_in_place<I, F>(&mut self, other: I, op: F) -> Result<()>
    where
        I: IndexedIterator,
        F: Op<(Self::Item, I::Item), Output = Self::Item>,
    {
        let (mut call, items) = self.begin_update()?;
        let other = other.bind(&mut call)?;
        let inner = RawZip::pair(&mut call, items, other)?;
        let step = PairStep(op.bind(&mut call)?);
        copy::in_place(call, Adapt { inner, step }, items)
    }

    /// [`inclusive_scan`](IndexedIterator::inclusive_scan), over its own items.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[2, 1, 3])?;
    /// x.inclusive_scan_in_place(Max)?;
    /// assert_eq!(x.to_vec()?, [2, 2, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn inclusive_scan_in_place<F>(&mut self, op: F) -> Result<()>
    where
        F: Op<(Self::Item, Self::Item), Output = Self::Item>,
    {
        let (call, items) = self.begin_update()?;
        scan::run::<_, _, _, false>(call, items, items, &op, &scan::NoStart)
    }

    /// [`exclusive_scan`](IndexedIterator::exclusive_scan), over its own items.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[2, 1, 3])?;
    /// x.exclusive_scan_in_place(0, Sum)?;
    /// assert_eq!(x.to_vec()?, [0, 2, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn exclusive_scan_in_place<F>(&mut self, initial: impl Initial<Self::Item>, op: F) -> Result<()>
    where
        F: Op<(Self::Item, Self::Item), Output = Self::Item>,
    {
        let (call, items) = self.begin_update()?;
        scan::run::<_, _, _, true>(call, items, items, &op, &initial)
    }

    /// Moves the items for which `keep` is true to the front, in order, and counts them. The items
    /// after those are unspecified.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[1, -2, 3])?;
    /// let kept = x.retain(op!(|x: i32| x > 0));
    /// x.truncate(kept.wait()?);
    /// assert_eq!(x.to_vec()?, [1, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "remove_if", alias = "remove")]
    #[anywarp_macros::call]
    fn retain<F: Op<(Self::Item,), Output = bool>>(&mut self, keep: F) -> Pending<usize> {
        Pending::of(&self.columns_stream().clone(), |mut call, count| {
            let items = self.bind_output(&mut call, Access::Update)?;
            let step = FilterStep(keep.bind(&mut call)?);
            compact::in_place(call, Adapt { inner: items, step }, items, count)
        })
    }

    /// An output that puts item `i` at `indices[i]`, and leaves the other places as they are. Of
    /// several items for one place, one wins whole. An index out of range is a fault.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (mut x, at) = (device.filled(4, 0u32)?, device.upload(&[3i32, 1])?);
    /// device.range(7u32..9).write_to(x.scatter(at.iter()))?;
    /// assert_eq!(x.to_vec()?, [0, 8, 0, 7]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    fn scatter<J: IndexedIterator<Item: Index>>(&mut self, indices: J) -> Scatter<'_, Self, J> {
        Scatter { places: self, indices }
    }
}

/// The rows of some columns, as an iterator.
pub(crate) struct Rows<'a, C: ?Sized>(pub &'a C);

impl<C: Columns + ?Sized> DeviceIterator for Rows<'_, C> {
    type Item = C::Item;
    type Kind = Indexed;
    type Raw = C::Raw;

    fn stream(&self) -> &Stream {
        self.0.columns_stream()
    }

    fn bind(&self, call: &mut Call) -> Result<C::Raw> {
        self.0.bind_rows(call)
    }
}
