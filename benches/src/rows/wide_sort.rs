use std::io::Write;

use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::plain::segments;
use crate::row::Row;

const ROWS: &[usize] = &[1 << 20, 1 << 26];

pub fn rows() -> Vec<Row> {
    let keys = |name, bytes: f64, run| Row::new(name, 2.0 * bytes, run).floor(1.0).sizes(ROWS);
    let values = |name, bytes: f64, run| Row::new(name, 2.0 * bytes + 8.0, run).sizes(ROWS);
    vec![
        keys("sort_keys_of_12_bytes", 12.0, wide_keys::<3>).calls("Sort::sort"),
        keys("sort_keys_of_16_bytes", 16.0, wide_keys::<4>),
        keys("sort_keys_of_32_bytes", 32.0, wide_keys::<8>).calls("Sort::sort"),
        values("sort_values_of_32_bytes", 32.0, wide_values::<8>),
        values("sort_values_of_48_bytes", 48.0, wide_values::<12>).calls("Sort::sort_pairs"),
        values("sort_values_of_128_bytes", 128.0, wide_values::<32>),
        Row::new("sort_strings", 23.0, |case| strings(case, 0))
            .calls("Strings::argsort")
            .sizes(&[1 << 20, 10_000_000]),
        Row::new("sort_strings_with_prefix", 1047.0, |case| strings(case, 1024)).sizes(&[1 << 18]),
    ]
}

fn same_rows<const N: usize>(
    case: &mut Case,
    ours: &DeviceVec<[u32; N]>,
    cub: &DeviceVec<[u32; N]>,
) -> Result<()> {
    let differs = op!(|(a, b): ([u32; N], [u32; N])| a != b);
    case.check(|| Ok(ours.iter().zip(cub.iter()).filter(differs).count().wait()? == 0))
}

fn wide_keys<const N: usize>(case: &mut Case) -> Result<()>
where
    [u32; N]: Default,
{
    let x = case.random_words::<N>()?;
    let (mut ours, cub) = (x.try_clone()?, x.try_clone()?);
    case.ours_in_place(&mut ours, |ours| ours.copy_from_slice(x.as_slice()), |ours| ours.sort())?;
    case.cub("sort_words", N, &[&x, &cub])?;
    same_rows(case, &ours, &cub)?;
    case.against(&ours)?.from(&x)?.std(|v| v.sort_unstable())
}

/// Ours end where they started, which takes a copy that CUB's side is spared.
fn wide_values<const N: usize>(case: &mut Case) -> Result<()> {
    let (keys, values) = (case.random_u32(0)?, case.random_words::<N>()?);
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
    same_rows(case, &ours.1, &cub_values)?;
    let pairs = Vec::from_iter(case.host(&keys)?.into_iter().zip(case.host(&values)?));
    case.against(&ours.0)?.std(|out| {
        let mut pairs = pairs.clone();
        pairs.sort_by_key(|pair| pair.0);
        out.extend(pairs.iter().map(|pair| pair.0));
    })
}

/// Bytes, offsets, and the strings for the peers on the host.
type Text = (DeviceVec<u8>, DeviceVec<u32>, Vec<Vec<u8>>);

/// Strings such as `Customer#123456`, after `prefix` more bytes that all share.
pub fn customers(case: &Case, prefix: usize) -> Result<Text> {
    let (mut text, mut offsets, len) = (Vec::new(), vec![0u32], case.len as u64);
    for number in case.random_below(len, 0)?.to_vec()? {
        text.resize(text.len() + prefix, b'/');
        write!(text, "Customer#{number}")?;
        offsets.push(text.len().try_into()?);
    }
    let (offsets, o) = case.both(case.stream.upload(&offsets)?)?;
    let strings = segments(&o).map(|range| text[range].to_vec()).collect();
    Ok((case.stream.upload(&text)?, offsets, strings))
}

fn strings(case: &mut Case, prefix: usize) -> Result<()> {
    let ((text, offsets, h), (mut ours, cub)) = (customers(case, prefix)?, case.outputs::<u32>()?);
    case.ours(|| text.strings(&offsets).argsort().write_to(&mut ours))?;
    case.cub("argsort_strings", 0, &[&text, &offsets, &cub])?;
    case.same(ours.iter(), cub.iter())?;
    let indices = case.stream.range(0..case.len as u32).collect()?;
    case.against(&ours)?.from(&indices)?.std(|v| v.sort_by_key(|&i| &h[i as usize]))
}
