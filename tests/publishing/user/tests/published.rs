//! Another crate's generic structure works with this crate's types, through its re-export of anywarp.

use std::collections::BTreeMap;

use anywarp_test_library::{
    anywarp::{self, prelude::*},
    Hasher, Map,
};

#[anywarp::function]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Item)]
struct Cell {
    x: i16,
    y: i32,
}

/// Many cells collide.
struct Diagonal;

#[anywarp::function]
impl Hasher<Cell> for Diagonal {
    fn hash(cell: &Cell) -> u64 {
        [cell.x as i32, cell.y].iter().fold(0, |hash, &at| hash + at.unsigned_abs() as u64)
    }
}

#[test]
fn a_published_map_answers_as_the_standard_one() -> anywarp::Result<()> {
    let cells: Vec<_> = (0..900).map(|i| Cell { x: i as i16 % 30 - 15, y: i / 30 }).collect();
    let rows: Vec<_> = cells
        .iter()
        .step_by(3)
        .map(|&cell| (cell, anywarp::half::f16::from_f32(cell.y as f32)))
        .collect();
    let oracle = BTreeMap::from_iter(rows.iter().copied());
    let expected: Vec<_> = cells.iter().filter_map(|cell| oracle.get(cell).copied()).collect();
    for name in ["cpu", "sim32", "sim64", "cuda", "hip"] {
        let Ok(device) = Device::open(name) else {
            eprintln!("SKIPPED: {name}, which this machine lacks");
            continue;
        };
        let map = Map::<_, _, Diagonal>::new(device.upload(&rows)?)?;
        let look_up =
            op!(|cell: Cell| if let Some(&value) = map.get(&cell) { Some(value) } else { None });
        assert_eq!(
            device.upload(&cells)?.iter().filter_map(look_up).collect()?.to_vec()?,
            expected,
            "on {name}"
        );
    }
    Ok(())
}
