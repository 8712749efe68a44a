//! Checks offsets, and marks where segments start.

use std::sync::atomic::Ordering;

use anywarp_core::Address;
use anywarp_cpu::algorithm as cpu;

use super::offsets::{RawOffsets, SegmentBounds};
use crate::{
    BackendKind, Result,
    buffer::DeviceVec,
    codegen::Source,
    item::{Index, template},
    iterator::{Access, IndexedIterator, ItemCount, Output},
    raw::{Algorithm, At, Extent, Host, Length, RawRepeat, RawSlice, Reader, extent, mirror},
    runtime::{Arena, Call, Launcher, Stream},
};

/// The items whose marks share a word.
fn per_word(stream: &Stream) -> usize {
    if Call::dry_run(stream).backend() == BackendKind::Cpu {
        size_of::<u32>()
    } else {
        u32::BITS as usize
    }
}

/// Where some segments start. If their offsets are bad, so is the result of any call that binds it.
pub(crate) struct SegmentHeads {
    /// One word that is not zero if they are bad, and then a bit for each item. On `cpu` that is a
    /// byte, which takes no lock to set and no shift to read.
    pub words: DeviceVec<u32>,
    pub items: ItemCount,
}

impl SegmentHeads {
    pub fn of<O>(items: &impl IndexedIterator, bounds: &SegmentBounds<O>) -> Result<Self>
    where
        O: IndexedIterator<Item: Index>,
    {
        let (stream, items) = (items.stream(), ItemCount::of(items)?);
        Ok(Self {
            words: mark(stream, &items, bounds, items.bound.div_ceil(per_word(stream)))?,
            items,
        })
    }

    /// The first of those words alone.
    pub fn refusal(
        items: &impl IndexedIterator,
        bounds: &SegmentBounds<impl IndexedIterator<Item: Index>>,
    ) -> Result<DeviceVec<u32>> {
        mark(items.stream(), &ItemCount::of(items)?, bounds, 0)
    }

    /// Present for the first item, and for each at which a segment starts or ends.
    pub fn bind(&self, call: &mut Call) -> Result<Heads> {
        let bits = self.words.slice(1..).bind(call)?;
        Ok(Heads {
            words: bits.address,
            len: self.items.bound.min(bits.bound() * per_word(self.words.stream())),
        })
    }
}

/// The words of [`SegmentHeads`], with so many for the `heads`: all or none.
fn mark(
    stream: &Stream,
    items: &ItemCount,
    bounds: &SegmentBounds<impl IndexedIterator<Item: Index>>,
    heads: usize,
) -> Result<DeviceVec<u32>> {
    let mut call = Call::new(stream);
    let (offsets, items) = (bounds.bind(&mut call)?, items.bind(&mut call)?);
    let mut words = DeviceVec::<u32>::unwritten(stream, 1 + heads)?;
    let marks = words.bind_output(&mut call, Access::Overwrite(&Length::exact(1 + heads)))?;
    call.run(MarkHeadsJob { offsets, items, marks }).map(|()| words)
}

/// A filtering reader of the bits of [`SegmentHeads`].
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Heads {
    words: Address,
    len: usize,
}

mirror!([] Heads { [] words, len } = "device/segments/offsets.h", "segments::Heads");
extent!([] Heads => |this, _| this.len);

impl Reader for Heads {
    type Item = u8;

    #[inline(always)]
    fn get(&self, at: At) -> Option<u8> {
        RawSlice::<u8>::new(self.words, Length::exact(self.len)).get(at).filter(|&mark| mark != 0)
    }
}

#[derive(Clone, Copy)]
struct MarkHeadsJob<R> {
    offsets: RawOffsets<R>,
    items: Length,
    /// The words of [`SegmentHeads`].
    marks: RawSlice<u32>,
}

impl<R: Reader<Item: Index>> Algorithm for MarkHeadsJob<R> {
    fn recipe(source: &mut Source) {
        let kernel = template!(source, "segments::CheckOffsets", RawOffsets<R>, Length);
        source.kernel(kernel);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let refused = self.marks.address;
        gpu.clear(refused, self.marks.bound() * size_of::<u32>())?;
        let marks = [refused, if self.marks.bound() > 1 { refused + size_of::<u32>() } else { 0 }];
        self.offsets.launch_check(gpu, gpu.kernel(0), &self.items, marks)
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut offsets, mut items, marks } = self;
        let (count, len) = (host.open(&mut offsets), host.open(&mut items));
        host.copy(RawRepeat { value: 0, len: marks.bound() }, marks);
        host.put(&marks, 0, (!offsets.check(host, len)).into());
        let bytes = RawSlice::new(marks.address, Length::exact(marks.bound() * size_of::<u32>()));
        let heads = &host.atomic_bytes(&bytes)[size_of::<u32>()..];
        if heads.is_empty() {
            return;
        }
        let mark = move |item: usize| {
            if item < len {
                heads[item].store(1, Ordering::Relaxed);
            }
        };
        mark(0);
        cpu::for_each(count, move |segment| {
            let range = offsets.range(host, segment);
            if segment == 0 {
                mark(range.start);
            }
            if !range.is_empty() {
                mark(range.end);
            }
        });
    }
}
