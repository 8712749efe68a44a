use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::row::Row;

pub fn rows() -> Vec<Row> {
    vec![Row::new("filter_u32", 6.0, filter).floor(1.08).small_floor(1.3)]
}

fn filter(case: &mut Case) -> Result<()> {
    let (x, (mut ours, cub)) = (case.random_u32(0)?, case.outputs::<u32>()?);
    let (odd, cub_count) = (op!(|x: u32| x & 1 == 1), case.zeros::<u32>(1)?);
    let count = case.ours(|| Ok(x.iter().filter(&odd).write_to(&mut ours)))?.wait()?;
    case.cub("filter_u32", 0, &[&x, &cub, &cub_count])?;
    case.check(|| Ok(count == cub_count.get(0)? as usize))?;
    case.same(ours.slice(..count).iter(), cub.slice(..count).iter())
}
