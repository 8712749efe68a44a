//! Generic functions as another crate writes them, with public names alone.

use anywarp::{
    Ascending, Binning, ByKey, Comparable, ErrorKind, Outcome, Output, Result, SameKey, Weight,
    iter::{
        Contains, FilterMap, LowerBound, Merge, NoStart, Normal, Scan, Search, Unzip, UpperBound,
    },
    num_traits::Float,
    ops::First,
    prelude::*,
};

use crate::support::*;

#[test]
fn any_columns_can_be_sorted() {
    fn by_keys(mut keys: impl Columns<Item: SortKey>, mut values: impl Columns) -> Result<()> {
        keys.descending().sort_pairs(&mut values)?;
        keys.rows_mut(2).sort_pairs(values)
    }

    each_device(|device| {
        let (mut keys, mut values) = (device.upload(&[2u32, 4, 1, 3])?, device.upload(b"bdac")?);
        by_keys(&mut keys, &mut values)?;
        assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![3, 4, 1, 2], b"cdab".to_vec()));
        Ok(())
    });
}

#[test]
fn a_histogram_goes_to_any_output() {
    fn count<I: DeviceIterator>(
        items: I,
        bins: impl Binning<I::Item>,
        counts: impl Output<Item = u64>,
    ) -> Result<()> {
        items.histogram_into(bins, counts)
    }
    fn weigh<W: Weight>(pairs: &DeviceVec<(u8, W)>, totals: impl Output<Item = W>) -> Result<()> {
        pairs.iter().weighted_histogram_into(Bins::indices(2), totals)
    }

    each_device(|device| {
        let (x, bins) = (device.upload(&[2u8, 0, 2, 9])?, Bins::indices(3));
        let (mut plain, mut narrow) = (device.unfilled(3)?, device.filled(4, 7u8)?);
        count(x.iter(), bins, &mut plain)?;
        assert_eq!(plain.to_vec()?, [1, 0, 2]);
        let to_u8 = op!(|count: u64| count as u8);
        let refused = count(x.iter(), bins, narrow.slice_mut(..2).mapping(to_u8));
        assert_fails(refused, ErrorKind::InvalidArgument, "room for 2");
        count(x.iter(), bins, narrow.mapping(to_u8))?;
        assert_eq!(narrow.to_vec()?, [1, 0, 2, 7]);

        let (pairs, mut totals) = (device.upload(&[(0u8, 5), (0, -7)])?, device.filled(2, 9)?);
        weigh(&pairs, totals.scatter(device.range(0..2).rev()))?;
        assert_eq!(totals.to_vec()?, [0, -2]);
        Ok(())
    });
}

#[test]
fn lazy_calls_have_types_that_can_be_written() {
    fn sums<I: IndexedIterator<Item: Number>>(items: I) -> Scan<I, Sum, NoStart, false> {
        items.inclusive_scan(Sum)
    }
    type Searches<I> = (Search<I, I, LowerBound>, Search<I, I, UpperBound>, Search<I, I, Contains>);
    fn searches<I: IndexedIterator<Item: SortKey> + Copy>(x: I) -> Searches<I> {
        (x.lower_bound(x), x.upper_bound(x), x.contains(x))
    }
    fn merged<I: IndexedIterator + Copy>(x: I) -> Merge<I, I, ByKey<First, Ascending>> {
        x.merge_pairs(x)
    }
    fn present<I: DeviceIterator, U: Item, F>(items: I, op: F) -> FilterMap<I, F>
    where
        F: Op<(I::Item,), Output = Option<U>>,
    {
        items.filter_map(op)
    }

    each_device(|device| {
        let x = device.upload(&[1u32, 1, 4])?;
        assert_eq!(sums(x.iter()).collect()?.to_vec()?, [1, 2, 6]);
        let found = zip(searches(x.iter())).collect()?;
        assert_eq!(found.to_vec()?, [(0, 2, true), (0, 2, true), (2, 3, true)]);
        let pairs = device.upload(&[(1u8, 9u16), (1, 8)])?;
        assert_eq!(merged(pairs.iter()).collect()?.to_vec()?, [(1, 9), (1, 8), (1, 9), (1, 8)]);
        assert_eq!(present(x.iter(), op!(|x: u32| x.checked_sub(2))).sum().wait()?, 2);
        Ok(())
    });
}

#[test]
fn runs_need_only_a_sort_key_or_only_equality() {
    #[derive(Clone, Copy, Debug, Item, SortKey)]
    struct Place {
        floor: i8,
        x: f32,
    }
    fn tally<K: SortKey>(keys: &DeviceVec<K>) -> Result<Vec<u32>> {
        keys.iter().run_lengths_by(SameKey).collect()?.1.to_vec()
    }
    fn tally_equal<K: Item + Comparable>(keys: &DeviceVec<K>) -> Result<Vec<u32>> {
        keys.iter().run_lengths().collect()?.1.to_vec()
    }

    each_device(|device| {
        let numbers = [-0.0, 0.0, f32::NAN, -f32::NAN, 1.0];
        assert_eq!(tally_equal(&device.upload(&numbers)?)?, [2, 1, 1, 1]);
        let places = [3, -3].map(|floor| numbers.map(|x| Place { floor, x }));
        assert_eq!(tally(&device.upload(places.as_flattened())?)?, [2, 2, 1, 2, 2, 1]);
        Ok(())
    });
}

#[test]
fn an_iterator_knows_its_length() {
    fn lengths(items: impl IndexedIterator) -> Result<(usize, usize, bool)> {
        Ok((items.len()?, items.max_len()?, items.is_empty()?))
    }

    each_device(|device| {
        let (mut calls, count) = (device.filled(1, 0u32)?, device.repeat(1usize, 4).sum());
        let items = device.range(0u32..9).inspect(op!(|_: u32| calls[0] += 1));
        assert_eq!(lengths(&items)?, (9, 9, false));
        assert_eq!(lengths((&items).prefix(&count))?, (4, 9, false));
        assert_eq!(lengths((&items).prefix(&count).skip(4))?, (0, 5, true));
        assert_fails(lengths(items.step_by(0)), ErrorKind::InvalidArgument, "step_by");
        assert_eq!(calls.get(0)?, 0);
        Ok(())
    });
}

#[test]
fn results_tuples_and_floats_have_public_bounds() {
    fn then<T: Outcome, U: Outcome>(x: Pending<T>, op: impl Op<(T,), Output = U>) -> Pending<U> {
        x.map(op)
    }
    fn columns<T: Unzip>(rows: &DeviceVec<T>) -> Result<T::Vectors> {
        rows.iter().unzip()
    }
    fn sides<A: Item, B: Item>(rows: &DeviceVec<(A, B)>) -> Result<(DeviceVec<A>, DeviceVec<B>)> {
        rows.iter().unzip()
    }
    fn folded<T: Normal + Float>(device: &Device) -> Pending<Option<T>> {
        device.random_normal::<T>(99, 1).map(op!(|x: T| x.abs())).min()
    }

    each_device(|device| {
        let is_small = op!(|x: Option<f32>| (0.0..0.2).contains(&x.unwrap()));
        assert!(then(folded::<f32>(device), is_small).wait()?);
        let rows = device.upload(&[(1u8, 2u16)])?;
        assert_eq!((columns(&rows)?.0.to_vec()?, sides(&rows)?.1.to_vec()?), (vec![1], vec![2]));
        Ok(())
    });
}
