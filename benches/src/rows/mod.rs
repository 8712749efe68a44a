//! The rows, a file for each family. Their CUB sides are in `cub/`.

mod by_key;
#[cfg(feature = "calls")]
mod calls;
mod filter;
mod histogram;
mod jobs;
mod keyed;
mod map;
mod merge;
mod reduce;
mod scan;
mod segmented;
mod select;
mod shapes;
pub mod sort;
mod wide_sort;

use crate::row::Row;

pub use map::copy;

#[rustfmt::skip]
const FAMILIES: &[fn() -> Vec<Row>] = &[
    map::rows,
    reduce::rows,
    scan::rows,
    filter::rows,
    by_key::rows,
    keyed::rows,
    merge::rows,
    sort::rows,
    wide_sort::rows,
    segmented::rows,
    select::rows,
    shapes::rows,
    histogram::rows,
    jobs::rows,
    #[cfg(feature = "calls")]
    calls::rows,
];

pub fn all() -> Vec<Row> {
    FAMILIES.iter().flat_map(|rows| rows()).collect()
}
