//! Reductions, searches and histograms.

use anyhow::Result;
use anywarp::prelude::*;
use rayon::prelude::*;

use crate::case::Case;
use crate::row::Row;

type Vector = DeviceVec<u32>;

pub fn rows() -> Vec<Row> {
    [reductions(), searches(), histograms()].concat()
}

fn reductions() -> Vec<Row> {
    vec![
        Row::call("DeviceIterator::reduce", 4.0, |case| {
            let (x, h) = case.input(0)?;
            case.reduces(|| x.iter().reduce(op!(|a: u32, b: u32| a ^ b)))?
                .cub_as("reduce_xor", &[&x], Option::unwrap_or_default)?
                .rayon(|out| out.push(h.par_iter().copied().reduce_with(|a, b| a ^ b)))?
                .std(|out| out.push(h.iter().copied().reduce(|a, b| a ^ b)))
        }),
        Row::call("DeviceIterator::fold", 4.0, |case| {
            let (x, h) = case.input(0)?;
            case.reduces(|| x.iter().fold(0, op!(|a: u32, b: u32| a ^ b)))?
                .cub("reduce_xor", 0, &[&x])?
                .std(|out| out.push(h.iter().fold(0, |a, b| a ^ b)))
        }),
        Row::call("DeviceIterator::sum/after_a_filter", 4.0, |case| {
            let (x, h) = case.both(case.random_below(8, 0)?)?;
            case.reduces(|| x.iter().filter(op!(|x: u32| x > 2)).sum())?
                .rayon(|out| out.push(h.par_iter().filter(|&&x| x > 2).sum()))?
                .std(|out| out.push(h.iter().filter(|&&x| x > 2).sum()))
        }),
        Row::call("DeviceIterator::sum/f32_after_a_filter", 4.0, |case| {
            let (x, h) = case.both(case.random_f32(-0.5, 0)?)?;
            case.reduces(|| x.iter().filter(op!(|x: f32| x > 0.0)).sum())?
                .agreeing(|ours, std| (ours[0] - std[0]).abs() <= 1e-2 * ours[0])
                .std(|out| out.push(h.iter().filter(|&&x| x > 0.0).sum()))
        }),
        Row::call("DeviceIterator::product", 4.0, |case| {
            let (x, h) = case.both(case.bits(0).map(op!(|x: u64| x as u32 | 1)).collect()?)?;
            case.reduces(|| x.iter().product())?
                .cub("product", 0, &[&x])?
                .std(|out| out.push(h.iter().copied().fold(1, u32::wrapping_mul)))
        }),
        Row::call("DeviceIterator::count", 4.0, |case| {
            let (x, h) = case.input(0)?;
            case.reduces(|| x.iter().filter(op!(|x: u32| x & 1 == 1)).count())?
                .cub("count_odd", 0, &[&x])?
                .rayon(|out| out.push(h.par_iter().filter(|&x| x & 1 == 1).count()))?
                .std(|out| out.push(h.iter().filter(|&x| x & 1 == 1).count()))
        }),
        Row::call("Summarize::dot", 8.0, |case| {
            let ((x, h), (y, k)) = (case.input(0)?, case.input(1)?);
            let products = || h.iter().zip(&k).map(|(a, &b)| a.wrapping_mul(b));
            case.reduces(|| x.iter().dot(y.iter()))?
                .cub("dot", 0, &[&x, &y])?
                .std(|out| out.push(products().fold(0, u32::wrapping_add)))
        }),
        Row::call("DeviceIterator::min", 4.0, |case| least(case, |x| x.iter().min())),
        Row::call("Summarize::min_by", 4.0, |case| {
            least(case, |x| x.iter().min_by(op!(|a: u32, b: u32| a < b)))
        }),
        Row::call("Summarize::max_by", 4.0, |case| {
            least(case, |x| x.iter().max_by(op!(|a: u32, b: u32| a > b)))
        }),
        Row::call("DeviceIterator::max/f32", 4.0, |case| {
            let (x, h) = case.both(case.random_f32(0.0, 0)?)?;
            case.reduces(|| x.iter().max())?
                .cub_as("max_f32", &[&x], Option::unwrap_or_default)?
                .std(|out| out.push(h.iter().copied().reduce(f32::max)))
        }),
        Row::call("Summarize::minmax", 4.0, |case| {
            let (x, h) = case.input(0)?;
            let widen = |(low, high): (u32, u32), &x| (low.min(x), high.max(x));
            case.reduces(|| x.iter().minmax())?
                .cub_as("minmax", &[&x], |found| <[u32; 2]>::from(found.unwrap_or_default()))?
                .std(|out| out.push(Some(h.iter().fold((u32::MAX, 0), widen))))
        }),
        Row::call("IndexedIterator::argmin", 4.0, |case| {
            let (x, h) = case.input(0)?;
            case.reduces(|| x.iter().argmin())?
                .cub_as("argmin", &[&x], |found| found.unwrap_or_default().0)?
                .rayon(|out| out.push(h.par_iter().copied().enumerate().min_by_key(|x| x.1)))?
                .std(|out| out.push(h.iter().copied().enumerate().min_by_key(|x| x.1)))
        }),
    ]
}

fn least(case: &mut Case, call: fn(&Vector) -> Pending<Option<u32>>) -> Result<()> {
    let (x, h) = case.input(0)?;
    case.reduces(|| call(&x))?
        .cub_as("min", &[&x], Option::unwrap_or_default)?
        .rayon(|out| out.push(h.par_iter().copied().min()))?
        .std(|out| out.push(h.iter().copied().min()))
}

/// Each search is decided by the last item.
fn searches() -> Vec<Row> {
    vec![
        Row::call("Find::position", 4.0, |case| {
            let (x, h) = countdown(case)?;
            case.reduces(|| x.iter().position(op!(|x: u32| x == 0)))?
                .cub_as("find_zero", &[&x], |found| found.unwrap_or_default() as u32)?
                .rayon(|out| out.push(h.par_iter().position_first(|&x| x == 0)))?
                .std(|out| out.push(h.iter().position(|&x| x == 0)))
        }),
        Row::call("Find::partition_point", 4.0, |case| {
            let (x, h) = countdown(case)?;
            case.reduces(|| x.iter().partition_point(op!(|x: u32| x > 0)))?
                .cub_as("find_zero", &[&x], |found| found as u32)?
                .std(|out| out.push(h.iter().take_while(|&&x| x > 0).count()))
        }),
        Row::call("Find::any", 4.0, |case| {
            zero(case, true, |x| x.iter().any(op!(|x: u32| x == 0)))
        }),
        Row::call("Find::all", 4.0, |case| {
            zero(case, false, |x| x.iter().all(op!(|x: u32| x > 0)))
        }),
        Row::call("Find::none", 4.0, |case| {
            zero(case, false, |x| x.iter().none(op!(|x: u32| x == 0)))
        }),
        Row::call("Find::adjacent_position", 4.0, |case| {
            let (x, h) = countdown(case)?;
            case.reduces(|| x.iter().adjacent_position(op!(|a: u32, b: u32| a + b == 1)))?
                .cub_as("find_sum_of_one", &[&x], |found| found.unwrap_or_default() as u32)?
                .std(|out| out.push(h.windows(2).position(|pair| pair[0] + pair[1] == 1)))
        }),
        Row::call("Find::mismatch", 8.0, |case| {
            let ((x, h), (y, k)) = (countdown(case)?, almost_countdown(case)?);
            case.reduces(|| x.iter().mismatch(y.iter()))?
                .cub_as("mismatch", &[&x, &y], |found| found.unwrap_or_default() as u32)?
                .std(|out| out.push(h.iter().zip(&k).position(|(a, b)| a != b)))
        }),
        Row::call("Find::eq", 8.0, |case| {
            let ((x, h), (y, k)) = (countdown(case)?, almost_countdown(case)?);
            case.reduces(|| x.iter().eq(y.iter()))?.std(|out| out.push(h == k))
        }),
        Row::call("Find::is_sorted", 4.0, |case| is_sorted(case, |x| x.iter().is_sorted())),
        Row::call("Find::is_sorted_by", 4.0, |case| {
            is_sorted(case, |x| x.iter().is_sorted_by(op!(|a: u32, b: u32| a < b)))
        }),
    ]
}

fn countdown(case: &Case) -> Result<(Vector, Vec<u32>)> {
    Ok(case.both(case.stream.range(0..case.len as u32).rev().collect()?)?)
}

fn almost_countdown(case: &Case) -> Result<(Vector, Vec<u32>)> {
    let (mut x, _) = countdown(case)?;
    x.set(case.len - 1, 1)?;
    Ok(case.both(x)?)
}

/// `call` gives `answer` if there is a zero.
fn zero(case: &mut Case, answer: bool, call: fn(&Vector) -> Pending<bool>) -> Result<()> {
    let (x, h) = countdown(case)?;
    case.reduces(|| call(&x))?
        .rayon(|out| out.push(h.par_iter().any(|&x| x == 0) == answer))?
        .std(|out| out.push(h.contains(&0) == answer))
}

fn is_sorted(case: &mut Case, call: fn(&Vector) -> Pending<bool>) -> Result<()> {
    let (x, h) = case.both(case.sorted()?)?;
    case.reduces(|| call(&x))?.std(|out| out.push(h.is_sorted()))
}

fn histograms() -> Vec<Row> {
    let counted = |name, bins| Row::call(name, 4.0, bincount).variant(bins);
    vec![
        counted("Histogram::bincount/2", 2),
        counted("Histogram::bincount/1000", 1000),
        Row::call("Histogram::weighted_histogram/u32", 8.0, |case| {
            let ((x, h), (w, k)) = (case.both(case.random_below(1000, 0)?)?, case.input(1)?);
            case.collects(|| x.iter().zip(w.iter()).weighted_histogram(Bins::indices(1000)))?
                .std(|out| weigh(out, &h, &k, u32::wrapping_add))
        }),
        Row::call("Histogram::weighted_histogram/f32", 8.0, |case| {
            floats(case, Bins::indices(1000))
        }),
        Row::call("Histogram::weighted_histogram/reproducible", 8.0, |case| {
            floats(case, Bins::indices(1000).reproducible())
        }),
    ]
}

fn bincount(case: &mut Case) -> Result<()> {
    let bins = case.variant;
    let (x, h) = case.both(case.random_below(bins as u64, 0)?)?;
    case.collects(|| x.iter().bincount(bins))?.std(|out| {
        out.resize(bins, 0);
        h.iter().for_each(|&x| out[x as usize] += 1);
    })
}

/// The weights are small integers, so that their sums are exact.
fn floats(case: &mut Case, bins: impl anywarp::Binning<u32> + Copy) -> Result<()> {
    let (x, h) = case.both(case.random_below(1000, 0)?)?;
    let (w, k) = case.both(case.bits(1).map(op!(|x: u64| (x >> 60) as f32)).collect()?)?;
    case.collects(|| x.iter().zip(w.iter()).weighted_histogram(bins))?
        .std(|out| weigh(out, &h, &k, |a, b| a + b))
}

fn weigh<W: Copy + Default>(
    sums: &mut Vec<W>,
    bins: &[u32],
    weights: &[W],
    add: impl Fn(W, W) -> W,
) {
    sums.resize(1000, W::default());
    for (&bin, &weight) in bins.iter().zip(weights) {
        sums[bin as usize] = add(sums[bin as usize], weight);
    }
}
