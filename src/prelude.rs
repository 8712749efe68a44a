//! What most programs need: `use anywarp::prelude::*`.

pub use crate::iter::{
    Bits, BitsMut, Broadcast, Find, Group, GroupInPlace, Neighbouring, Rearrange, RearrangeInPlace,
    Select, SelectInPlace, Summarize,
};
pub use crate::{Bins, Histogram};
pub use crate::{Capture, op::macros::op};
pub use crate::{Columns, DeviceIterator, IndexedIterator, Output as _, discard, zip};
pub use crate::{Device, DeviceSlice, DeviceSliceMut, DeviceVec, Pending, Stream};
pub use crate::{DeviceMap, DeviceSet, Keyed};
pub use crate::{Item, Max, Min, Number, Op, Product, Sum};
pub use crate::{Rank, Sort, SortKey};
pub use crate::{Segmented, SegmentedInPlace};
pub use crate::{SortBy, SortedIterator};
