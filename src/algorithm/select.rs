//! Choosing items by flags or by their neighbours, and sorting them into classes.

use crate::{
    Result,
    buffer::{DeviceVec, Pending},
    item::Key,
    item::{Item, Param},
    iterator::{
        Access, Columns, Dedup, DeviceIterator, Filtered, IndexedIterator, Output, Rows,
        consume::{
            collect::{self, Sample},
            compact::{self, LastWay, PerWay, Way},
            copy,
        },
        discard,
    },
    op,
    op::Op,
    raw::Cell,
    raw::{Extent, Firsts, Length},
    runtime::Call,
};

/// The relatives of [`filter`](DeviceIterator::filter). All keep the items' order.
pub trait Select: DeviceIterator {
    /// Keeps the items whose flag is true. For a stencil, `map` it to flags.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let flags = device.upload(&[true, false, true])?;
    /// assert_eq!(device.range(1..4).filter_by(flags.iter()).collect()?.to_vec()?, [1, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "Flagged", alias = "FlaggedIf", alias = "stencil")]
    fn filter_by(
        self,
        flags: impl IndexedIterator<Item = bool>,
    ) -> impl DeviceIterator<Item = Self::Item, Kind = Filtered>
    where
        Self: IndexedIterator,
    {
        flagged(self.zip(flags))
    }

    /// Keeps the first of each run of equal items. A NaN equals nothing.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.upload(&[1, 1, 2, 1])?.iter().dedup().collect()?.to_vec()?, [1, 2, 1]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "unique", alias = "unique_copy", alias = "unique_count")]
    fn dedup(self) -> Dedup<Self, impl Op<(Self::Item, Self::Item), Output = bool> + Copy>
    where
        Self: IndexedIterator<Item: Key>,
    {
        self.dedup_by(equality())
    }

    /// Drops each item for which `same` is true of the item before it and itself.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let keys = device.upload(&[7, 7, 8])?;
    /// let rows = keys.iter().enumerate().dedup_by(op!(|a: (usize, i32), b: (usize, i32)| a.1 == b.1));
    /// assert_eq!(rows.collect()?.to_vec()?, [(0, 7), (2, 8)]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    fn dedup_by<F>(self, same: F) -> Dedup<Self, F>
    where
        Self: IndexedIterator,
        F: Op<(Self::Item, Self::Item), Output = bool>,
    {
        Dedup { inner: self, op: same }
    }

    /// Splits the items into those that pass `test` and those that do not.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (odd, even) = device.range(0..5).partition(op!(|x: i32| x % 2 == 1)).collect()?;
    /// assert_eq!((odd.to_vec()?, even.to_vec()?), (vec![1, 3], vec![0, 2, 4]));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "stable_partition_copy", alias = "partition_copy", alias = "partition_two_way")]
    fn partition<F: Op<(Self::Item,), Output = bool>>(self, test: F) -> Partition<Self, F> {
        Partition { items: self, test }
    }

    /// Splits the items into those that pass `first`, the others that pass `second`, and the rest.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let parts = device.range(0..5).partition_three(op!(|x: i32| x < 1), op!(|x: i32| x < 3));
    /// let (low, middle, high) = parts.collect()?;
    /// assert_eq!([low.len(), middle.len(), high.len()], [1, 2, 2]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "partition_three_way")]
    fn partition_three<F, G>(self, first: F, second: G) -> PartitionThree<Self, F, G>
    where
        F: Op<(Self::Item,), Output = bool>,
        G: Op<(Self::Item,), Output = bool>,
    {
        PartitionThree { items: self, first, second }
    }
}

impl<I: DeviceIterator> Select for I {}

pub(super) fn equality<T: Item + Key>() -> impl Op<(T, T), Output = bool> + Copy {
    op!(|a: T, b: T| crate::op::rust::same_key(a, b))
}

fn flagged<T: Item>(
    pairs: impl DeviceIterator<Item = (T, bool)>,
) -> impl DeviceIterator<Item = T, Kind = Filtered> {
    pairs.filter(op!(|pair: (T, bool)| pair.1)).map(op!(|pair: (T, bool)| pair.0))
}

/// A split that is waiting for somewhere to write. See [`Select::partition`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a partition does nothing until it is collected or written"]
pub struct Partition<I, F> {
    items: I,
    test: F,
}

/// See [`Select::partition_three`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a partition does nothing until it is collected or written"]
pub struct PartitionThree<I, F, G> {
    items: I,
    first: F,
    second: G,
}

fn counts<const N: usize>(cell: &Pending<usize>) -> [Pending<usize>; N] {
    std::array::from_fn(|way| cell.field(way * size_of::<usize>()))
}

/// Enters the output of one `way` in `call`. It gets at most `bound` items, as `counts` will say.
fn bind_way<O: Output>(
    call: &mut Call,
    output: &mut O,
    bound: usize,
    counts: Cell<PerWay>,
    way: usize,
) -> Result<LastWay<O::Raw>> {
    let written = Length { bound, count: counts.element(way) };
    output.bind_output(call, Access::Overwrite(&written)).map(LastWay)
}

fn wait_for_all<const N: usize>(counts: [Pending<usize>; N]) -> Result<[usize; N]> {
    let mut found = [0; N];
    for (found, count) in found.iter_mut().zip(counts) {
        *found = count.wait()?;
    }
    Ok(found)
}

/// A vector with room for all of `items`.
fn room_for<I: DeviceIterator>(items: &I) -> Result<DeviceVec<I::Item>> {
    DeviceVec::scratch(items.stream(), copy::bound(items)?)
}

impl<I: DeviceIterator, F: Op<(I::Item,), Output = bool>> Partition<I, F> {
    /// The two parts in new vectors. Waits for their lengths.
    #[allow(clippy::type_complexity)]
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<(DeviceVec<I::Item>, DeviceVec<I::Item>)> {
        let Self { items, test } = &self;
        let count = |step| {
            wait_for_all(Sample { items, step }.partition(test).write_to(discard(), discard()))
        };
        let writes = copy::has_effects(items)? || F::Raw::WRITES;
        collect::counted(copy::bound(items)?, size_of::<I::Item>(), writes, count, |rooms| {
            let [passed, rest] = rooms.map(|room| DeviceVec::unwritten(items.stream(), room));
            let (mut passed, mut rest) = (passed?, rest?);
            let [a, b] = wait_for_all(items.partition(test).write_to(&mut passed, &mut rest))?;
            Ok((passed.shrunk(a), rest.shrunk(b)))
        })
    }

    /// Writes each part to the start of its output, and returns their lengths.
    #[anywarp_macros::call]
    pub fn write_to(
        self,
        mut passed: impl Output<Item = I::Item>,
        mut rest: impl Output<Item = I::Item>,
    ) -> [Pending<usize>; 2] {
        counts(&Pending::of::<PerWay>(self.items.stream(), |mut call, counts| {
            let input = self.items.bind(&mut call)?;
            let output = bind_way(&mut call, &mut passed, input.bound(), counts, 0)?;
            let next = bind_way(&mut call, &mut rest, input.bound(), counts, 1)?;
            let ways = Way { test: self.test.bind(&mut call)?, output, next };
            compact::run(call, input, ways, counts)
        }))
    }
}

impl<I, F, G> PartitionThree<I, F, G>
where
    I: DeviceIterator,
    F: Op<(I::Item,), Output = bool>,
    G: Op<(I::Item,), Output = bool>,
{
    /// The three parts in new vectors. Waits for their lengths.
    #[allow(clippy::type_complexity)]
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<(DeviceVec<I::Item>, DeviceVec<I::Item>, DeviceVec<I::Item>)> {
        let Self { items, first: f, second: g } = &self;
        let count = |step| {
            wait_for_all(Sample { items, step }.partition_three(f, g).write_to(
                discard(),
                discard(),
                discard(),
            ))
        };
        let writes = copy::has_effects(items)? || F::Raw::WRITES || G::Raw::WRITES;
        collect::counted(copy::bound(items)?, size_of::<I::Item>(), writes, count, |rooms| {
            let [first, second, rest] =
                rooms.map(|room| DeviceVec::unwritten(items.stream(), room));
            let (mut first, mut second, mut rest) = (first?, second?, rest?);
            let [a, b, c] = wait_for_all(items.partition_three(f, g).write_to(
                &mut first,
                &mut second,
                &mut rest,
            ))?;
            Ok((first.shrunk(a), second.shrunk(b), rest.shrunk(c)))
        })
    }

    /// Writes each part to the start of its output, and returns their lengths.
    #[anywarp_macros::call]
    pub fn write_to(
        self,
        mut first: impl Output<Item = I::Item>,
        mut second: impl Output<Item = I::Item>,
        mut rest: impl Output<Item = I::Item>,
    ) -> [Pending<usize>; 3] {
        counts(&Pending::of::<PerWay>(self.items.stream(), |mut call, counts| {
            let input = self.items.bind(&mut call)?;
            let output = bind_way(&mut call, &mut second, input.bound(), counts, 1)?;
            let next = bind_way(&mut call, &mut rest, input.bound(), counts, 2)?;
            let next = Way { test: self.second.bind(&mut call)?, output, next };
            let output = bind_way(&mut call, &mut first, input.bound(), counts, 0)?;
            let ways = Way { test: self.first.bind(&mut call)?, output, next };
            compact::run(call, input, ways, counts)
        }))
    }
}

/// The relatives of [`retain`](Columns::retain). Each takes scratch for a copy of each part.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// let mut x = device.upload(&[5, 2, 2, 7, 4])?;
/// assert_eq!(x.partition_in_place(op!(|x: i32| x % 2 == 0)).wait()?, 3);
/// assert_eq!(x.to_vec()?, [2, 2, 4, 5, 7]);
///
/// let [high, middle] = x.partition_three_in_place(op!(|x: i32| x > 5), op!(|x: i32| x > 2));
/// assert_eq!((high.wait()?, middle.wait()?, x.to_vec()?), (1, 2, vec![7, 4, 5, 2, 2]));
///
/// let kept = x.dedup_in_place();
/// assert_eq!(x.prefix(&kept).to_vec()?, [7, 4, 5, 2]);
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait SelectInPlace: Columns {
    /// Moves the first of each run of equal items to the front, and counts them.
    #[anywarp_macros::call]
    fn dedup_in_place(&mut self) -> Pending<usize>
    where
        Self::Item: Key,
    {
        self.dedup_in_place_by(equality())
    }

    /// [`dedup_by`](Select::dedup_by), moving the items kept to the front. Returns their number.
    #[anywarp_macros::call]
    fn dedup_in_place_by<F: Op<(Self::Item, Self::Item), Output = bool>>(
        &mut self,
        same: F,
    ) -> Pending<usize> {
        Pending::of(&self.columns_stream().clone(), |mut call, count| {
            let items = self.bind_output(&mut call, Access::Update)?;
            let firsts = Firsts { inner: items, op: same.bind(&mut call)? };
            compact::in_place(call, firsts, items, count)
        })
    }

    /// Moves the items that pass `test` before the others, and counts them.
    #[doc(alias = "stable_partition")]
    #[anywarp_macros::call]
    fn partition_in_place<F: Op<(Self::Item,), Output = bool>>(
        &mut self,
        test: F,
    ) -> Pending<usize> {
        Pending::flatten((|| {
            let (mut passed, mut rest) = (room_for(&Rows(self))?, room_for(&Rows(self))?);
            let [a, b] = Rows(self).partition(test).write_to(&mut passed, &mut rest);
            passed
                .prefix(&a)
                .iter()
                .chain(rest.prefix(&b).iter())
                .take(rest.len())
                .write_to(self)?;
            Ok(a)
        })())
    }

    /// Orders the items as [`partition_three`](Select::partition_three) splits them, and returns
    /// the lengths of the first two parts.
    #[anywarp_macros::call]
    fn partition_three_in_place<F, G>(&mut self, first: F, second: G) -> [Pending<usize>; 2]
    where
        F: Op<(Self::Item,), Output = bool>,
        G: Op<(Self::Item,), Output = bool>,
    {
        counts(&Pending::flatten((|| {
            let room = || room_for(&Rows(self));
            let (mut x, mut y, mut z) = (room()?, room()?, room()?);
            let [a, b, c] =
                Rows(self).partition_three(first, second).write_to(&mut x, &mut y, &mut z);
            let parts = x.prefix(&a).iter().chain(y.prefix(&b).iter()).chain(z.prefix(&c).iter());
            parts.take(x.len()).write_to(self)?;
            Ok(a)
        })()))
    }
}

impl<C: Columns + ?Sized> SelectInPlace for C {}
