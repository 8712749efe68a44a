//! What every view is made of, without its item type.
#![allow(unsafe_code)] // Moves the bytes of items to and from the host.

use std::{
    ops::{Bound, RangeBounds},
    sync::Arc,
};

use anywarp_core::Memory;

use crate::{
    Error, ErrorKind, Item, Pending, Result, Stream,
    raw::{AnyExtent, Cell, Length, RawSlice},
    runtime::{self, Allocation, Call, Effect, Region, invalid, profile::Traffic},
};

/// `len` items of `item_bytes` each, `offset` bytes into an allocation, and the stream for work on
/// them. With a `count`, only that many of them.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub stream: &'a Stream,
    pub offset: usize,
    pub len: usize,
    pub item_bytes: usize,
    pub count: Option<&'a Pending<usize>>,
}

impl<'a> Span<'a> {
    pub fn whole<T>(allocation: &'a Arc<Allocation>, stream: &'a Stream, len: usize) -> Self {
        Self { allocation, stream, offset: 0, len, item_bytes: size_of::<T>(), count: None }
    }

    pub fn region(&self) -> Region {
        let bytes = self.offset..self.offset + self.len * self.item_bytes;
        Region { allocation: self.allocation.clone(), bytes }
    }

    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        self.between((range.start_bound().cloned(), range.end_bound().cloned()))
    }

    #[track_caller]
    fn between(self, bounds: (Bound<usize>, Bound<usize>)) -> Self {
        // A slice of units checks the range, with the standard library's own panics.
        let len = [(); usize::MAX][..self.len][bounds].len();
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before + 1,
            Bound::Unbounded => 0,
        };
        Self { offset: self.offset + start * self.item_bytes, len, ..self }
    }

    /// The same bytes as items of `U`, which fill them and need no more alignment. It has no count.
    pub fn cast<U>(self) -> Self {
        let item_bytes = size_of::<U>();
        Self { len: self.len * self.item_bytes / item_bytes, item_bytes, ..self }
    }

    /// The item at `index`.
    pub fn item(self, index: usize) -> Result<Self> {
        if index < self.len {
            return Ok(self.slice(index..=index));
        }
        Err(invalid(format!("index {index} is out of range for {} items", self.len)))
    }

    /// The items that its count leaves, which waits for that count.
    pub fn resolved(self) -> Result<Self> {
        Ok(self.first(self.count.map_or(Ok(self.len), Pending::wait)?))
    }

    /// At most `count` items, in place of any count on the device.
    fn first(self, count: usize) -> Self {
        Self { len: self.len.min(count), count: None, ..self }
    }

    /// Enters it in `call`.
    pub fn bind<T>(&self, call: &mut Call, effect: Effect) -> Result<RawSlice<T>> {
        let length = self.bind_length(call)?;
        let address = call.touch_start(self.region(), effect, length.on_device(self.item_bytes))?;
        Ok(RawSlice::new(address, length))
    }

    /// Enters it in `call` as an output whose first `written` items are overwritten.
    pub fn bind_overwritten<T>(
        &self,
        call: &mut Call,
        written: &dyn AnyExtent,
    ) -> Result<RawSlice<T>> {
        let start = self.slice(..self.len.min(written.most()));
        let used = written.on_device(self.item_bytes);
        let address = call.touch_start(start.region(), Effect::Overwrite, used)?;
        Ok(RawSlice::new(address, start.bind_length(call)?))
    }

    fn bind_length(&self, call: &mut Call) -> Result<Length> {
        Ok(Length {
            bound: self.len,
            count: self.count.map_or(Ok(Cell::NONE), |count| count.bind(call))?,
        })
    }

    pub fn check_len(&self, other: usize) -> Result<()> {
        if self.len == other {
            return Ok(());
        }
        Err(invalid(format!(
            "cannot copy between {} items and {other}; slice the longer",
            self.len
        )))
    }

    /// Queues a copy from `from`, which is in the memory of this device or of another.
    pub fn copy_from(&self, from: Span<'_>) -> Result<()> {
        self.check_len(from.len)?;
        if std::ptr::eq(self.allocation.context, from.allocation.context) {
            runtime::copy(self.stream, self.region(), from.region(), Traffic::OnDevice)
        } else {
            runtime::copy_across(self.stream, &self.region(), from.stream, &from.region())
        }
    }

    pub fn upload<T: Item>(&self, items: &[T]) -> Result<()> {
        self.check_len(items.len())?;
        // SAFETY: the slice is as long as the region.
        unsafe { runtime::upload(self.stream, &self.region(), items.as_ptr().cast()) }
    }

    pub fn download<T: Item>(&self, items: &mut [T]) -> Result<()> {
        self.check_len(items.len())?;
        // SAFETY: the slice is as long as the region, and is valid again before anyone sees it.
        unsafe { self.download_to(items.as_mut_ptr(), true) }
    }

    pub fn to_vec<T: Item>(self) -> Result<Vec<T>> {
        let mut items = self.host_room()?;
        // SAFETY: the vector has room for the region, all of which is then written.
        unsafe {
            self.download_to(items.as_mut_ptr(), false)?;
            items.set_len(self.len);
        }
        Ok(items)
    }

    /// [`to_vec`](Self::to_vec) of the items that its count leaves, as a future.
    pub async fn to_vec_async<T: Item>(self) -> Result<Vec<T>> {
        let span = match self.count {
            Some(count) => self.first(count.await?),
            None => self,
        };
        let mut items = span.host_room()?;
        runtime::download_async(span.stream, &span.region(), items.spare_capacity_mut()).await?;
        // SAFETY: the vector has room for the region, all of which has been written.
        unsafe {
            normalise::<T>(items.as_mut_ptr(), span.len);
            items.set_len(span.len);
        }
        Ok(items)
    }

    /// An empty vector with room for the items.
    fn host_room<T>(&self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        items.try_reserve_exact(self.len).map_err(|_| too_many(self.len, self.item_bytes))?;
        runtime::commit_pages(items.spare_capacity_mut());
        Ok(items)
    }

    /// # Safety
    /// `to` has room for the items; if `initialised`, it holds some, and still does after an error.
    unsafe fn download_to<T: Item>(&self, to: *mut T, initialised: bool) -> Result<()> {
        // SAFETY: by this function's contract.
        unsafe {
            let outcome = runtime::download(self.stream, &self.region(), to.cast());
            if outcome.is_ok() || initialised {
                normalise(to, self.len);
            }
            outcome
        }
    }
}

/// Makes valid items of whatever bytes a device left.
///
/// # Safety
/// `items` is `len` items' worth of writable, initialised bytes.
pub(super) unsafe fn normalise<T: Item>(items: *mut T, len: usize) {
    if !T::ANY_BITS {
        // SAFETY: by this function's contract.
        (0..len).for_each(|i| unsafe { items.add(i).write(T::load(items.add(i))) });
    }
}

/// Memory for `len` items, for work on `stream`.
pub(super) fn allocate(
    stream: &Stream,
    memory: Memory,
    len: usize,
    item_bytes: usize,
) -> Result<Arc<Allocation>> {
    let bytes = len.checked_mul(item_bytes).ok_or_else(|| too_many(len, item_bytes))?;
    Ok(stream.allocate(memory, bytes)?.allocation)
}

fn too_many(len: usize, item_bytes: usize) -> Error {
    Error::new(
        ErrorKind::OutOfMemory,
        format!("out of memory for {len} items of {item_bytes} bytes"),
    )
}
