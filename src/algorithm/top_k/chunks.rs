//! The first `k` items of each row's sort, for any `k`, by sorting two short lists.
//!
//! Cut a row into chunks, and rank those by their best keys. The row's first `k` lie in the first `k`
//! chunks, or in what is left over at its end. With chunks of `sqrt(width / k)` items, the best keys
//! and the candidates are each `sqrt(width * k)` long.

use std::marker::PhantomData;

use super::{declare_order, is_narrow};
use crate::{
    Result,
    algorithm::{
        segments::Segmented,
        sort::{
            order::Order,
            rank::{check_index, counting},
            wide::{self, Scope},
        },
    },
    buffer::DeviceVec,
    item::{Index, SortKey, key::compare, zeroed},
    iterator::{DeviceIterator, IndexedIterator, Output},
    op,
    op::Op,
    raw::{Grouping, Host, RawOp, mirror},
    runtime::{Call, Stream},
    store,
};

/// Candidates are numbered in 32 bits.
pub(crate) fn takes<I: DeviceIterator>(width: usize, k: usize) -> bool {
    is_narrow::<I>() && k > 0 && u32::try_from(width).is_ok()
}

/// Writes the first `k` of each of `rows`. `scope` says how to sort as many rows of another width, of
/// which only the first `k` places are wanted.
pub(crate) fn write<K: SortKey, J: Index, S: Scope>(
    items: &impl IndexedIterator<Item = K>,
    [rows, width]: [usize; 2],
    (k, descending): (usize, bool),
    scope: impl Fn(usize) -> S,
    output: impl Output<Item = (J, K)>,
) -> Result<()> {
    const SHORTEST_CHUNK: usize = 4;
    const FEWEST_ITEMS: usize = 1 << 22;
    check_index::<J>(width)?;
    let (stream, order, k) = (items.stream(), Order::whole::<K>(descending), k.min(width));
    let chunk = 1 << (width / k.max(1)).isqrt().max(1).ilog2();
    // Otherwise every item is left over. A recording has to cover every size.
    let pays = chunk >= SHORTEST_CHUNK && rows * width >= FEWEST_ITEMS || store::is_recording();
    let (chunks, picked) = if pays { (width / chunk, k) } else { (0, 0) };
    let chosen = match pays {
        true => best_chunks(items, [rows, width, chunk, k], order, &scope)?,
        false => DeviceVec::unwritten(stream, 0)?,
    };

    // Candidates stay in their order, which breaks ties.
    let (count, shift) = (width - (chunks - picked) * chunk, chunk.ilog2());
    let index_of = op!(|(row, candidate): (usize, u32)| {
        let (rank, candidate) = (candidate as usize >> shift, candidate as usize);
        let number = if rank < picked {
            chosen[row * picked + rank] as usize
        } else {
            rank + chunks - picked
        };
        (row, (number << shift) + (candidate & (chunk - 1)))
    });
    let candidates = firsts(stream, rows, count);
    let places =
        (&candidates).map(&index_of).map(op!(|(row, at): (usize, usize)| row * width + at));
    let numbers = (&candidates).map(op!(|(_, number): (usize, u32)| number));
    let (mut keys, mut numbers) = items.gather(places).zip(numbers).unzip()?;
    wide::sort_pairs(&scope(count), &mut keys, &mut numbers, order)?;

    let (results, numbers) = (firsts(stream, rows, k), numbers.as_slice());
    let found = (&results)
        .map(op!(|(row, rank): (usize, u32)| (row, numbers[row * count + rank as usize])));
    let indices = found.map(&index_of).map(op!(|(_, at): (usize, usize)| at));
    let keys = keys.iter().gather((&results).map(place_among(count)));
    counting::<J>(stream, width).gather(indices).zip(keys).write_to(output)
}

/// The numbers of each row's `k` best chunks, in ascending order.
fn best_chunks<K: SortKey, S: Scope>(
    items: &impl IndexedIterator<Item = K>,
    [rows, width, chunk, k]: [usize; 4],
    order: Order,
    scope: impl Fn(usize) -> S,
) -> Result<DeviceVec<u32>> {
    let (stream, chunks) = (items.stream(), width / chunk);
    // What is left over is one more segment.
    let segments = chunks + 1;
    let offsets = stream
        .range(0..=rows * segments)
        .map(op!(|i: usize| i / segments * width + i % segments * chunk));
    let best = items.segments(offsets).reduce_or(zeroed(), Earlier(order, PhantomData))?;
    let all = firsts(stream, rows, chunks);
    let numbers = (&all).map(op!(|(_, number): (usize, u32)| number));
    let (mut keys, mut numbers) =
        best.iter().gather((&all).map(place_among(segments))).zip(numbers).unzip()?;
    drop(best);
    wide::sort_pairs(&scope(chunks), &mut keys, &mut numbers, order)?;
    let mut chosen =
        numbers.iter().gather(firsts(stream, rows, k).map(place_among(chunks))).collect()?;
    wide::sort(&scope(k), &mut chosen, Order::whole::<u32>(false)).map(|()| chosen)
}

/// The row and the column of the first `count` places of each of `rows`.
fn firsts(stream: &Stream, rows: usize, count: usize) -> impl IndexedIterator<Item = (usize, u32)> {
    stream.range(0..rows * count).map(op!(move |i: usize| (i / count, (i % count) as u32)))
}

/// The index of a row and a column, in rows of `width`.
fn place_among(width: usize) -> impl Op<((usize, u32),), Output = usize> {
    op!(move |(row, column): (usize, u32)| row * width + column as usize)
}

/// Of two keys, one that a sort would not put after the other.
#[derive(Clone, Copy)]
#[repr(C)]
struct Earlier<K>(Order, PhantomData<K>);

mirror!([K: SortKey] Earlier<K> { [] 0 as order } = "device/top_k/words.h",
    |source| format!("top_k::Earlier<{}, {}>", declare_order::<K>(source), K::declare(source)), writes: false);

impl<K: SortKey> Op<(K, K)> for Earlier<K> {
    type Output = K;
    type Raw = Self;

    fn bind(&self, _: &mut Call) -> Result<Self> {
        Ok(*self)
    }
}

impl<K: SortKey> RawOp<(K, K)> for Earlier<K> {
    type Output = K;
    const GROUPING: Grouping = Grouping::Free;

    #[inline(always)]
    fn call(&self, _: Host, (a, b): (K, K)) -> K {
        if compare(&b, &a).is_lt() != (self.0.descending != 0) { b } else { a }
    }
}
