//! How the rows of a grouping are combined: see `Pairs` and `Keys` in `kernels/device/groups/table.h`.

use anywarp_cpu::algorithm as cpu;

use crate::{
    codegen::Source,
    item::{
        Item, SortKey,
        key::{compare, hash},
        template,
    },
    raw::{Host, RawOp},
};

/// How rows of type `R` are combined. In C++ it is a type alone.
pub(super) trait Combining<R>: Copy + Send + Sync + 'static {
    type Key: SortKey;
    const ROUNDS: bool;

    fn declare(source: &mut Source) -> String;

    fn key(row: &R) -> &Self::Key;

    fn merge(self, host: Host, a: R, b: R) -> R;
}

/// Rows that are keys alone.
#[derive(Clone, Copy)]
pub(super) struct Keys;

impl<K: SortKey> Combining<K> for Keys {
    type Key = K;
    const ROUNDS: bool = false;

    fn declare(source: &mut Source) -> String {
        template!(source, "groups::Keys", K)
    }

    #[inline(always)]
    fn key(row: &K) -> &K {
        row
    }

    #[inline(always)]
    fn merge(self, _: Host, a: K, _: K) -> K {
        a
    }
}

/// Pairs of a key and a value, under an operator that goes [by atomics](crate::Op::BY_ATOMICS).
#[derive(Clone, Copy)]
pub(super) struct Pairs<F>(pub F);

impl<K: SortKey, V: Item, F: RawOp<(V, V), Output = V>> Combining<(K, V)> for Pairs<F> {
    type Key = K;
    const ROUNDS: bool = F::GROUPING.shows();

    fn declare(source: &mut Source) -> String {
        template!(source, "groups::Pairs", (K, V), F)
    }

    #[inline(always)]
    fn key(row: &(K, V)) -> &K {
        &row.0
    }

    #[inline(always)]
    fn merge(self, host: Host, a: (K, V), b: (K, V)) -> (K, V) {
        (a.0, self.0.call(host, (a.1, b.1)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct OnHost<C>(pub Host, pub C);

impl<R, C: Combining<R>> cpu::Grouper<R> for OnHost<C> {
    const LONGEST_CHAIN: Option<u8> = if C::ROUNDS { Some(32) } else { None };

    #[inline(always)]
    fn hash(self, row: &R) -> u64 {
        hash(C::key(row), 0)
    }

    #[inline(always)]
    fn ties(self, a: &R, b: &R) -> bool {
        compare(C::key(a), C::key(b)).is_eq()
    }

    #[inline(always)]
    fn merge(self, a: R, b: R) -> R {
        self.1.merge(self.0, a, b)
    }
}
