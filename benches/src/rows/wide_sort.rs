use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::row::Row;

const ROWS: &[usize] = &[1 << 20, 1 << 26];

pub fn rows() -> Vec<Row> {
    let keys = |name, bytes: f64, run| Row::new(name, 2.0 * bytes, run).floor(1.0).sizes(ROWS);
    let values = |name, bytes: f64, run| Row::new(name, 2.0 * bytes + 8.0, run).sizes(ROWS);
    vec![
        keys("sort_keys_of_12_bytes", 12.0, wide_keys::<3>),
        keys("sort_keys_of_16_bytes", 16.0, wide_keys::<4>),
        keys("sort_keys_of_32_bytes", 32.0, wide_keys::<8>),
        values("sort_values_of_32_bytes", 32.0, wide_values::<8>),
        values("sort_values_of_48_bytes", 48.0, wide_values::<12>),
        values("sort_values_of_128_bytes", 128.0, wide_values::<32>),
        Row::new("sort_strings", 23.0, |case| strings(case, 0)).sizes(&[1 << 20, 10_000_000]),
        Row::new("sort_strings_with_prefix", 1047.0, |case| strings(case, 1024)).sizes(&[1 << 18]),
    ]
}

/// Words that differ from each other and from row to row.
fn random_rows<const N: usize>(case: &Case) -> Result<DeviceVec<[u32; N]>> {
    let row = op!(|bits: u64| {
        let mut words = [0u32; N];
        for i in 0..N {
            words[i] = (bits.wrapping_mul(2 * i as u64 + 1) >> 32) as u32;
        }
        words
    });
    Ok(case.bits(2).map(row).collect()?)
}

fn same_rows<const N: usize>(
    case: &mut Case,
    ours: &DeviceVec<[u32; N]>,
    cub: &DeviceVec<[u32; N]>,
) -> Result<()> {
    let differs = op!(|(a, b): ([u32; N], [u32; N])| a != b);
    case.check(|| Ok(ours.iter().zip(cub.iter()).filter(differs).count().wait()? == 0))
}

fn wide_keys<const N: usize>(case: &mut Case) -> Result<()> {
    let x = random_rows::<N>(case)?;
    let (mut ours, cub) = (x.try_clone()?, x.try_clone()?);
    case.ours_in_place(&mut ours, |ours| ours.copy_from_slice(x.as_slice()), |ours| ours.sort())?;
    case.cub("sort_words", N, &[&x, &cub])?;
    same_rows(case, &ours, &cub)
}

/// Ours end where they started, which takes a copy that CUB's side is spared.
fn wide_values<const N: usize>(case: &mut Case) -> Result<()> {
    let (keys, values) = (case.random_u32(0)?, random_rows::<N>(case)?);
    let mut ours = (keys.try_clone()?, values.try_clone()?);
    case.ours_in_place(
        &mut ours,
        |ours| {
            ours.0.copy_from_slice(keys.as_slice())?;
            ours.1.copy_from_slice(values.as_slice())
        },
        |(keys, values)| keys.sort_pairs(values),
    )?;
    let ((cub_keys, room), cub_values) = (case.outputs::<u32>()?, values.try_clone()?);
    let indices = case.stream.range(0..case.len as u32).collect()?;
    case.cub("sort_and_gather", 4 * N, &[&keys, &cub_keys, &values, &cub_values, &indices, &room])?;
    case.same(ours.0.iter(), cub_keys.iter())?;
    same_rows(case, &ours.1, &cub_values)
}

/// An argsort of strings such as `Customer#123456`, after `prefix` more bytes that all share.
fn strings(case: &mut Case, prefix: usize) -> Result<()> {
    let (mut text, mut offsets, len) = (Vec::new(), vec![0u32], case.len as u64);
    for number in case.random_below(len, 0)?.to_vec()? {
        text.resize(text.len() + prefix, b'/');
        text.extend(format!("Customer#{number}").bytes());
        offsets.push(text.len().try_into()?);
    }
    let (text, offsets) = (case.stream.upload(&text)?, case.stream.upload(&offsets)?);
    let (mut ours, cub) = case.outputs::<u32>()?;
    case.ours(|| text.strings(&offsets).argsort().write_to(&mut ours))?;
    case.cub("argsort_strings", 0, &[&text, &offsets, &cub])?;
    case.same(ours.iter(), cub.iter())
}
