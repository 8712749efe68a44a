//! Tuples, taken apart into a vector for each field.

use super::Output;
use crate::{Result, buffer::DeviceVec, item::Item, runtime::Stream};

/// A tuple of items, which [`unzip`](super::DeviceIterator::unzip) can take apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple, so it cannot be unzipped",
    note = "`map` each item to a tuple of its parts"
)]
pub trait Unzip: Item {
    /// A tuple with a `DeviceVec` for each field.
    type Vectors: Output<Item = Self>;

    #[doc(hidden)]
    fn unwritten(stream: &Stream, room: Room) -> Result<Self::Vectors>;

    #[doc(hidden)]
    fn shrunk(vectors: Self::Vectors, len: usize) -> Self::Vectors;
}

/// A number of items to allocate. Only this crate can make one, so no other sees unwritten memory.
pub struct Room(pub(super) usize);

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        impl<$($T: Item),+> Unzip for ($($T,)+) {
            type Vectors = ($(DeviceVec<$T>,)+);

            fn unwritten(stream: &Stream, Room(room): Room) -> Result<Self::Vectors> {
                Ok(($(DeviceVec::<$T>::unwritten(stream, room)?,)+))
            }

            fn shrunk(vectors: Self::Vectors, len: usize) -> Self::Vectors {
                ($(vectors.$i.shrunk(len),)+)
            }
        }
    };
}
crate::item::for_each_tuple!(tuple);
