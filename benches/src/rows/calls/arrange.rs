//! Calls that move, change or drop items.

use anyhow::Result;
use anywarp::{Random, prelude::*};
use rayon::prelude::*;

use crate::case::Case;
use crate::row::Row;

pub fn rows() -> Vec<Row> {
    [moves(), filters()].concat()
}

fn moves() -> Vec<Row> {
    vec![
        Row::call("Columns::map_in_place", 8.0, |case| {
            let x = case.random_u32(0)?;
            case.changes(&x, |v| v.map_in_place(op!(|x: u32| x / 3)))?
                .cub("third_u32", 0, &[&x])?
                .rayon(|v| v.par_iter_mut().for_each(|x| *x /= 3))?
                .std(|v| v.iter_mut().for_each(|x| *x /= 3))
        }),
        Row::call("Columns::zip_in_place", 12.0, |case| {
            let (x, (y, h)) = (case.random_u32(0)?, case.input(1)?);
            case.changes(&x, |v| v.zip_in_place(y.iter(), op!(|a: u32, b: u32| a ^ b)))?
                .cub("xor", 0, &[&x, &y])?
                .rayon(|v| v.par_iter_mut().zip(&h).for_each(|(x, y)| *x ^= y))?
                .std(|v| v.iter_mut().zip(&h).for_each(|(x, y)| *x ^= y))
        }),
        Row::call("RearrangeInPlace::replace", 8.0, |case| {
            let x = case.random_below(16, 0)?;
            case.changes(&x, |v| v.replace(3, 7))?
                .cub("replace_3_by_7", 0, &[&x])?
                .std(|v| v.iter_mut().for_each(|x| *x = if *x == 3 { 7 } else { *x }))
        }),
        Row::call("RearrangeInPlace::reverse", 8.0, |case| {
            let x = case.random_u32(0)?;
            case.changes(&x, |v| v.reverse())?.cub("reverse", 0, &[&x])?.std(|v| v.reverse())
        }),
        Row::call("RearrangeInPlace::swap_with", 8.0, |case| {
            let (x, half) = (case.random_u32(0)?, case.len / 2);
            case.changes(&x, |v| {
                let (mut front, mut back) = v.split_at_mut(half);
                front.swap_with(back.slice_mut(..half))
            })?
            .cub("rotate", half, &[&x])?
            .std(|v| {
                let (front, back) = v.split_at_mut(half);
                front.swap_with_slice(&mut back[..half]);
            })
        }),
        Row::call("RearrangeInPlace::adjacent_difference_in_place", 8.0, |case| {
            let x = case.random_u32(0)?;
            case.changes(&x, |v| v.adjacent_difference_in_place(op!(|a: u32, b: u32| a ^ b)))?
                .cub("adjacent_xor", 0, &[&x])?
                .std(|v| (1..v.len()).rev().for_each(|i| v[i] ^= v[i - 1]))
        }),
        Row::call("Rearrange::rotate", 8.0, |case| {
            let ((x, h), mid) = (case.input(0)?, case.len / 3);
            case.writes(case.len, |out| x.iter().rotate(mid)?.write_to(out))?
                .cub("rotate", mid, &[&x])?
                .std(|out| out.extend(h[mid..].iter().chain(&h[..mid])))
        }),
        Row::call("RearrangeInPlace::rotate_in_place", 8.0, |case| {
            let (x, mid) = (case.random_u32(0)?, case.len / 3);
            case.changes(&x, |v| v.rotate_in_place(mid))?
                .cub("rotate", mid, &[&x])?
                .std(|v| v.rotate_left(mid))
        }),
        Row::call("Rearrange::shuffle", 8.0, |case| {
            shuffle(case, |x, v| x.iter().shuffle(1)?.write_to(v))
        }),
        Row::call("RearrangeInPlace::shuffle_in_place", 8.0, |case| {
            shuffle(case, |_, v| v.shuffle_in_place(1))
        }),
        Row::call("Rearrange::scatter_into", 12.0, |case| {
            scatter(case, |x, i, v| i.iter().zip(x.iter()).scatter_into(v))
        }),
        Row::call("Columns::scatter", 12.0, |case| {
            scatter(case, |x, i, v| x.iter().write_to(v.scatter(i.iter())))
        }),
    ]
}

type Vector = DeviceVec<u32>;

fn shuffle(case: &mut Case, call: fn(&Vector, &mut Vector) -> anywarp::Result<()>) -> Result<()> {
    let (x, mut random) = (case.random_u32(0)?, Random::new(1, 0));
    case.changes(&x, |v| call(&x, v))?
        .agreeing(|a, b| {
            let [a, b] = [a, b].map(|items| items.iter().map(|&x| u64::from(x)).sum::<u64>());
            a == b
        })
        .cub("shuffle", 0, &[&x])?
        .std(|v| (1..v.len()).for_each(|i| v.swap(i, random.below(i + 1))))
}

fn scatter(
    case: &mut Case,
    call: fn(&Vector, &Vector, &mut Vector) -> anywarp::Result<()>,
) -> Result<()> {
    let ((x, h), (i, j)) = (case.input(0)?, case.both(case.permutation()?)?);
    case.changes(&x, |v| call(&x, &i, v))?
        .cub("scatter", 0, &[&x, &i])?
        .std(|v| j.iter().zip(&h).for_each(|(&j, &x)| v[j as usize] = x))
}

fn filters() -> Vec<Row> {
    vec![
        Row::call("DeviceIterator::filter/one_in_1000", 4.0, |case| {
            let (x, h) = case.input(0)?;
            case.writes(case.len, |out| x.iter().filter(op!(|x: u32| x < 1 << 22)).write_to(out))?
                .cub("below", 1 << 22, &[&x])?
                .rayon(|out| out.par_extend(h.par_iter().filter(|&&x| x < 1 << 22)))?
                .std(|out| out.extend(h.iter().filter(|&&x| x < 1 << 22)))
        }),
        Row::call("DeviceIterator::filter/44_bytes", 66.0, |case| {
            let (x, h) = case.both(case.random_words::<11>()?)?;
            let odd = op!(|x: [u32; 11]| x[0] & 1 == 1);
            case.writes(case.len, |out| x.iter().filter(odd).write_to(out))?
                .cub("filter_11", 0, &[&x])?
                .std(|out| out.extend(h.iter().filter(|x| x[0] & 1 == 1)))
        }),
        Row::call("DeviceIterator::filter_map", 6.0, |case| {
            let (x, h) = case.input(0)?;
            let over = op!(|x: u32| x.checked_sub(1 << 31));
            case.writes(case.len, |out| x.iter().filter_map(over).write_to(out))?
                .rayon(|out| out.par_extend(h.par_iter().filter_map(|x| x.checked_sub(1 << 31))))?
                .std(|out| out.extend(h.iter().filter_map(|x| x.checked_sub(1 << 31))))
        }),
        Row::call("Select::filter_by", 7.0, |case| {
            let (x, h) = case.input(0)?;
            let (flags, f) = case.both(case.bits(1).map(op!(|x: u64| x & 1 == 1)).collect()?)?;
            case.writes(case.len, |out| x.iter().filter_by(flags.iter()).write_to(out))?
                .cub("flagged", 0, &[&x, &flags])?
                .std(|out| out.extend(h.iter().zip(&f).filter(|x| *x.1).map(|x| x.0)))
        }),
        Row::call("Columns::retain", 6.0, |case| {
            let x = case.random_u32(0)?;
            case.changes(&x, |v| v.retain(op!(|x: u32| x & 1 == 1)))?
                .cub("filter_u32", 0, &[&x])?
                .std(|v| v.retain(|x| x & 1 == 1))
        }),
        Row::call("Select::dedup_by", 4.25, |case| {
            dedup(case, |x, v| x.iter().dedup_by(op!(|a: u32, b: u32| a == b)).write_to(v))
        }),
        Row::call("SelectInPlace::dedup_in_place", 4.25, |case| {
            dedup(case, |_, v| v.dedup_in_place())
        }),
        Row::call("SelectInPlace::dedup_in_place_by", 4.25, |case| {
            dedup(case, |_, v| v.dedup_in_place_by(op!(|a: u32, b: u32| a == b)))
        }),
        Row::call("SelectInPlace::partition_in_place", 8.0, |case| {
            let (x, mut rest) = (case.random_u32(0)?, Vec::new());
            let odd = op!(|x: u32| x & 1 == 1);
            case.changes(&x, |v| drop(v.partition_in_place(odd)))?
                .cub("stable_partition", 0, &[&x])?
                .std(|v| {
                    rest.extend(v.extract_if(.., |x| *x & 1 == 0));
                    v.append(&mut rest);
                })
        }),
        Row::call("Select::partition_three", 8.0, |case| {
            let ((x, h), (mut b, mut c)) = (case.input(0)?, case.outputs()?);
            let (odd, low) = (op!(|x: u32| x & 1 == 1), op!(|x: u32| x < 1 << 31));
            let mut rest = [Vec::new(), Vec::new()];
            case.writes(case.len, |a| {
                let [count, ..] = x.iter().partition_three(odd, low).write_to(a, &mut b, &mut c);
                count
            })?
            .cub("partition_three", 0, &[&x])?
            .std(|out| partition_three(&h, out, &mut rest))
        }),
        Row::call("SelectInPlace::partition_three_in_place", 8.0, |case| {
            let ((x, h), mut rest) = (case.input(0)?, [Vec::new(), Vec::new()]);
            let (odd, low) = (op!(|x: u32| x & 1 == 1), op!(|x: u32| x < 1 << 31));
            case.changes(&x, |v| drop(v.partition_three_in_place(odd, low)))?.std(|v| {
                partition_three(&h, v, &mut rest);
                rest.iter().for_each(|part| v.extend(part));
            })
        }),
    ]
}

fn dedup(case: &mut Case, call: fn(&Vector, &mut Vector) -> Pending<usize>) -> Result<()> {
    let x = case.runs()?;
    case.changes(&x, |v| call(&x, v))?.cub("unique_u32", 0, &[&x])?.std(Vec::dedup)
}

fn partition_three(items: &[u32], odd: &mut Vec<u32>, [low, high]: &mut [Vec<u32>; 2]) {
    [&mut *odd, low, high].into_iter().for_each(Vec::clear);
    for &x in items {
        match x {
            _ if x & 1 == 1 => odd.push(x),
            ..0x8000_0000 => low.push(x),
            _ => high.push(x),
        }
    }
}
