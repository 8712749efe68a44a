//! Bit masks, packed as Arrow packs them: flag `i` is bit `i % 8` of byte `i / 8`.

use crate::{
    Result,
    iterator::{
        Access, Columns, DeviceIterator, Indexed, IndexedIterator, Output, Revisited, checked_len,
    },
    raw::{BitPlaces, Extent, PackedBits, Settled, UnpackedBits, Writer},
    runtime::{Call, Stream},
};

/// Turns flags into bytes and back. The first flag is the lowest bit, as in Arrow.
///
/// ```
/// # use anywarp::prelude::*;
/// # let device = Device::from_env()?;
/// let mask = device.range(0u32..10).map(op!(|x: u32| x % 3 == 0)).pack_bits().collect()?;
/// assert_eq!(mask.to_vec()?, [0b0100_1001, 0b10]);
/// let valid = mask.iter().unpack_bits().take(10);
/// assert_eq!(device.range(0u32..10).filter_by(valid).collect()?.to_vec()?, [0, 3, 6, 9]);
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait Bits: IndexedIterator {
    /// Eight flags for each byte. For a mask with an offset and a length, `skip` and `take` them.
    #[doc(alias = "unpackbits", alias = "validity", alias = "bitmap")]
    fn unpack_bits(self) -> impl IndexedIterator<Item = bool> + use<Self>
    where
        Self: IndexedIterator<Item = u8>,
    {
        Unpacked(self)
    }

    /// A byte for each eight flags, to write to any output. The last is filled up with zeros.
    #[doc(alias = "packbits", alias = "bitmask")]
    fn pack_bits(self) -> impl IndexedIterator<Item = u8> + use<Self>
    where
        Self: IndexedIterator<Item = bool>,
    {
        Packed(self)
    }
}

impl<I: IndexedIterator> Bits for I {}

/// Writes flags to the bits of bytes.
pub trait BitsMut: Columns<Item = u8> {
    /// An output of eight flags for each byte, which leaves the bits that it does not reach. Each write
    /// is atomic, so use it where [`pack_bits`](Bits::pack_bits) cannot go: after a filter, a scan or a
    /// reduction by segment.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (valid, mut kept) = (device.upload(&[0b1101u8])?, device.filled(1, 0u8)?);
    /// let keep = device.range(0u32..8).map(op!(|i: u32| i != 0));
    /// let count = valid.iter().unpack_bits().filter_by(keep).write_to(kept.bits_mut());
    /// assert_eq!((count.wait()?, kept.to_vec()?), (7, vec![0b110]));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    fn bits_mut(&mut self) -> impl Output<Item = bool> {
        Mask(self)
    }
}

impl<C: Columns<Item = u8> + ?Sized> BitsMut for C {}

struct Unpacked<I>(I);

impl<I: IndexedIterator<Item = u8>> DeviceIterator for Unpacked<I> {
    type Item = bool;
    type Kind = Indexed;
    type Raw = UnpackedBits<Settled<I::Raw>>;

    fn stream(&self) -> &Stream {
        self.0.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let bytes = Revisited(&self.0).bind(call)?;
        checked_len(8 * bytes.bound() as u128).map(|_| UnpackedBits::new(bytes))
    }
}

struct Packed<I>(I);

impl<I: IndexedIterator<Item = bool>> DeviceIterator for Packed<I> {
    type Item = u8;
    type Kind = Indexed;
    type Raw = PackedBits<I::Raw>;

    fn stream(&self) -> &Stream {
        self.0.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        Ok(PackedBits(self.0.bind(call)?, 0))
    }
}

struct Mask<'a, C: ?Sized>(&'a mut C);

impl<C: Columns<Item = u8> + ?Sized> Output for Mask<'_, C> {
    type Item = bool;
    type Raw = BitPlaces;

    fn bind_output(&mut self, call: &mut Call, _: Access<'_>) -> Result<BitPlaces> {
        let bytes = self.0.bind_output(call, Access::Update)?.as_slice();
        Ok(BitPlaces(bytes.expect("columns of bytes are one slice")))
    }
}
