//! Checks offsets, and marks where segments start.

use std::sync::atomic::{AtomicU32, Ordering};

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use super::offsets::{Cuts, ItemCount, RawOffsets};
use crate::{
    DeviceVec, IndexedIterator, Output, Result,
    iter::{Access, Index},
    raw::{Extent, Length, Reader, fixed_extent, twin},
    runtime::{Call, Job, Launcher, args},
    source::{Source, template},
};

const WORD_BITS: usize = u32::BITS as usize;

/// Where some segments start. If their offsets are bad, so is the result of any call that binds it.
pub(super) struct SegmentHeads {
    /// One word that is not zero if they are bad, and then a bit for each item.
    pub words: DeviceVec<u32>,
    pub items: ItemCount,
}

impl SegmentHeads {
    pub fn of<O>(items: &impl IndexedIterator, cuts: &Cuts<O>) -> Result<Self>
    where
        O: IndexedIterator<Item: Index>,
    {
        let (stream, items) = (items.stream(), ItemCount::of(items)?);
        let mut call = Call::new(stream);
        let (offsets, length) = (cuts.bind(&mut call)?, items.bind(&mut call)?);
        let len = 1 + items.bound.div_ceil(WORD_BITS);
        let mut words = DeviceVec::<u32>::unwritten(stream, len)?;
        let refused = words.bind_output(&mut call, Access::Overwrite(&Length::exact(len)))?.address;
        call.run(MarkHeadsJob { offsets, items: length, refused, words: len })?;
        Ok(Self { words, items })
    }

    /// Present for the first item, and for each at which a segment starts or ends.
    pub fn bind(&self, call: &mut Call) -> Result<Heads> {
        let bits = self.words.slice(1..).bind(call)?;
        Ok(Heads { words: bits.address, len: self.items.bound.min(bits.bound() * WORD_BITS) })
    }
}

/// A filtering reader of the bits of [`SegmentHeads`].
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Heads {
    words: Address,
    len: usize,
}

twin!([] Heads = "device/segments/offsets.h", "segments::Heads");

fixed_extent!([] Heads);

impl Reader for Heads {
    type Item = u8;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<u8> {
        // SAFETY: the call keeps the words, which have a bit for each index.
        let word = unsafe { (self.words as *const u32).add(index / WORD_BITS).read() };
        (word >> (index % WORD_BITS) & 1 == 1).then_some(0)
    }
}

#[derive(Clone, Copy)]
struct MarkHeadsJob<R> {
    offsets: RawOffsets<R>,
    items: Length,
    refused: Address,
    words: usize,
}

impl<R> MarkHeadsJob<R> {
    fn heads(&self) -> Address {
        self.refused + size_of::<u32>()
    }
}

impl<R: Reader<Item: Index>> Job for MarkHeadsJob<R> {
    fn recipe(source: &mut Source) {
        let kernel = template!(source, "segments::CheckOffsets", RawOffsets<R>, Length);
        source.kernel(kernel);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (kernel, heads) = (gpu.kernel(0), self.heads());
        let blocks = kernel.tiles(self.offsets.bound()).clamp(1, gpu.max_blocks(kernel));
        gpu.clear(self.refused, self.words * size_of::<u32>())?;
        gpu.launch(kernel, blocks, args![self.offsets, self.items, self.refused, heads])
    }

    unsafe fn run_on_host(self, _: Address) {
        let (Self { mut offsets, mut items, refused, words }, heads) = (self, self.heads());
        // SAFETY: the call is running and has entered the words. Threads share one only atomically.
        unsafe {
            host::for_each(words, move |i| (refused as *mut u32).add(i).write(0));
            let (count, len) = (offsets.open(), items.open());
            let good = offsets.check(count, len);
            (refused as *mut u32).write((!good).into());
            let mark = move |item: usize| {
                if item < len {
                    let word = AtomicU32::from_ptr((heads as *mut u32).add(item / WORD_BITS));
                    word.fetch_or(1 << (item % WORD_BITS), Ordering::Relaxed);
                }
            };
            mark(0);
            host::for_each(count, move |segment| {
                let range = offsets.range(segment);
                if segment == 0 {
                    mark(range.start);
                }
                if !range.is_empty() {
                    mark(range.end);
                }
            });
        }
    }
}
