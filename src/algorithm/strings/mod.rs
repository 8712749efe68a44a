//! Strings, laid out as in Arrow: all their bytes in one buffer, and offsets into that.

mod dictionary;
mod source;

pub use dictionary::Dictionary;

use num_traits::zero;

use self::source::RawStrings;
use super::{
    rearrange::RearrangeInPlace,
    segments::{Offsets, heads::SegmentHeads, offsets::SegmentBounds},
    sort::{
        plan::EVERY_PLACE,
        rank::{check_index, counting},
        wide::check_count,
        words,
    },
};
use crate::{
    Result,
    buffer::{DeviceSlice, DeviceVec},
    item::{Index, Number},
    iterator::{
        AsIndices, Columns, DeviceIterator, IndexedIterator, ItemCount, MapPairs, Output, Stored,
    },
    op,
    op::{Op, Sum},
    runtime::Call,
};

impl DeviceVec<u8> {
    /// See [`DeviceSlice::strings`].
    pub fn strings<O: Offsets>(&self, offsets: O) -> Strings<'_, O::Iter> {
        self.as_slice().strings(offsets)
    }
}

impl<'a> DeviceSlice<'a, u8> {
    /// String `i` is the bytes in `offsets[i]..offsets[i + 1]`, so there is one offset more than
    /// there are strings. Offsets that decrease, are negative or pass the end are a fault.
    #[doc(alias = "StringArray", alias = "BinaryArray")]
    pub fn strings<O: Offsets>(self, offsets: O) -> Strings<'a, O::Iter> {
        Strings { text: self, bounds: SegmentBounds::at(offsets) }
    }
}

/// Strings of any bytes. They order as `[u8]` and `str` do in Rust. See [`DeviceSlice::strings`].
///
/// ```
/// # use anywarp::prelude::*;
/// # let device = Device::from_env()?;
/// let (text, offsets) = (device.upload(b"pearfigpear")?, device.upload(&[0i32, 4, 7, 11])?);
/// let names = text.strings(&offsets);
/// let order = names.argsort().collect::<u32>()?;
/// assert_eq!(order.to_vec()?, [1, 0, 2]);
///
/// let distinct = order.iter().dedup_by(names.equality()?).collect()?;
/// assert_eq!(distinct.to_vec()?, [1, 0]);
///
/// let (text, offsets) = names.sort().collect()?;
/// assert_eq!((text.to_vec()?, offsets.to_vec()?), (b"figpearpear".to_vec(), vec![0, 3, 7, 11]));
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "this only marks the strings; sort or compare them"]
pub struct Strings<'a, O> {
    text: DeviceSlice<'a, u8>,
    bounds: SegmentBounds<O>,
}

impl<'a, O: IndexedIterator<Item: Index>> Strings<'a, O> {
    /// The indices that would sort the strings. Equal ones keep their order. Each string is read only
    /// as far as it ties with another.
    pub fn argsort(&self) -> StringArgsort<'_, O> {
        StringArgsort { strings: self, descending: false }
    }

    /// A sorted copy: bytes, and offsets that start at zero.
    pub fn sort(&self) -> StringSort<'_, O> {
        StringSort(self.argsort())
    }

    /// Whether each string equals the one at its index in `other`, which has as many.
    #[anywarp_macros::call]
    pub fn equal<P>(&self, other: &Strings<'_, P>) -> Result<DeviceVec<bool>>
    where
        P: IndexedIterator<Item: Index>,
    {
        let (ours, theirs) = (self.checked_indices()?, other.checked_indices()?);
        let inner = ranges(&ours).zip(ranges(&theirs));
        MapPairs { inner, op: same_bytes(self.text, other.text) }.collect()
    }

    /// Whether each string equals `wanted`.
    #[anywarp_macros::call]
    pub fn equal_to(&self, wanted: impl AsRef<[u8]>) -> Result<DeviceVec<bool>> {
        let (ours, wanted) = (self.checked_indices()?, self.text.stream().upload(wanted.as_ref())?);
        let len = wanted.len();
        let inner = ranges(&ours).map(op!(|range: (usize, usize)| (range, (0usize, len))));
        MapPairs { inner, op: same_bytes(self.text, wanted.as_slice()) }.collect()
    }

    /// An operator that tells whether the strings at two indices are equal. With the result of
    /// [`argsort`](Self::argsort), it finds the distinct strings.
    #[anywarp_macros::call]
    pub fn equality(&self) -> Result<impl Op<(u32, u32), Output = bool> + use<'a, O>> {
        let (text, offsets) = (self.text, self.checked_indices()?.into_vec()?);
        Ok(op!(move |i: u32, j: u32| {
            let (i, j) = (i as usize, j as usize);
            text[offsets[i]..offsets[i + 1]] == text[offsets[j]..offsets[j + 1]]
        }))
    }

    /// `offsets`, which are its own. If those are bad, they are void, and all zero.
    fn checked<T: Number>(&self, offsets: impl IndexedIterator<Item = T>) -> Result<Stored<T>> {
        let (refused, none) =
            (SegmentHeads::refusal(&self.text.iter(), &self.bounds)?, zero::<T>());
        let checked = op!(|offset: T| if refused[0] == 0 { offset } else { none });
        Stored::of(&offsets.on(self.text.stream()).map(checked))
    }

    fn checked_indices(&self) -> Result<Stored<usize>> {
        self.checked(AsIndices { inner: &self.bounds.offsets })
    }
}

/// Each string's first offset and its length.
fn ranges<T: Number>(offsets: &Stored<T>) -> impl IndexedIterator<Item = (T, T)> {
    let pairs = offsets.rev().skip(1).rev().zip(offsets.skip(1));
    pairs.map(op!(|(begin, end): (T, T)| (begin, end - begin)))
}

/// Compares a range of `left` with one of `right`.
fn same_bytes(
    left: DeviceSlice<'_, u8>,
    right: DeviceSlice<'_, u8>,
) -> impl Op<((usize, usize), (usize, usize)), Output = bool> {
    op!(move |(a, len): (usize, usize), (b, other_len): (usize, usize)| {
        left[a..a + len] == right[b..b + other_len]
    })
}

/// An argsort of strings, waiting for somewhere to write. See [`Strings::argsort`].
#[derive(Debug)]
#[must_use = "an argsort does nothing until it is collected or written"]
pub struct StringArgsort<'a, O> {
    strings: &'a Strings<'a, O>,
    descending: bool,
}

impl<O: IndexedIterator<Item: Index>> StringArgsort<'_, O> {
    /// Puts the greatest first. Equal strings still keep their order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// The indices in a new vector. Waits only if their number lives on the device.
    #[anywarp_macros::call]
    pub fn collect<J: Index>(self) -> Result<DeviceVec<J>> {
        self.indices()?.collect()
    }

    /// Writes the indices to the start of `output`, which may be longer.
    #[anywarp_macros::call]
    pub fn write_to(self, output: impl Output<Item: Index>) -> Result<()> {
        self.indices()?.write_to(output)
    }

    fn indices<J: Index>(&self) -> Result<impl IndexedIterator<Item = J>> {
        let Strings { text, bounds } = self.strings;
        let (stream, count) = (text.stream(), ItemCount::of(&(&bounds.offsets).skip(1))?);
        check_count(count.bound)?;
        check_index::<J>(count.bound)?;
        let (mut call, mut indices) = (Call::new(stream), count.room(stream)?);
        let (text, offsets) = (text.bind(&mut call)?, bounds.bind(&mut call)?);
        let keys = RawStrings { text, offsets, refused: 0 };
        words::run(call, keys, &mut indices.items, self.descending, EVERY_PLACE)?;
        Ok(counting(stream, count.bound).gather(indices))
    }
}

/// A sorted copy of strings, waiting for somewhere to write. See [`Strings::sort`].
#[derive(Debug)]
#[must_use = "a sort of strings does nothing until it is collected or written"]
pub struct StringSort<'a, O>(StringArgsort<'a, O>);

impl<J: Index, O: IndexedIterator<Item = J>> StringSort<'_, O> {
    /// Puts the greatest first.
    pub fn descending(self) -> Self {
        Self(self.0.descending())
    }

    /// The bytes and the offsets in new vectors. It waits for the number of bytes.
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<(DeviceVec<u8>, DeviceVec<J>)> {
        self.0.strings.collect_rows(self.0.indices::<u32>()?)
    }

    /// Writes the bytes and the offsets to the starts of these, which may be longer. It does not wait.
    #[anywarp_macros::call]
    pub fn write_to(
        self,
        bytes: impl Columns<Item = u8>,
        offsets: impl Output<Item = J>,
    ) -> Result<()> {
        self.0.strings.write_rows(self.0.indices::<u32>()?, bytes, offsets)
    }
}

/// Copies of the strings at `rows`, of which none comes twice.
impl<J: Index, O: IndexedIterator<Item = J>> Strings<'_, O> {
    fn collect_rows(
        &self,
        rows: impl IndexedIterator<Item = u32>,
    ) -> Result<(DeviceVec<u8>, DeviceVec<J>)> {
        let (stream, count) = (self.text.stream(), rows.len()?);
        let mut offsets = DeviceVec::unwritten(stream, count + 1)?;
        let mut bytes = stream.filled(self.text.len(), 0)?;
        self.write_rows(rows, &mut bytes, &mut offsets)?;
        Ok((bytes.shrunk(offsets.get(count)?.to_index()), offsets))
    }

    fn write_rows(
        &self,
        rows: impl IndexedIterator<Item = u32>,
        mut bytes: impl Columns<Item = u8>,
        offsets: impl Output<Item = J>,
    ) -> Result<()> {
        let old = self.checked(&self.bounds.offsets)?;
        let moved = Stored::of(&ranges(&old).gather(rows))?;
        let lens = (&moved).map(op!(|range: (J, J)| range.1)).chain(old.stream().repeat(zero(), 1));
        let mut new = ItemCount::of(&lens)?.room(old.stream())?;
        lens.exclusive_scan(zero::<J>(), Sum).write_to(&mut new.items)?;
        (&new).write_to(offsets)?;
        let moves = (&moved).zip((&new).rev().skip(1).rev());
        let moves = moves.map(op!(|((from, len), to): ((J, J), J)| (from, to, len)));
        bytes.copy_ranges(self.text.iter(), moves)
    }
}
