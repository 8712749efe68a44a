//! Combining items into places that their indices name: by atomics where the order cannot be seen,
//! and otherwise by a sort.

use super::{histogram::combine, runs::Group, sort::Sort};
use crate::{
    Result,
    buffer::DeviceVec,
    item::{Index, SortKey},
    iterator::{
        Columns, DeviceIterator, IndexedIterator, MapPairs, Rows, Stored,
        consume::{compact, copy},
    },
    op::Op,
};

pub(super) fn run<X, C, F>(
    pairs: impl DeviceIterator<Item = (X, C::Item)>,
    mut places: C,
    op: F,
) -> Result<()>
where
    X: Index + SortKey,
    C: Columns,
    F: Op<(C::Item, C::Item), Output = C::Item>,
{
    if const { combine::takes::<C::Item, F::Raw>() } && combine::run(&pairs, &mut places, &op)? {
        return Ok(());
    }
    let (stream, bound) = (pairs.stream().clone(), copy::bound(&pairs)?);
    let columns = || -> Result<(DeviceVec<X>, DeviceVec<C::Item>)> {
        Ok((DeviceVec::scratch(&stream, bound)?, DeviceVec::scratch(&stream, bound)?))
    };
    let ((mut indices, mut items), (mut distinct, mut sums)) = (columns()?, columns()?);
    let count = compact::write(&pairs, &mut (&mut indices, &mut items));
    indices.prefix_mut(&count).sort_pairs(items.prefix_mut(&count))?;
    let runs = items.prefix(&count).iter().by_key(indices.prefix(&count).iter());
    let count = runs.reduce(&op).write_to(&mut distinct, &mut sums);

    let (distinct, sums) = (distinct.prefix(&count), sums.prefix(&count));
    let earlier = Rows(&places).gather(distinct.iter());
    let totals = Stored::of(&MapPairs { inner: earlier.zip(sums.iter()), op }.on(&stream))?;
    totals.write_to(places.scatter(distinct.iter()))
}
