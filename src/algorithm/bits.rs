//! Bit masks, packed as Arrow packs them: flag `i` is bit `i % 8` of byte `i / 8`.

use super::{matrix::Broadcast, neighbours::Neighbouring};
use crate::{
    iterator::{DeviceIterator, IndexedIterator},
    op,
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
        self.broadcast(8).enumerate().map(op!(|(i, byte): (usize, u8)| (byte >> (i % 8)) & 1 == 1))
    }

    /// A byte for each eight flags, to write to any output. The last is filled up with zeros.
    #[doc(alias = "packbits", alias = "bitmask")]
    fn pack_bits(self) -> impl IndexedIterator<Item = u8> + use<Self>
    where
        Self: IndexedIterator<Item = bool>,
    {
        let padding = self.stream().repeat(false, 7);
        self.chain(padding).windows::<8>().step_by(8).map(op!(|flags: [bool; 8]| {
            let mut byte = 0u8;
            for bit in 0..8usize {
                byte |= (flags[bit] as u8) << bit;
            }
            byte
        }))
    }
}

impl<I: IndexedIterator> Bits for I {}
