//! Joins: the right side is sorted and becomes a map, in which the left side looks its keys up.

use super::DeviceMap;
use crate::{
    Error, ErrorKind, Result,
    algorithm::{
        order::SameKey,
        rearrange::Rearrange,
        runs::Group,
        sort::{Sort, rank::check_index},
    },
    buffer::DeviceVec,
    item::{Index, Item, SortKey},
    iterator::{DeviceIterator, IndexedIterator, Numbered, consume::copy},
    op,
    op::{Nullable, Op, Sum, builtin::First},
    raw::NumberStep,
};

/// The pairs of items that have equal keys. See [`Keyed::join`](super::Keyed::join).
#[derive(Clone, Copy, Debug)]
#[must_use = "a join does nothing until it is collected"]
pub struct Join<L, R> {
    pub(super) left: L,
    pub(super) right: R,
}

/// A join that keeps the left items without a match. See [`Keyed::left_join`](super::Keyed::left_join).
#[derive(Clone, Copy, Debug)]
#[must_use = "a join does nothing until it is collected"]
pub struct LeftJoin<L, R>(pub(super) Join<L, R>);

/// Stands for the right index of a left item that has no match.
const UNMATCHED: u32 = u32::MAX;

impl<K: SortKey, L: DeviceIterator<Item = K>, R: DeviceIterator<Item = K>> Join<L, R> {
    /// The left and the right index of each pair, in new vectors. Waits for their number.
    #[anywarp_macros::call]
    pub fn collect<J: Index>(self) -> Result<(DeviceVec<J>, DeviceVec<J>)> {
        self.pairs(false, op!(|(left, right): (J, u32)| (left, J::from(right).unwrap())))
    }

    /// `finish` makes a result of a left and a right index.
    fn pairs<J: Index, T: Item>(
        self,
        keeps_unmatched: bool,
        finish: impl Op<((J, u32),), Output = (J, T)>,
    ) -> Result<(DeviceVec<J>, DeviceVec<T>)> {
        let (stream, right_len) = (self.left.stream().clone(), copy::bound(&self.right)?);
        check_index::<J>(copy::bound(&self.left)?.max(right_len))?;
        if right_len >= UNMATCHED as usize {
            let message =
                format!("a join's right side has fewer than 2^32 - 1 items, not {right_len}");
            return Err(Error::new(
                ErrorKind::Unsupported,
                message + "; swap the sides, or join parts",
            ));
        }
        let right = Numbered { inner: self.right.on(&stream), step: NumberStep::<u32>::default() };
        let left = Numbered { inner: self.left, step: NumberStep::<J>::default() };
        let (mut order, mut sorted) = right.unzip()?;
        sorted.sort_pairs(&mut order)?;
        let places = stream.range(0..order.len() as u32).map(op!(|place: u32| (place, 1u32)));
        let (keys, runs) =
            places.by_key_with(sorted.iter(), SameKey).reduce((First, Sum)).collect()?;
        drop(sorted);

        if keys.len() == order.len() {
            drop(runs);
            let map = DeviceMap::of_distinct(&keys, &order)?;
            let pair = op!(|(index, key): (J, K)| {
                Some((index, map.get(key).or(keeps_unmatched.then_some(UNMATCHED))?))
            });
            return left.filter_map(pair).map(finish).unzip();
        }

        let map = DeviceMap::of_distinct(&keys, &runs)?;
        drop((keys, runs));
        let find = op!(|(index, key): (J, K)| {
            let (start, len) = map.get(key).or(keeps_unmatched.then_some((UNMATCHED, 1)))?;
            Some((index, start, len))
        });
        let (indices, starts, lens) = left.filter_map(find).unzip()?;
        drop(map);
        let total = lens.iter().map(op!(|len: u32| len as usize)).sum().wait()?;
        let mut pairs =
            (DeviceVec::unwritten(&stream, total)?, DeviceVec::unwritten(&stream, total)?);
        let pair = op!(|((index, start), rank): ((J, u32), usize)| {
            (index, if start == UNMATCHED { start } else { order[start as usize + rank] })
        });
        let copies = indices.iter().zip(starts.iter()).expand(lens.iter())?;
        copies.map(pair).map(finish).write_to(&mut pairs)?;
        Ok(pairs)
    }
}

impl<K: SortKey, L: DeviceIterator<Item = K>, R: DeviceIterator<Item = K>> LeftJoin<L, R> {
    /// The left and the right index of each pair, in new vectors. Waits for their number.
    #[anywarp_macros::call]
    pub fn collect<J: Index>(self) -> Result<(DeviceVec<J>, DeviceVec<Nullable<J>>)> {
        let finish = op!(|(left, right): (J, u32)| match right {
            UNMATCHED => (left, Nullable::<J>::Null),
            right => (left, Nullable::Valid(J::from(right).unwrap())),
        });
        self.0.pairs(true, finish)
    }
}
