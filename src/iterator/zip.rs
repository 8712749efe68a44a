//! Iterators side by side.

use super::{DeviceIterator, Indexed, IndexedIterator};
use crate::{
    Result,
    raw::{Extent, RawZip},
    runtime::{Call, Stream},
};

/// See [`zip`] and [`IndexedIterator::zip`].
#[derive(Clone, Copy, Debug)]
pub struct Zip<Iterators>(Iterators);

/// The tuples of the items of up to twelve indexed iterators of one length.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// let x = device.upload(&[1u8, 2])?;
/// let rows = zip((x.iter(), device.range(5u32..7), device.repeat(0.5f32, 2))).collect()?;
/// assert_eq!(rows.to_vec()?, [(1, 5, 0.5), (2, 6, 0.5)]);
/// # Ok::<(), anywarp::Error>(())
/// ```
#[doc(alias = "make_zip_iterator", alias = "izip")]
pub fn zip<Iterators>(iterators: Iterators) -> Zip<Iterators>
where
    Zip<Iterators>: DeviceIterator,
{
    Zip(iterators)
}

macro_rules! zip {
    ($($I:ident $i:tt),+) => {
        impl<$($I: IndexedIterator),+> DeviceIterator for Zip<($($I,)+)> {
            type Item = ($($I::Item,)+);
            type Kind = Indexed;
            type Raw = RawZip<($($I::Raw,)+), Self::Item>;

            fn stream(&self) -> &Stream {
                self.0.0.stream()
            }

            fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
                let columns = ($(self.0.$i.bind(call)?,)+);
                RawZip::equal(call, columns, &[$((columns.$i.bound(), columns.$i.is_exact())),+])
            }
        }
    };
}
crate::item::for_each_tuple!(zip);
