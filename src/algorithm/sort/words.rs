//! The argsort of keys of any length: see `kernels/device/sort/words.h`.

use std::ops::Range;

use anywarp_core::Address;
use anywarp_cpu::algorithm::Words;

use super::{
    host::Indirect,
    order::Order,
    plan::{Input, SPLIT, Sizes, WordCount, is_long},
};
use crate::{
    Result,
    buffer::DeviceVec,
    codegen::Source,
    iterator::{Access, Output},
    raw::{Algorithm, Extent, Host, Length, RawSlice},
    runtime::{Arena, Call, Kernel, Launcher, Program, args},
};

/// `word_bytes` and `word_bits` in the header.
pub(crate) const WORD_BYTES: usize = 6;
const WORD_BITS: u32 = 51;

/// Keys that are bound to a call: a `Source` of the header.
pub(crate) trait KeySource: Copy + Send + Sync + 'static {
    /// How the kernels take it.
    type Mirror: Copy;

    /// The C++ types of `Mirror`, and of the one kernel that `prepare` launches.
    fn declare(source: &mut Source) -> [String; 2];

    /// How many keys there can be.
    fn count(&self) -> &impl Extent;

    fn words(&self) -> WordCount;

    /// The bytes of scratch that `prepare` takes.
    fn scratch_bytes(&self) -> usize;

    fn prepare(
        &self,
        gpu: &mut Launcher<'_>,
        kernel: Kernel,
        scratch: Address,
    ) -> Result<Self::Mirror>;

    /// Gives `sort` the keys and their number, unless they are faulty.
    fn on_host(self, host: Host, sort: impl FnOnce(&dyn Words, usize));
}

/// Writes the indices of a stable sort of `keys`, at least to the places in `wanted`.
pub(crate) fn run(
    mut call: Call,
    keys: impl KeySource,
    indices: &mut DeviceVec<u32>,
    descending: bool,
    wanted: Range<usize>,
) -> Result<()> {
    let indices = indices.bind_output(&mut call, Access::Overwrite(keys.count()))?;
    call.run(WordSortJob { keys, indices, descending, wanted: [wanted.start, wanted.end] })
}

#[derive(Clone, Copy)]
struct WordSortJob<S> {
    keys: S,
    indices: RawSlice<u32>,
    descending: bool,
    wanted: [usize; 2],
}

/// `WordData` in the header.
#[repr(C)]
struct WordData<S> {
    order: Order,
    words: [RawSlice<u64>; 2],
    indices: [RawSlice<u32>; 2],
    source: S,
}

impl<S: KeySource> Algorithm for WordSortJob<S> {
    const TAKES_MUCH_SCRATCH: bool = true;

    fn recipe(source: &mut Source) {
        let [keys, preparation] = S::declare(source);
        for kernel in ["Split", "Finish", "FirstWords"] {
            source.kernel(format!("sort::{kernel}<sort::WordData<{keys}>>"));
        }
        source.kernel(preparation);
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        kernel != SPLIT || is_long(program, self.keys.count().bound())
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { keys, indices, descending, wanted: [begin, end] } = *self;
        let (len, words) = (keys.count().bound(), Some(keys.words()));
        let (key_bytes, row_bytes) = (size_of::<u64>(), size_of::<u64>() + size_of::<u32>());
        let (longest, bits) = (len, WORD_BITS);
        let input = Input { len, longest, row_bytes, key_bytes, bits, words, segments: None };
        let sizes = Sizes::new(gpu, input);
        let (plan, words, spare, own) = gpu.scratch(|arena| {
            let words = [(); 2].map(|()| column(arena, len));
            (
                sizes.plan(arena, begin..end),
                words,
                column(arena, len),
                arena.take(keys.scratch_bytes()),
            )
        })?;

        let order = Order::of_bits(WORD_BITS, descending);
        let (first_words, preparation) = (gpu.kernel(2), gpu.kernel(3));
        let source = keys.prepare(gpu, preparation, own)?;
        let data = WordData { order, words, indices: [indices, spare], source };
        gpu.launch(first_words, first_words.tiles(len), args![data])?;
        sizes.launch(gpu, &plan, args![data, plan])
    }

    fn host_scratch(&self) -> usize {
        Arena::measure(|arena| Indirect::new(self.keys.count().bound(), arena))
    }

    fn run_on_host(self, host: Host, mut scratch: Arena) {
        self.keys.on_host(host, |keys, len| {
            let sorted = Indirect::new(len, &mut scratch).sort(host, keys, self.descending);
            let narrow = |place| host.put(&self.indices, place, host.item(&sorted, place) as u32);
            anywarp_cpu::algorithm::for_each(len, narrow);
        });
    }
}

fn column<T>(arena: &mut Arena, len: usize) -> RawSlice<T> {
    RawSlice::new(arena.take(len * size_of::<T>()), Length::exact(len))
}
