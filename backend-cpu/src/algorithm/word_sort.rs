//! The argsort of keys of any length. It sorts pairs of a word and an index, and then each run of
//! equal words by the words that follow.
#![allow(unsafe_code)] // The radix sort takes its columns as pointers.

use std::sync::Mutex;

use super::{KeyKind, RadixSort, for_each_task};

/// Keys, as sequences of words that order as the keys do.
pub trait Words: Sync {
    /// Sets each of `words` to word `depth` of the key at its place in `indices`.
    fn fill(&self, depth: usize, indices: &[usize], words: &mut [u64]);

    /// Whether more words follow `word`, which is word `depth` of some key.
    fn continues(&self, depth: usize, word: u64) -> bool;

    /// How many words, from `depth` on and at most `most`, the keys at `indices` all share and go on
    /// after. Fewer is no error.
    fn shared(&self, _depth: usize, _most: usize, _indices: &[usize]) -> usize {
        0
    }
}

/// The keys of one task.
const TASK_LEN: usize = 1 << 14;

/// The keys that stay in the first-level cache while `fill` visits each several times.
const FILL_LEN: usize = 256;

/// Sets `indices` to those of a stable sort of as many `keys`. `scratch` is three times as long.
pub fn sort_by_words(
    keys: &dyn Words,
    descending: bool,
    indices: &mut [usize],
    scratch: &mut [u64],
) {
    indices.iter_mut().zip(0..).for_each(|(index, place)| *index = place);
    let (words, spare) = scratch.split_at_mut(indices.len());
    let whole = Part { depth: 0, idle: 0, words, indices, spare };
    let sort = Sort { keys, descending };
    if whole.words.len() <= TASK_LEN {
        return sort.alone(vec![whole]);
    }

    // All threads share each long run. The short ones between those make up tasks.
    let mut long = vec![whole];
    while let Some(mut part) = long.pop() {
        let chunks = part.indices.chunks(TASK_LEN).zip(part.words.chunks_mut(TASK_LEN));
        in_parallel(chunks.collect(), |(indices, words)| sort.fill(part.depth, indices, words));
        sort.by_word(&mut part);
        let mut tasks = Vec::new();
        while !part.words.is_empty() {
            let last = part.words[TASK_LEN.min(part.words.len()) - 1];
            let is_before = |&word: &u64| word != last && (word < last) != descending;
            let start = part.words.partition_point(is_before);
            let end = start + part.words[start..].partition_point(|&word| word == last);
            if end - start < TASK_LEN {
                tasks.push(part.take(end));
            } else {
                tasks.push(part.take(start));
                sort.push_ties(part.take(end - start), &mut long);
            }
        }
        in_parallel(tasks, |task| {
            let mut runs = Vec::new();
            sort.push_ties(task, &mut runs);
            sort.alone(runs);
        });
    }
}

fn in_parallel<T: Send>(tasks: Vec<T>, work: impl Fn(T) + Sync) {
    let tasks: Vec<_> = tasks.into_iter().map(|task| Mutex::new(Some(task))).collect();
    for_each_task(tasks.len(), &|number| {
        work(anywarp_core::lock(&tasks[number]).take().expect("each task runs once"));
    });
}

/// Keys that agree in all the words before `depth`.
struct Part<'a> {
    depth: usize,
    /// For how many of those words no key has left the part.
    idle: usize,
    words: &'a mut [u64],
    indices: &'a mut [usize],
    /// Twice as long as the others.
    spare: &'a mut [u64],
}

impl<'a> Part<'a> {
    /// Removes its first `len` keys.
    fn take(&mut self, len: usize) -> Part<'a> {
        const FITS: &str = "a part has so many keys";
        let is_whole = len == self.words.len();
        let idle = if len == 0 { 0 } else { std::mem::take(&mut self.idle) };
        Part {
            depth: self.depth,
            idle: if is_whole { idle } else { 0 },
            words: self.words.split_off_mut(..len).expect(FITS),
            indices: self.indices.split_off_mut(..len).expect(FITS),
            spare: self.spare.split_off_mut(..2 * len).expect(FITS),
        }
    }
}

struct Sort<'a> {
    keys: &'a dyn Words,
    descending: bool,
}

impl Sort<'_> {
    /// Sorts `parts` on this thread.
    fn alone(&self, mut parts: Vec<Part<'_>>) {
        while let Some(mut part) = parts.pop() {
            self.fill(part.depth, part.indices, part.words);
            self.by_word(&mut part);
            self.push_ties(part, &mut parts);
        }
    }

    fn fill(&self, depth: usize, indices: &[usize], words: &mut [u64]) {
        for (indices, words) in indices.chunks(FILL_LEN).zip(words.chunks_mut(FILL_LEN)) {
            self.keys.fill(depth, indices, words);
        }
    }

    fn by_word(&self, Part { words, indices, spare, .. }: &mut Part<'_>) {
        let sort = RadixSort {
            key_bytes: size_of::<u64>(),
            kind: KeyKind::Unsigned,
            descending: self.descending,
            bits: 0..u64::BITS,
            value_bytes: size_of::<usize>(),
        };
        assert!(
            indices.len() == words.len() && size_of_val(*spare) >= sort.scratch_bytes(words.len())
        );
        let [keys, scratch] = [words.as_mut_ptr(), spare.as_mut_ptr()].map(<*mut u64>::cast);
        // SAFETY: they are three separate slices, of the lengths just checked.
        unsafe { sort.run(keys, indices.as_mut_ptr().cast(), words.len(), scratch) }
    }

    /// Adds the runs of equal words in `sorted` that later words may tell apart.
    fn push_ties<'a>(&self, mut sorted: Part<'a>, runs: &mut Vec<Part<'a>>) {
        while let Some(start) = sorted.words.windows(2).position(|pair| pair[0] == pair[1]) {
            sorted.take(start);
            let word = sorted.words[0];
            let run = sorted.take(sorted.words.iter().take_while(|&&other| other == word).count());
            if self.keys.continues(run.depth, word) {
                // A long common prefix is skipped in steps that double.
                let skipped = self.keys.shared(run.depth + 1, run.idle, run.indices);
                let idle = if skipped < run.idle { 0 } else { 2 * run.idle + 1 };
                runs.push(Part { depth: run.depth + 1 + skipped, idle, ..run });
            }
        }
    }
}
