//! The lazy iterators, each written to memory.

use std::iter;

use anyhow::Result;
use anywarp::{Random, SharedSlice, prelude::*};
use rayon::prelude::*;

use crate::case::Case;
use crate::row::Row;

pub fn rows() -> Vec<Row> {
    [sources(), adaptors(), expansions()].concat()
}

fn sources() -> Vec<Row> {
    vec![
        Row::call("Stream::range", 4.0, |case| {
            let (len, stream) = (case.len as u32, case.stream.clone());
            case.writes(case.len, |out| stream.range(0..len).write_to(out))?
                .cub("sequence", 1, &[])?
                .rayon(|out| out.par_extend(0..len))?
                .std(|out| out.extend(0..len))
        }),
        Row::call("Stream::sequence", 4.0, |case| {
            let (len, stream) = (case.len, case.stream.clone());
            case.writes(len, |out| stream.sequence(0u32, 3, len).write_to(out))?
                .cub("sequence", 3, &[])?
                .std(|out| out.extend((0..len as u32).map(|i| 3 * i)))
        }),
        Row::call("Stream::repeat", 4.0, |case| {
            let (len, stream) = (case.len, case.stream.clone());
            case.writes(len, |out| stream.repeat(7u32, len).write_to(out))?
                .cub("fill", 7, &[])?
                .std(|out| out.resize(len, 7))
        }),
        Row::call("Stream::random", 4.0, |case| {
            random(case, case.stream.random(case.len, 1), Random::f32)
        }),
        Row::call("Stream::random_from", 4.0, |case| {
            let seed = case.bits(0).sum();
            random(case, case.stream.random_from(case.len, &seed), Random::f32)
        }),
        Row::call("Stream::random_normal", 4.0, |case| {
            random(case, case.stream.random_normal(case.len, 1), Random::normal_f32)
        }),
        Row::call("Stream::random_normal_from", 4.0, |case| {
            let seed = case.bits(0).sum();
            random(case, case.stream.random_normal_from(case.len, &seed), Random::normal_f32)
        }),
    ]
}

/// The peer draws other numbers, one after another, so only their mean squares must agree.
fn random(
    case: &mut Case,
    numbers: impl IndexedIterator<Item = f32> + Clone,
    draw: impl Fn(&mut Random) -> f32,
) -> Result<()> {
    let (len, mut random) = (case.len, Random::new(1, 0));
    case.writes(len, |out| numbers.clone().write_to(out))?
        .agreeing(|a, b| {
            let [a2, b2] = [a, b].map(|x| x.iter().map(|&x| f64::from(x * x)).sum::<f64>());
            (a2 - b2).abs() < 10.0 * (a.len() as f64).sqrt()
        })
        .std(|out| out.extend((0..len).map(|_| draw(&mut random))))
}

fn adaptors() -> Vec<Row> {
    vec![
        Row::call("DeviceIterator::map/u8", 2.0, |case| {
            let (x, h) = case.both(case.bits(0).map(op!(|x: u64| x as u8)).collect()?)?;
            case.writes(case.len, |out| x.iter().map(op!(|x: u8| x / 3)).write_to(out))?
                .cub("third_u8", 0, &[&x])?
                .rayon(|out| out.par_extend(h.par_iter().map(|x| x / 3)))?
                .std(|out| out.extend(h.iter().map(|x| x / 3)))
        }),
        Row::call("DeviceIterator::map/44_bytes", 88.0, |case| {
            let (x, h) = case.both(case.random_words::<11>()?)?;
            let clear = op!(|x: [u32; 11]| {
                let mut x = x;
                x[0] = 0;
                x
            });
            case.writes(case.len, |out| x.iter().map(&clear).write_to(out))?
                .cub("clear_first_of_11", 0, &[&x])?
                .std(|out| {
                    out.extend(h.iter().map(|&(mut x)| {
                        x[0] = 0;
                        x
                    }));
                })
        }),
        Row::call("Output::mapping", 8.0, |case| {
            let (x, h) = case.input(0)?;
            case.writes(case.len, |out| x.iter().write_to(out.mapping(op!(|x: u32| x / 3))))?
                .cub("third_u32", 0, &[&x])?
                .std(|out| out.extend(h.iter().map(|x| x / 3)))
        }),
        Row::call("DeviceIterator::for_each", 8.0, |case| {
            let (x, h) = case.input(0)?;
            case.writes(case.len, |out| {
                let out = SharedSlice::new(out);
                x.iter().enumerate().for_each(op!(|(i, x): (usize, u32)| out[i].store(x / 3)))
            })?
            .cub("third_u32", 0, &[&x])?
            .std(|out| out.extend(h.iter().map(|x| x / 3)))
        })
        .calls("IndexedIterator::enumerate"),
        Row::call("DeviceIterator::inspect", 8.0, |case| {
            let ((x, h), check) = (case.input(0)?, op!(|x: u32| assert!(x / 2 < u32::MAX)));
            case.writes(case.len, |out| x.iter().inspect(&check).write_to(out))?
                .cub("copy_u32", 0, &[&x])?
                .std(|out| out.extend(&h))
        }),
        Row::call("DeviceIterator::unzip", 16.0, |case| {
            let (x, h) = case.both(case.bits(0).collect()?)?;
            let (halves, mut high) = (op!(|x: u64| (x as u32, (x >> 32) as u32)), Vec::new());
            case.collects(|| Ok(x.iter().map(&halves).unzip()?.0))?
                .cub("unzip", 0, &[&x])?
                .std(|out| (*out, high) = h.iter().map(|&x| (x as u32, (x >> 32) as u32)).unzip())
        }),
        Row::call("IndexedIterator::rev", 8.0, |case| {
            let (x, h) = case.input(0)?;
            case.writes(case.len, |out| x.iter().rev().write_to(out))?
                .cub("reverse", 0, &[&x])?
                .rayon(|out| out.par_extend(h.par_iter().rev()))?
                .std(|out| out.extend(h.iter().rev()))
        }),
        Row::call("IndexedIterator::skip", 8.0, |case| {
            let ((x, h), len) = (case.input(0)?, case.len - 3);
            case.writes(len, |out| x.iter().skip(1).take(len).write_to(out))?
                .cub("skip_one", len, &[&x])?
                .std(|out| out.extend(&h[1..][..len]))
        })
        .calls("IndexedIterator::take"),
        Row::call("IndexedIterator::prefix", 8.0, |case| {
            let (x, h) = case.input(0)?;
            let count = x.iter().count();
            case.writes(case.len, |out| x.iter().prefix(&count).write_to(out))?
                .cub("copy_u32", 0, &[&x])?
                .std(|out| out.extend(&h))
        }),
        Row::call("IndexedIterator::step_by", 5.3, |case| {
            let (x, h) = case.input(0)?;
            case.writes(case.len.div_ceil(3), |out| x.iter().step_by(3).write_to(out))?
                .cub("step_by", 3, &[&x])?
                .rayon(|out| out.par_extend(h.par_iter().step_by(3)))?
                .std(|out| out.extend(h.iter().step_by(3)))
        }),
        Row::call("IndexedIterator::chain", 8.0, |case| {
            let ((x, h), cut) = (case.input(0)?, case.len / 3);
            case.writes(case.len, |out| x.iter().skip(cut).chain(x.iter().take(cut)).write_to(out))?
                .cub("rotate", cut, &[&x])?
                .std(|out| out.extend(h[cut..].iter().chain(&h[..cut])))
        }),
        Row::call("IndexedIterator::gather", 12.0, |case| {
            let ((x, h), (i, j)) = (case.input(0)?, case.both(case.permutation()?)?);
            case.writes(case.len, |out| x.iter().gather(i.iter()).write_to(out))?
                .cub("gather", 0, &[&x, &i])?
                .rayon(|out| out.par_extend(j.par_iter().map(|&j| h[j as usize])))?
                .std(|out| out.extend(j.iter().map(|&j| h[j as usize])))
        }),
        Row::call("IndexedIterator::gather/44_bytes", 92.0, |case| {
            let (x, h) = case.both(case.random_words::<11>()?)?;
            let (i, j) = case.both(case.permutation()?)?;
            case.writes(case.len, |out| x.iter().gather(i.iter()).write_to(out))?
                .cub("gather_11", 0, &[&x, &i])?
                .std(|out| out.extend(j.iter().map(|&j| h[j as usize])))
        }),
        Row::call("Rearrange::adjacent_difference", 8.0, |case| {
            let ((x, h), xor) = (case.input(0)?, op!(|a: u32, b: u32| a ^ b));
            case.writes(case.len, |out| x.iter().adjacent_difference(xor).write_to(out))?
                .cub("adjacent_xor", 0, &[&x])?
                .std(|out| {
                    out.push(h[0]);
                    out.extend(h.iter().zip(&h[1..]).map(|(a, b)| a ^ b));
                })
        }),
        Row::call("Neighbouring::differences", 5.0, |case| {
            let ((x, h), rises) = (case.input(0)?, op!(|a: u32, b: u32| a > b));
            case.writes(case.len - 1, |out| x.iter().differences(rises).write_to(out))?
                .std(|out| out.extend(h.iter().zip(&h[1..]).map(|(a, b)| b > a)))
        }),
        Row::call("Bits::pack_bits", 4.125, |case| {
            let ((x, h), odd) = (case.input(0)?, op!(|x: u32| x & 1 == 1));
            let pack = |x: &[u32]| x.iter().rev().fold(0, |byte, &x| byte << 1 | x as u8 & 1);
            case.writes(case.len.div_ceil(8), |out| x.iter().map(odd).pack_bits().write_to(out))?
                .std(|out| out.extend(h.chunks(8).map(pack)))
        }),
        Row::call("Bits::unpack_bits", 9.0, |case| {
            let (x, h) = case.both(case.bits(0).map(op!(|x: u64| x as u8)).collect()?)?;
            let unpack = |&byte: &u8| [0, 1, 2, 3, 4, 5, 6, 7].map(|bit| byte >> bit & 1 == 1);
            case.writes(8 * case.len, |out| x.iter().unpack_bits().write_to(out))?
                .std(|out| out.extend(h.iter().flat_map(unpack)))
        }),
    ]
}

fn expansions() -> Vec<Row> {
    let first = |name, most| Row::call(name, 6.0, expand).variant(most);
    vec![
        first("Rearrange::expand/by_2", 4),
        first("Rearrange::expand/by_250", 500),
        Row::call("Rearrange::expand_within", 6.0, |case| {
            let ((x, h), len) = (counts(case, 16)?, case.len);
            let rank = op!(|(_, rank): (u32, usize)| rank as u32);
            let total = x.iter().sum().wait()? as usize;
            case.writes(total, |out| {
                x.iter().expand_within(x.iter(), 2 * len)?.map(rank).write_to(out)
            })?
            .std(|out| h.iter().for_each(|&count| out.extend(0..count)))
        }),
        Row::call("Rearrange::flat_map", 6.0, |case| flat_map(case, None)),
        Row::call("Rearrange::flat_map_within", 6.0, |case| flat_map(case, Some(2 * case.len))),
    ]
}

/// Counts below `end`, whose sum is about the case's length.
fn counts(case: &Case, end: usize) -> Result<(DeviceVec<u32>, Vec<u32>)> {
    let mut counts = case.random_below(end as u64, 0)?;
    counts.truncate(2 * case.len / end);
    Ok(case.both(counts)?)
}

fn expand(case: &mut Case) -> Result<()> {
    let ((x, h), item) = (counts(case, case.variant)?, op!(|(x, _): (u32, usize)| x));
    case.writes(x.iter().sum().wait()? as usize, |out| {
        x.iter().expand(x.iter())?.map(item).write_to(out)
    })?
    .cub("expand", x.len(), &[&x])?
    .std(|out| h.iter().for_each(|&x| out.extend(iter::repeat_n(x, x as usize))))
}

fn flat_map(case: &mut Case, capacity: Option<usize>) -> Result<()> {
    let (x, h) = counts(case, 16)?;
    let (count, result) = (op!(|x: u32| x as usize), op!(|x: u32, rank: usize| x + rank as u32));
    case.writes(x.iter().sum().wait()? as usize, |out| match capacity {
        Some(capacity) => x.iter().flat_map_within(count, result, capacity)?.write_to(out),
        None => x.iter().flat_map(count, result)?.write_to(out),
    })?
    .rayon(|out| out.par_extend(h.par_iter().flat_map_iter(|&x| x..2 * x)))?
    .std(|out| h.iter().for_each(|&x| out.extend(x..2 * x)))
}
