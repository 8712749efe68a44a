//! Scans, and runs of equal keys.

use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::contest::Written;
use crate::plain::{exclusive_sums, inclusive_sums, runs};
use crate::row::Row;

type Vector = DeviceVec<u32>;

pub fn rows() -> Vec<Row> {
    vec![
        Row::call("Columns::inclusive_scan_in_place", 8.0, |case| {
            let x = case.random_u32(0)?;
            case.changes(&x, |v| v.inclusive_scan_in_place(Sum))?
                .cub("inclusive_sum", 0, &[&x])?
                .std(|v| inclusive_sums(v))
        }),
        Row::call("Columns::exclusive_scan_in_place", 8.0, |case| {
            exclusive(case, |_, v| v.exclusive_scan_in_place(0, Sum))
        }),
        Row::call("Scan::write_with_total", 8.0, |case| {
            exclusive(case, |x, v| {
                drop(x.iter().exclusive_scan(0, Sum).write_with_total(v));
                Ok(())
            })
        }),
        Row::call("Runs::exclusive_scan", 12.0, |case| {
            by_key(case, "exclusive_sum_by_key", exclusive_sums, |keys, x, v| {
                x.iter().by_key(keys.iter()).exclusive_scan(0, Sum).write_to(v)
            })
        }),
        Row::call("RunsMut::inclusive_scan_in_place", 12.0, |case| {
            by_key(case, "scan_by_key_u32", inclusive_sums, |keys, _, v| {
                v.by_key_mut(keys.iter()).inclusive_scan_in_place(Sum)
            })
        })
        .calls("GroupInPlace::by_key_mut"),
        Row::call("RunsMut::exclusive_scan_in_place", 12.0, |case| {
            by_key(case, "exclusive_sum_by_key", exclusive_sums, |keys, _, v| {
                let same = op!(|a: u32, b: u32| a == b);
                v.by_key_with_mut(keys.iter(), same).exclusive_scan_in_place(0, Sum)
            })
        })
        .calls("GroupInPlace::by_key_with_mut"),
        Row::call("Runs::first", 8.5, |case| {
            let ((keys, k), (x, h)) = (case.both(case.runs()?)?, case.input(1)?);
            let (mut firsts, same) = (case.zeros(case.len)?, op!(|a: u32, b: u32| a == b));
            case.writes(case.len, |out| {
                x.iter().by_key_with(keys.iter(), same).first().write_to(&mut firsts, out)
            })?
            .cub("unique_by_key", 0, &[&keys, &x])?
            .std(|out| out.extend(runs(&k).map(|run| h[run.start])))
        })
        .calls("Group::by_key_with"),
        Row::call("Runs::sum/f32", 8.5, |case| sum(case, case.runs()?)),
        Row::call("Runs::sum/one_run", 8.0, |case| sum(case, case.zeros(case.len)?)),
        Row::call("Runs::sum/runs_of_1", 16.0, |case| sum(case, case.permutation()?)),
        Row::call("Group::run_lengths_by", 4.5, |case| {
            let ((x, h), mut firsts) = (case.both(case.runs()?)?, case.zeros(case.len)?);
            let same = op!(|a: u32, b: u32| a == b);
            case.writes(case.len, |out| x.iter().run_lengths_by(same).write_to(&mut firsts, out))?
                .std(|out| out.extend(runs(&h).map(|run| run.len() as u32)))
        }),
        Row::call("Group::repeated_runs", 4.5, |case| {
            let (x, h) = case.both(case.runs()?)?;
            let repeated = || runs(&h).filter(|run| run.len() > 1);
            case.writes(case.len, |out| x.iter().repeated_runs().map(|runs| runs.write_to(out)))?
                .cub_as("repeated_runs", &[&x], |run| run.0 as u32)?
                .std(|out| out.extend(repeated().map(|run| (run.start, run.len()))))
        }),
    ]
}

fn exclusive(case: &mut Case, call: fn(&Vector, &mut Vector) -> anywarp::Result<()>) -> Result<()> {
    let x = case.random_u32(0)?;
    case.changes(&x, |v| call(&x, v))?.cub("scan_u32", 0, &[&x])?.std(|v| exclusive_sums(v))
}

/// `call` is given the keys, the values, and a copy of those.
fn by_key<W: Written>(
    case: &mut Case,
    cub: &str,
    scan: impl Fn(&mut [u32]),
    call: fn(&Vector, &Vector, &mut Vector) -> W,
) -> Result<()> {
    let ((keys, k), x) = (case.both(case.runs()?)?, case.random_u32(1)?);
    case.changes(&x, |v| call(&keys, &x, v))?
        .cub(cub, 0, &[&keys, &x])?
        .std(|v| runs(&k).for_each(|run| scan(&mut v[run])))
}

fn sum(case: &mut Case, keys: Vector) -> Result<()> {
    let ((keys, k), (x, h)) = (case.both(keys)?, case.both(case.steps(10).collect()?)?);
    let mut firsts = case.zeros(case.len)?;
    case.writes(case.len, |out| x.iter().by_key(keys.iter()).sum().write_to(&mut firsts, out))?
        .cub("sum_by_key_f32", 0, &[&keys, &x])?
        .std(|out| out.extend(runs(&k).map(|run| h[run].iter().sum::<f32>())))
}
