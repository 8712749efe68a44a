//! Rows, columns and windows. A row's variant is its width, its height or its window.

use std::collections::VecDeque;

use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::row::Row;

type Run = fn(&mut Case) -> Result<()>;

pub fn rows() -> Vec<Row> {
    let call = |name, traffic, variant, run: Run| Row::call(name, traffic, run).variant(variant);
    let row = |name, traffic, variant, run: Run| Row::new(name, traffic, run).variant(variant);
    vec![
        row("gather_rows_4k", 8.0, 1024, gather).calls("Segments::gather").copy_floor(1.0 / 1.2),
        row("gather_rows_4k_by_closure", 8.0, 1024, gather_by_closure).copy_floor(1.0 / 1.2),
        row("gather_rows_4k_by_ranges", 8.0, 1024, copy_ranges)
            .calls("RearrangeInPlace::copy_ranges")
            .copy_floor(1.0 / 1.2),
        row("lower_bound_sorted", 12.0, 0, sorted_needles)
            .calls("SortedIterator::lower_bound")
            .copy_floor(1.5 / 2.5),
        row("scan_backwards", 8.0, 0, backwards).calls("Scan::backwards").copy_floor(1.0 / 1.2),
        row("column_sums_64", 4.0, 64, column_sums).calls("Segments::transposed Transposed::sum"),
        call("Scan::backwards/odd_length", 8.0, 0, |case| {
            case.len = (case.len - 1) | 1;
            backwards(case)
        }),
        call("Segments::gather/3", 9.3, 3, gather),
        call("Segments::gather/16", 8.3, 16, gather),
        call("Segments::gather/101", 8.0, 101, gather),
        call("RearrangeInPlace::copy_ranges/3", 12.0, 3, copy_ranges),
        call("RearrangeInPlace::copy_ranges/101", 8.1, 101, copy_ranges),
        call("RearrangeInPlace::copy_ranges/10001", 8.0, 10_001, copy_ranges),
        call("SegmentsMut::scatter/3", 9.3, 3, scatter),
        call("SegmentsMut::scatter/1024", 8.0, 1024, scatter),
        call("Segments::filter_by/32", 4.0, 32, filter_rows),
        call("Segments::columns/6", 6.0, 6, columns),
        call("Segments::columns/128", 4.0, 128, columns),
        call("Strided::map_in_place/6", 8.0, 6, change_columns).calls("SegmentsMut::columns"),
        call("Strided::map_in_place/128", 4.0, 128, change_columns),
        call("Strided::zip_in_place/128", 6.0, 128, add_to_columns),
        call("Broadcast::broadcast/3", 9.3, 3, broadcast),
        call("Broadcast::broadcast/1000", 8.0, 1000, broadcast),
        call("Transposed::sum/3", 4.0, 3, column_sums),
        call("Transposed::sum/1000", 4.0, 1000, column_sums),
        call("Transposed::sum/3_rows", 5.3, 3, |case| flat(case, column_sums)),
        call("Transposed::sum/100_rows", 4.0, 100, |case| flat(case, column_sums)),
        call("Transposed::max", 4.0, 100, |case| {
            fold_columns(case, |x, width| x.iter().rows(width).transposed().max(), u32::max)
        }),
        call("Transposed::min", 4.0, 10, |case| {
            fold_columns(case, |x, width| x.iter().rows(width).transposed().min(), u32::min)
        }),
        call("Transposed::product", 4.0, 300, |case| {
            let call = |x: &DeviceVec<u32>, width| x.iter().rows(width).transposed().product();
            fold_columns(case, call, u32::wrapping_mul)
        }),
        call("Transposed::reduce_or", 4.0, 32, |case| {
            let call = |x: &DeviceVec<u32>, width| {
                x.iter().rows(width).transposed().reduce_or(0, op!(|a: u32, b: u32| a ^ b))
            };
            fold_columns(case, call, |a, b| a ^ b)
        }),
        call("Transposed::items/3", 8.0, 3, transpose),
        call("Transposed::items/1000", 8.0, 1000, transpose),
        call("Transposed::items/8192", 8.0, 8192, transpose),
        call("Transposed::items/3_rows", 8.0, 3, |case| flat(case, transpose)),
        call("Segments::scan_down/3", 8.0, 3, scan_down),
        call("Segments::scan_down/64", 8.0, 64, scan_down),
        call("Segments::scan_down/3_rows", 8.0, 3, |case| flat(case, scan_down)),
        call("Segments::scan_down/100_rows", 8.0, 100, |case| flat(case, scan_down)),
        call("Neighbouring::rolling/3", 8.0, 3, rolling),
        call("Neighbouring::rolling/20", 8.0, 20, rolling),
        call("Neighbouring::rolling/60", 8.0, 60, rolling),
        call("Neighbouring::rolling/1000", 8.0, 1000, rolling),
        call("Neighbouring::windows", 8.0, 0, |case| {
            let ((x, h), blur) = (case.input(0)?, op!(|[a, b, c]: [u32; 3]| a / 4 + b / 2 + c / 4));
            case.writes(case.len.saturating_sub(2), |out| {
                x.iter().windows().map(blur).write_to(out)
            })?
            .std(|out| out.extend(h.windows(3).map(|w| w[0] / 4 + w[1] / 2 + w[2] / 4)))
        }),
        call("BitsMut::bits_mut", 4.125, 0, |case| {
            let ((x, h), odd) = (case.input(0)?, op!(|x: u32| x & 1 == 1));
            let mask = case.zeros::<u8>(case.len.div_ceil(8))?;
            case.changes(&mask, |mask| x.iter().map(odd).write_to(mask.bits_mut()))?.std(|mask| {
                for (i, x) in h.iter().enumerate() {
                    mask[i / 8] = mask[i / 8] & !(1 << (i % 8)) | (*x as u8 & 1) << (i % 8);
                }
            })
        }),
    ]
}

/// Runs a row on a matrix whose height is the variant.
fn flat(case: &mut Case, run: Run) -> Result<()> {
    case.variant = (case.len / case.variant).max(1);
    run(case)
}

/// Random items that make whole rows, on both sides, and their width.
fn matrix(case: &mut Case) -> Result<(DeviceVec<u32>, Vec<u32>, usize)> {
    let width = case.variant.min(case.len);
    case.len -= case.len % width;
    let (x, h) = case.input(0)?;
    Ok((x, h, width))
}

/// Each row's index once, in a random order.
fn order(case: &Case, width: usize) -> Result<(DeviceVec<u32>, Vec<u32>)> {
    Ok(case.both(case.stream.range(0..(case.len / width) as u32).shuffle(1)?.collect()?)?)
}

type Gather<'a> =
    &'a dyn Fn(&DeviceVec<u32>, &DeviceVec<u32>, usize, &mut DeviceVec<u32>) -> anywarp::Result<()>;

fn gather_with(case: &mut Case, call: Gather) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    let (order, rows) = order(case, width)?;
    case.writes(case.len, |out| call(&x, &order, width, out))?
        .cub("copy_rows", width, &[&x, &order])?
        .std(|out| rows.iter().for_each(|&row| out.extend(&h[row as usize * width..][..width])))
}

fn gather(case: &mut Case) -> Result<()> {
    gather_with(case, &|x, order, width, out| {
        x.iter().rows(width).gather(order.iter()).write_to(out)
    })
}

fn gather_by_closure(case: &mut Case) -> Result<()> {
    gather_with(case, &|x, order, width, out| {
        let item = op!(|i: usize| x[order[i / width] as usize * width + i % width]);
        x.stream().range(0..x.len()).map(item).write_to(out)
    })
}

fn copy_ranges(case: &mut Case) -> Result<()> {
    gather_with(case, &|x, order, width, out| {
        let range = op!(|(i, row): (usize, u32)| (row as usize * width, i * width, width));
        out.copy_ranges(x.iter(), order.iter().enumerate().map(range))
    })
}

fn scatter(case: &mut Case) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    let (order, rows) = order(case, width)?;
    case.changes(&x, |out| x.iter().write_to(out.rows_mut(width).scatter(order.iter())))?.std(
        |out| {
            for (&row, items) in rows.iter().zip(h.chunks(width)) {
                out[row as usize * width..][..width].copy_from_slice(items);
            }
        },
    )
}

fn filter_rows(case: &mut Case) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    let odd = x.iter().step_by(width).map(op!(|x: u32| x & 1 == 1));
    let (flags, keep) = case.both(odd.collect()?)?;
    case.collects(|| x.iter().rows(width).filter_by(flags.iter())?.collect())?.std(|out| {
        h.chunks(width).zip(&keep).filter(|row| *row.1).for_each(|row| out.extend(row.0));
    })
}

/// This and the next two take the second half of each row.
fn columns(case: &mut Case) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    case.collects(|| x.iter().rows(width).columns(width / 2..width).collect())?
        .std(|out| h.chunks(width).for_each(|row| out.extend(&row[width / 2..])))
}

fn change_columns(case: &mut Case) -> Result<()> {
    let ((x, _, width), halve) = (matrix(case)?, op!(|x: u32| x / 2));
    case.changes(&x, |x| x.rows_mut(width).columns(width / 2..width).map_in_place(halve))?.std(
        |x| {
            x.chunks_mut(width).for_each(|row| row[width / 2..].iter_mut().for_each(|x| *x /= 2));
        },
    )
}

fn add_to_columns(case: &mut Case) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    let (from, count) = (width / 2, width - width / 2);
    let other = x.iter().take(case.len / width * count);
    case.changes(&x, |x| x.rows_mut(width).columns(from..width).zip_in_place(&other, Sum))?.std(
        |x| {
            for (row, other) in x.chunks_mut(width).zip(h.chunks(count)) {
                row[from..].iter_mut().zip(other).for_each(|(x, y)| *x = x.wrapping_add(*y));
            }
        },
    )
}

fn broadcast(case: &mut Case) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    let (each, values) = case.both(x.iter().step_by(width).collect()?)?;
    case.writes(case.len, |out| {
        x.iter()
            .zip(each.iter().broadcast(width))
            .map(op!(|(x, y): (u32, u32)| x ^ y))
            .write_to(out)
    })?
    .std(|out| {
        h.chunks(width).zip(&values).for_each(|(row, y)| out.extend(row.iter().map(|x| x ^ y)));
    })
}

fn fold_columns(
    case: &mut Case,
    call: fn(&DeviceVec<u32>, usize) -> anywarp::Result<DeviceVec<u32>>,
    op: impl Fn(u32, u32) -> u32,
) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    case.collects(|| call(&x, width))?.std(|sums| {
        sums.extend(&h[..width]);
        for row in h.chunks(width).skip(1) {
            sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum = op(*sum, x));
        }
    })
}

fn column_sums(case: &mut Case) -> Result<()> {
    fold_columns(case, |x, width| x.iter().rows(width).transposed().sum(), u32::wrapping_add)
}

fn transpose(case: &mut Case) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    let height = case.len / width;
    case.writes(case.len, |out| x.iter().rows(width).transposed().items().write_to(out))?.std(
        |out| {
            (0..width)
                .for_each(|column| out.extend((0..height).map(|row| h[row * width + column])));
        },
    )
}

fn scan_down(case: &mut Case) -> Result<()> {
    let (x, h, width) = matrix(case)?;
    case.changes(&x, |out| x.iter().rows(width).scan_down(Sum).write_to(out))?.std(|out| {
        let mut rows = out.chunks_mut(width).zip(h.chunks(width));
        let (mut above, first) = rows.next().expect("there is a row");
        above.copy_from_slice(first);
        for (sums, row) in rows {
            for ((sum, above), x) in sums.iter_mut().zip(&*above).zip(row) {
                *sum = above.wrapping_add(*x);
            }
            above = sums;
        }
    })
}

/// Its peer tries each item of a short window, and keeps a queue of candidates for a long one.
fn rolling(case: &mut Case) -> Result<()> {
    let ((x, h), window) = (case.input(0)?, case.variant.min(case.len));
    case.writes(case.len + 1 - window, |out| x.iter().rolling(window, Max).write_to(out))?.std(
        |out| {
            if window < 100 {
                return out
                    .extend(h.windows(window).map(|run| run.iter().fold(0, |a, &b| a.max(b))));
            }
            let mut candidates = VecDeque::new();
            for (i, &x) in h.iter().enumerate() {
                while candidates.back().is_some_and(|&(_, other)| other <= x) {
                    candidates.pop_back();
                }
                candidates.push_back((i, x));
                if candidates[0].0 + window <= i {
                    candidates.pop_front();
                }
                out.extend((i + 1 >= window).then_some(candidates[0].1));
            }
        },
    )
}

/// Its peer on the host walks both inputs once.
fn sorted_needles(case: &mut Case) -> Result<()> {
    let mut needles = case.random_u32(1)?;
    needles.sort()?;
    let ((x, h), (needles, sought)) = (case.both(case.sorted()?)?, case.both(needles)?);
    let narrow = op!(|i: usize| i as u32);
    case.writes(case.len, |out| x.iter().lower_bound(needles.iter()).map(narrow).write_to(out))?
        .cub("lower_bound_u32", 0, &[&x, &needles])?
        .std(|out| {
            let mut bound = 0;
            out.extend(sought.iter().map(|needle| {
                bound += h[bound..].iter().take_while(|&x| x < needle).count();
                bound as u32
            }));
        })
}

fn backwards(case: &mut Case) -> Result<()> {
    let (x, h) = case.input(0)?;
    case.changes(&x, |out| x.iter().inclusive_scan(Sum).backwards().write_to(out))?
        .cub("scan_backwards", 0, &[&x])?
        .std(|out| {
            out.iter_mut().zip(&h).rfold(0u32, |sum, (out, x)| {
                *out = sum.wrapping_add(*x);
                *out
            });
        })
}
