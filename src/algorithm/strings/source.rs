//! Strings as the keys of a sort by words: see `kernels/device/sort/strings.h`.

use anywarp_core::Address;
use anywarp_cpu::algorithm::Words;

use crate::{
    Result,
    algorithm::{
        segments::offsets::RawOffsets,
        sort::{
            plan::WordCount,
            words::{KeySource, WORD_BYTES},
        },
    },
    codegen::Source,
    item::{Index, Param},
    raw::{Extent, Host, Open, RawSlice, Reader},
    runtime::{Kernel, Launcher},
};

/// `Strings` in the header.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct RawStrings<O> {
    pub text: RawSlice<u8>,
    pub offsets: RawOffsets<O>,
    /// Set by `prepare`.
    pub refused: Address,
}

impl<O: Reader<Item: Index>> KeySource for RawStrings<O> {
    type Mirror = Self;

    fn declare(source: &mut Source) -> [String; 2] {
        source.include("device/sort/strings.h");
        let (offsets, text) = (RawOffsets::<O>::declare(source), RawSlice::<u8>::declare(source));
        [format!("sort::Strings<{offsets}>"), format!("segments::CheckOffsets<{offsets}, {text}>")]
    }

    fn count(&self) -> &impl Extent {
        &self.offsets
    }

    /// Checked strings do not overlap.
    fn words(&self) -> WordCount {
        let all = self.text.bound() / WORD_BYTES;
        WordCount { longest: all, all }
    }

    fn scratch_bytes(&self) -> usize {
        size_of::<u32>()
    }

    fn prepare(&self, gpu: &mut Launcher<'_>, check: Kernel, refused: Address) -> Result<Self> {
        gpu.clear(refused, size_of::<u32>())?;
        self.offsets.launch_check(gpu, check, &self.text, [refused, 0])?;
        Ok(Self { refused, ..*self })
    }

    fn on_host(mut self, host: Host, sort: impl FnOnce(&dyn Words, usize)) {
        self.offsets.open(host);
        if self.offsets.check(host, host.open(&mut self.text)) {
            let words = StringWords { host, text: host.numbers(&self.text), offsets: self.offsets };
            sort(&words, self.offsets.bound());
        }
    }
}

/// A word is seven bytes, and then how many were left: up to seven, or eight for more.
struct StringWords<'a, O> {
    host: Host,
    text: &'a [u8],
    offsets: RawOffsets<O>,
}

impl<O: Reader<Item: Index>> Words for StringWords<'_, O> {
    fn fill(&self, depth: usize, indices: &[usize], words: &mut [u64]) {
        for (word, &index) in words.iter_mut().zip(indices) {
            let range = self.offsets.range(self.host, index);
            let begin = range.end.min(range.start + 7 * depth);
            let left = (range.end - begin).min(8);
            let bytes = self.text[begin..].first_chunk().copied().unwrap_or_else(|| {
                std::array::from_fn(|i| self.text.get(begin + i).copied().unwrap_or(0))
            });
            *word = u64::from_be_bytes(bytes) & !(u64::MAX >> (8 * left.min(7))) | left as u64;
        }
    }

    fn continues(&self, _: usize, word: u64) -> bool {
        word as u8 == 8
    }

    fn shared(&self, depth: usize, most: usize, indices: &[usize]) -> usize {
        let rest = |index: usize| &self.text[self.offsets.range(self.host, index)][7 * depth..];
        let (first, mut words) = (rest(indices[0]), most);
        for other in indices.iter().map(|&index| rest(index)) {
            // A string that ends with a word does not go on after it.
            words = words.min((other.len() - 1) / 7);
            while first[..7 * words] != other[..7 * words] {
                words /= 2;
            }
            if words == 0 {
                break;
            }
        }
        words
    }
}
