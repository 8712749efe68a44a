//! Flags as the bits of bytes: see `kernels/iter/masks.h`.

use std::sync::atomic::Ordering::Relaxed;

use super::{At, RawSlice, Reader, Writer, extent, mirror};

/// The flags in a reader's bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct UnpackedBits<R> {
    inner: R,
    /// The word that the host has sought, with a bit above it to say so.
    sought: u64,
}

const WORD_BITS: usize = u32::BITS as usize;

mirror!([R: Reader] UnpackedBits<R> { [inner] sought as host_only } = "iter/masks.h", "UnpackedBits"<R>);
extent!([R: Reader<Item = u8>] UnpackedBits<R> => |this, count| 8 * this.inner.length(count),
seek: |this, at| {
    let first = at.index() / WORD_BITS * size_of::<u32>();
    let bytes = first..this.inner.bound().min(first + size_of::<u32>());
    let word = bytes.rev().fold(0, |word, i| word << 8 | u64::from(at.host().item(&this.inner, i)));
    this.sought = word | 1 << WORD_BITS;
    8 * first + WORD_BITS
});

impl<R> UnpackedBits<R> {
    pub(crate) fn new(inner: R) -> Self {
        Self { inner, sought: 0 }
    }
}

impl<R: Reader<Item = u8>> Reader for UnpackedBits<R> {
    type Item = bool;

    #[inline(always)]
    fn get(&self, at: At) -> Option<bool> {
        Some(match self.sought {
            0 => at.host().item(&self.inner, at.index() / 8) >> (at.index() % 8) & 1 == 1,
            word => word as u32 >> (at.index() as u32 % u32::BITS) & 1 == 1,
        })
    }
}

/// A byte for each eight of a reader's flags. A kernel keeps their number in the second field.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PackedBits<R>(pub(crate) R, pub(crate) usize);

mirror!([R: Reader] PackedBits<R> { [0 as inner] 1 as len } = "iter/masks.h", "PackedBits"<R>);
extent!([R: Reader] PackedBits<R> => |this, count| this.0.length(count).div_ceil(8));

impl<R: Reader<Item = bool>> Reader for PackedBits<R> {
    type Item = u8;

    #[inline(always)]
    fn get(&self, at: At) -> Option<u8> {
        let (first, count) = (8 * at.index(), self.0.bound() - 8 * at.index());
        let pack = |count| {
            let flag = at.host().items(&self.0, first..first + count);
            (0..count).fold(0, |byte, bit| byte | u8::from(flag(bit)) << bit)
        };
        // A constant count unrolls.
        Some(if count >= 8 { pack(8) } else { pack(count) })
    }
}

/// Writes flags to the bits of some bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BitPlaces(pub(crate) RawSlice<u8>);

mirror!([] BitPlaces { [0 as inner] } = "iter/masks.h", "BitPlaces");
extent!([] BitPlaces => |this, count| 8 * this.0.length(count));

impl Writer for BitPlaces {
    type Item = bool;

    #[inline(always)]
    fn put(&self, at: At, flag: bool) {
        let (byte, bit) = (&at.host().atomic_bytes(&self.0)[at.index() / 8], at.index() % 8);
        if (byte.load(Relaxed) >> bit & 1 == 1) != flag {
            byte.fetch_xor(1 << bit, Relaxed);
        }
    }
}
