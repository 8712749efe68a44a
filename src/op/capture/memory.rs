//! Captures that live in device memory: slices, and results that are still pending.

use std::marker::PhantomData;

use super::{Bound, Capture, Copied, CopiedOption, Held};
use crate::{
    Result,
    buffer::{DeviceSlice, DeviceSliceMut, DeviceVec, Outcome, Pending, Prefix, PrefixMut, Span},
    item::{Item, zeroed},
    op::rust::Table,
    raw::{Cell, Host, RawSlice, mirror},
    runtime::{Call, Effect},
};

/// Device memory that a closure writes.
#[diagnostic::on_unimplemented(
    message = "a device closure cannot write to `{Self}`",
    note = "it can write to a `DeviceVec` or a `DeviceSliceMut`; copy an array with `let mut`"
)]
pub trait CaptureMut {
    /// What it holds.
    type Item: Item;

    /// Borrows it exclusively, for the threads of a closure to share.
    fn capture_to_write(&mut self) -> Borrowed<'_, Self::Item, true>;
}

/// `&mut place`, or `&mut *place` if it is a `&mut` already. Only a method call can mean both.
pub trait Reborrow {
    /// Itself.
    #[inline]
    fn reborrow_capture(&mut self) -> &mut Self {
        self
    }
}
impl<T> Reborrow for T {}

/// Device memory that an operator holds. If `SHARED`, the borrow is exclusive and its threads write.
#[derive(Clone, Copy)]
pub struct Borrowed<'a, T, const SHARED: bool>(Span<'a>, PhantomData<T>);

impl<T: Item, const SHARED: bool> Held for Borrowed<'_, T, SHARED> {
    type Bound = BoundSlice<T, SHARED>;

    fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound> {
        self.0.bind(call, if SHARED { Effect::Update } else { Effect::Read }).map(BoundSlice)
    }
}

macro_rules! readable {
    ($($Memory:ty => $lent:lifetime),+ $(,)?) => {$(
        impl<'s, 'r, T: Item> Capture for $Memory {
            type Held<'a>
                = Borrowed<$lent, T, false>
            where
                Self: 'a;

            fn capture(&self) -> Self::Held<'_> {
                Borrowed(self.span(), PhantomData)
            }
        }

        impl<'s, 'r, T: Item> Held for $Memory {
            type Bound = BoundSlice<T, false>;

            fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound> {
                self.capture().bind_capture(call)
            }
        }
    )+};
}
readable! {
    DeviceVec<T> => 'a, &'r DeviceVec<T> => 'r, &'r mut DeviceVec<T> => 'a,
    DeviceSlice<'s, T> => 's, &'r DeviceSlice<'s, T> => 's, Prefix<'s, T> => 's,
    DeviceSliceMut<'s, T> => 'a, &'r mut DeviceSliceMut<'s, T> => 'a, PrefixMut<'s, T> => 'a,
}

macro_rules! writable {
    ($($Memory:ty),+) => {$(
        impl<T: Item> CaptureMut for $Memory {
            type Item = T;

            fn capture_to_write(&mut self) -> Borrowed<'_, T, true> {
                Borrowed(self.span(), PhantomData)
            }
        }
    )+};
}
writable!(DeviceVec<T>, DeviceSliceMut<'_, T>, PrefixMut<'_, T>);

/// A slice that is bound to a call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BoundSlice<T, const SHARED: bool>(RawSlice<T>);

mirror!([T: Item, const SHARED: bool] BoundSlice<T, SHARED> { [0 as first] } = "rust/closure.h",
    |source| format!("rust::BoundSlice<{}, {SHARED}>", T::declare(source)), writes: SHARED);

impl<T: Item, const SHARED: bool> Bound for BoundSlice<T, SHARED> {
    type View = Table<T, SHARED>;

    #[inline]
    fn view(&self, host: Host) -> Self::View {
        Table::new(host, self.0)
    }
}

/// A result that a closure can use as if it had arrived.
pub trait Awaitable: Outcome + Copy + Send + Sync + 'static {
    /// Its value, as a kernel holds it.
    type Value: Bound + From<Self>;
}
impl<T: Item> Awaitable for T {
    type Value = Copied<T>;
}
impl<T: Item> Awaitable for Option<T> {
    type Value = CopiedOption<T>;
}

macro_rules! pending {
    ($($Result:ty => $lent:lifetime),+) => {$(
        impl<'r, T: Awaitable> Capture for $Result {
            type Held<'a>
                = &$lent Pending<T>
            where
                Self: 'a;

            fn capture(&self) -> Self::Held<'_> {
                self
            }
        }

        impl<'r, T: Awaitable> Held for $Result {
            type Bound = Awaited<T>;

            fn bind_capture(&self, call: &mut Call) -> Result<Awaited<T>> {
                Ok(Awaited { value: T::from_stored(zeroed()).into(), from: self.bind(call)? })
            }
        }
    )+};
}
pending!(Pending<T> => 'a, &'r Pending<T> => 'r);

/// A pending result that is bound to a call. Opening it reads its value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Awaited<T: Awaitable> {
    value: T::Value,
    from: Cell<T::Stored>,
}

mirror!([T: Awaitable] Awaited<T> { [] value, from } = "rust/closure.h", "rust::Awaited"<T::Value>,
    open: |this, host| this.value = T::from_stored(host.load(this.from)).into());

impl<T: Awaitable> Bound for Awaited<T> {
    type View = <T::Value as Bound>::View;

    #[inline]
    fn view(&self, host: Host) -> Self::View {
        self.value.view(host)
    }
}
