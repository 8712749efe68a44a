use std::iter;

use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::plain::{self, inclusive_sums, segments};
use crate::row::{Adding, Row, adding};

/// CUB gives a segment to one block, so a larger giant would take it seconds.
const GIANT: &[usize] = &[1 << 24];

const VOCABULARY: usize = 1 << 15;
const TOP: usize = 50;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("segmented_sum_16", 4.5, |case| sum(case, equal(case, 16)?))
            .calls("Segmented::segments Segments::reduce_or")
            .floor(15.0),
        Row::new("segmented_sum_256", 4.0, |case| sum(case, equal(case, 256)?)).floor(2.2),
        Row::new("segmented_sum_256_closure", 4.0, |case| {
            reduce(case, equal(case, 256)?, adding())
        })
        .calls("Segments::reduce_or"),
        Row::new("segmented_sum_16384", 4.0, |case| sum(case, equal(case, 16384)?)),
        Row::new("segmented_sum_power_law", 4.0, |case| sum(case, power_law(case)?))
            .calls("Segments::reduce_or"),
        Row::new("segmented_sum_giant", 4.5, |case| sum(case, giant(case)?))
            .calls("Segments::reduce_or")
            .sizes(GIANT),
        Row::new("segmented_sum_rows_256", 4.0, |case| row_sums(case, 256))
            .calls("Segmented::rows Segments::sum"),
        Row::new("segmented_scan_256", 8.0, |case| scan(case, equal(case, 256)?, Sum))
            .calls("Segments::inclusive_scan"),
        Row::new("segmented_scan_256_closure", 8.0, |case| scan(case, equal(case, 256)?, adding()))
            .calls("Segments::inclusive_scan"),
        Row::new("segmented_scan_power_law", 8.0, |case| scan(case, power_law(case)?, Sum))
            .calls("Segments::inclusive_scan"),
        Row::new("segmented_sort_16", 8.25, |case| sort(case, equal(case, 16)?))
            .calls("SegmentedInPlace::segments_mut SegmentsMut::sort")
            .floor(1.0),
        Row::new("segmented_sort_256", 8.0, |case| sort(case, equal(case, 256)?))
            .calls("SegmentsMut::sort")
            .floor(10.0),
        Row::new("segmented_sort_513", 8.0, |case| sort(case, equal(case, 513)?)),
        Row::new("segmented_sort_513_low_entropy", 8.0, |case| {
            let sparse =
                case.bits(0).map(op!(|x: u64| (x & x >> 16 & x >> 32) as u32)).collect()?;
            sort_these(case, sparse, equal(case, 513)?)
        }),
        Row::new("segmented_sort_1000", 8.0, |case| sort(case, equal(case, 1000)?))
            .calls("SegmentsMut::sort"),
        Row::new("segmented_sort_16384", 8.0, |case| sort(case, equal(case, 16384)?)).floor(1.5),
        Row::new("segmented_sort_power_law", 8.0, |case| sort(case, power_law(case)?))
            .calls("SegmentsMut::sort"),
        Row::new("segmented_sort_giant", 8.25, |case| sort(case, giant(case)?)).sizes(GIANT),
        Row::new("segmented_top_k_rows_32768", 4.0, |case| top_k(case, None)),
        Row::new("segmented_top_k_32768", 4.0, |case| top_k(case, Some(equal(case, VOCABULARY)?))),
    ]
}

/// The last segment may be shorter.
pub fn equal(case: &Case, length: usize) -> Result<DeviceVec<u32>> {
    let len = case.len;
    let starts = case.stream.range(0..=len.div_ceil(length));
    Ok(starts.map(op!(|i: usize| (i * length).min(len) as u32)).collect()?)
}

/// A segment has at least `n` items with a chance of `1 / n`, up to 2^20. So each doubling of the
/// length holds about the same share of the items.
pub fn power_law(case: &Case) -> Result<DeviceVec<u32>> {
    let (mut state, len) = (1u64, case.len as u64);
    let ends = iter::successors(Some(0), |&end| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (end < len).then(|| len.min(end + (1 << 20) / ((state >> 44) + 1)))
    });
    Ok(case.stream.upload(&ends.map(|end| end as u32).collect::<Vec<_>>())?)
}

/// One segment has all the items, and an empty one lies on either side for every 32 of them.
fn giant(case: &Case) -> Result<DeviceVec<u32>> {
    let (len, side) = (case.len as u32, case.len / 32 + 1);
    Ok(case
        .stream
        .range(0..2 * side)
        .map(op!(|i: usize| if i < side { 0 } else { len }))
        .collect()?)
}

fn sum(case: &mut Case, offsets: DeviceVec<u32>) -> Result<()> {
    reduce(case, offsets, Sum)
}

fn reduce(case: &mut Case, offsets: DeviceVec<u32>, sum: impl Adding) -> Result<()> {
    let (x, count) = (case.random_u32(0)?, offsets.len() - 1);
    let (mut ours, cub) = (case.zeros::<u32>(count)?, case.zeros::<u32>(count)?);
    case.ours(|| x.iter().segments(&offsets).reduce_or_into(0, sum, &mut ours))?;
    case.cub("segmented_sum_u32", count, &[&x, &cub, &offsets])?;
    case.same(ours.iter(), cub.iter())?;
    let (h, o) = (case.host(&x)?, case.host(&offsets)?);
    case.against(&ours)?.std(|out| out.extend(segments(&o).map(|range| plain::sum(&h[range]))))
}

fn row_sums(case: &mut Case, width: usize) -> Result<()> {
    let (x, count) = (case.random_u32(0)?, case.len / width);
    let (mut ours, cub) = (case.zeros::<u32>(count)?, case.zeros::<u32>(count)?);
    case.ours(|| x.slice(..count * width).iter().rows(width).sum_into(&mut ours))?;
    case.cub("rows_sum_u32", count, &[&x, &cub])?;
    case.same(ours.iter(), cub.iter())?;
    let h = case.host(&x)?;
    case.against(&ours)?.std(|out| out.extend(h.chunks_exact(width).map(plain::sum)))
}

fn scan(case: &mut Case, offsets: DeviceVec<u32>, sum: impl Adding) -> Result<()> {
    let (x, (mut ours, cub)) = (case.random_u32(0)?, case.outputs::<u32>()?);
    case.ours(|| x.iter().segments(&offsets).inclusive_scan(sum).write_to(&mut ours))?;
    case.cub("segmented_scan_u32", offsets.len() - 1, &[&x, &cub, &offsets])?;
    case.same(ours.iter(), cub.iter())?;
    let o = case.host(&offsets)?;
    case.against(&ours)?
        .from(&x)?
        .std(|v| segments(&o).for_each(|range| inclusive_sums(&mut v[range])))
}

fn sort(case: &mut Case, offsets: DeviceVec<u32>) -> Result<()> {
    sort_these(case, case.random_u32(0)?, offsets)
}

fn sort_these(case: &mut Case, x: DeviceVec<u32>, offsets: DeviceVec<u32>) -> Result<()> {
    let (mut ours, cub) = case.outputs::<u32>()?;
    case.ours_in_place(
        &mut ours,
        |ours| ours.copy_from_slice(x.as_slice()),
        |ours| ours.segments_mut(&offsets).sort(),
    )?;
    for peer in ["segmented_radix_sort_u32", "segmented_sort_u32"] {
        case.cub(peer, offsets.len() - 1, &[&x, &cub, &offsets])?;
    }
    case.same(ours.iter(), cub.iter())?;
    let o = case.host(&offsets)?;
    case.against(&ours)?.from(&x)?.std(|v| segments(&o).for_each(|range| v[range].sort_unstable()))
}

/// By `offsets`, or else by rows. CUB has no sorted top-k, so it sorts the segments.
fn top_k(case: &mut Case, offsets: Option<DeviceVec<u32>>) -> Result<()> {
    let (x, width) = (case.random_u32(0)?, VOCABULARY.min(case.len));
    let (rows, k) = (case.len / width, TOP.min(width));
    let mut ours = (case.zeros::<u32>((rows + 1) * k)?, case.zeros::<u32>((rows + 1) * k)?);
    case.ours(|| match &offsets {
        Some(offsets) => x.iter().segments(offsets).bottom_k(k).write_to(&mut ours, discard()),
        None => {
            x.slice(..rows * width).iter().rows(width).bottom_k(k).write_to(&mut ours, discard())
        }
    })?;
    let (offsets, cub) = (equal(case, width)?, case.zeros::<u32>(case.len)?);
    case.cub("segmented_sort_u32", offsets.len() - 1, &[&x, &cub, &offsets])?;
    let firsts = case.stream.range(0..rows * k).map(op!(|i: usize| cub[i / k * width + i % k]));
    case.same(ours.1.slice(..rows * k).iter(), firsts)
}
