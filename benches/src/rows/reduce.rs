use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::row::{ALL, Row};

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("sum_u32", 4.0, sum_u32).floor(0.97).small_floor(1.3),
        Row::new("sum_f32", 4.0, sum_f32).floor(0.97).small_floor(1.3),
        Row::new("argmax_f32", 4.0, argmax).floor(0.97).sizes(ALL),
    ]
}

fn sum_u32(case: &mut Case) -> Result<()> {
    let (x, cub) = (case.random_u32(0)?, case.zeros::<u32>(1)?);
    let ours = case.ours(|| Ok(x.iter().sum()))?.wait()?;
    case.cub("sum_u32", 0, &[&x, &cub])?;
    case.check(|| Ok(ours == cub.get(0)?))
}

fn sum_f32(case: &mut Case) -> Result<()> {
    let (x, cub) = (case.random_f32(0.0, 0)?, case.zeros::<f32>(1)?);
    let ours = case.ours(|| Ok(x.iter().sum()))?.wait()?;
    case.cub("sum_f32", 0, &[&x, &cub])?;
    // The two add in different orders.
    case.check(|| Ok((ours - cub.get(0)?).abs() <= 1e-5 * ours))
}

fn argmax(case: &mut Case) -> Result<()> {
    let x = case.random_f32(-0.5, 0)?;
    let (value, index) = (case.zeros::<f32>(1)?, case.zeros::<usize>(1)?);
    let ours = case.ours(|| Ok(x.iter().argmax()))?.wait()?;
    case.cub("argmax_f32", 0, &[&x, &value, &index])?;
    case.check(|| Ok(ours == Some((index.get(0)?, value.get(0)?))))
}
