//! Which bytes of the simulator's memory have been written.

use std::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// A bit for each byte. Bytes past the last bit count as written, so all do by default.
#[derive(Default)]
pub(crate) struct Written(Box<[AtomicU64]>);

#[allow(dead_code)] // Unused where the simulator is not compiled in.
impl Written {
    pub fn nothing(bytes: usize) -> Self {
        Self((0..bytes.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn forget(&mut self) {
        self.0.fill_with(AtomicU64::default);
    }

    #[inline(always)]
    pub fn has(&self, offset: usize) -> bool {
        self.0.get(offset / 64).is_none_or(|word| word.load(Relaxed) >> (offset % 64) & 1 != 0)
    }

    /// Several streams may mark their own parts of one buffer at once.
    #[inline(always)]
    pub fn mark(&self, Range { mut start, end }: Range<usize>) {
        while start < end
            && let Some(word) = self.0.get(start / 64)
        {
            let count = (end - start).min(64 - start % 64);
            let bits = u64::MAX >> (64 - count) << (start % 64);
            if word.load(Relaxed) & bits != bits {
                word.fetch_or(bits, Relaxed);
            }
            start += count;
        }
    }
}

#[test]
fn just_the_marked_bytes_are_written() {
    for marked in [0..0, 3..4, 60..70, 64..128, 1..199] {
        let written = Written::nothing(200);
        written.mark(marked.clone());
        assert!((0..200).all(|offset| written.has(offset) == marked.contains(&offset)));
    }
}
