//! Captures that live in device memory: slices, and results that are still pending.
#![allow(unsafe_code)] // A body sees device memory as a slice.

use std::{marker::PhantomData, slice};

use super::{Bound, Capture, Copied, CopiedOption, Held};
use crate::{
    Result,
    buffer::{DeviceSlice, DeviceSliceMut, DeviceVec, Outcome, Pending, Prefix, PrefixMut, Span},
    item::{Item, zeroed},
    op::rust::Shared,
    raw::{Cell, Host, Length, RawSlice, mirror},
    runtime::{Call, Effect},
};

/// Device memory that a closure writes.
#[diagnostic::on_unimplemented(
    message = "a device closure cannot write to `{Self}`",
    note = "it can write to a `DeviceVec` or a `DeviceSliceMut`; copy an array with `let mut`"
)]
pub trait CaptureMut<'a> {
    /// What it holds.
    type Item: Item;

    /// Lends it for the threads of a closure to share.
    fn capture_to_write(self) -> SharedSlice<'a, Self::Item>;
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

/// Device memory that an operator reads.
#[derive(Clone, Copy)]
pub struct Borrowed<'a, T>(Span<'a>, PhantomData<T>);

impl<T: Item> Held for Borrowed<'_, T> {
    type Bound = BoundSlice<T>;

    fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound> {
        self.0.bind(call, Effect::Read).map(BoundSlice)
    }
}

/// Device memory that all the threads of an operator may write. Device code sees a slice of
/// [`Shared`] items. It is the field for a struct whose methods write.
#[derive(Clone, Copy)]
pub struct SharedSlice<'a, T>(Span<'a>, PhantomData<&'a T>);

impl<'a, T: Item> SharedSlice<'a, T> {
    /// Borrows a `&mut DeviceVec` or a `&mut DeviceSliceMut`, for as long as any copy of this lives.
    pub fn new(memory: impl CaptureMut<'a, Item = T>) -> Self {
        memory.capture_to_write()
    }

    #[doc(hidden)]
    pub fn reborrow_capture(&self) -> Self {
        *self
    }
}

impl<T> std::fmt::Debug for SharedSlice<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("SharedSlice(..)")
    }
}

impl<'a, T: Item> CaptureMut<'a> for SharedSlice<'a, T> {
    type Item = T;

    fn capture_to_write(self) -> Self {
        self
    }
}

impl<T: Item> Capture for SharedSlice<'_, T> {
    type Held<'a>
        = Self
    where
        Self: 'a;

    fn capture(&self) -> Self {
        *self
    }
}

impl<T: Item> Held for SharedSlice<'_, T> {
    type Bound = BoundShared<T>;

    fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound> {
        self.0.bind(call, Effect::Update).map(BoundShared)
    }
}

macro_rules! readable {
    ($($Memory:ty => $lent:lifetime),+ $(,)?) => {$(
        impl<'s, 'r, T: Item> Capture for $Memory {
            type Held<'a>
                = Borrowed<$lent, T>
            where
                Self: 'a;

            fn capture(&self) -> Self::Held<'_> {
                Borrowed(self.span(), PhantomData)
            }
        }

        impl<'s, 'r, T: Item> Held for $Memory {
            type Bound = BoundSlice<T>;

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
        #[diagnostic::do_not_recommend]
        impl<'a, T: Item> CaptureMut<'a> for &'a mut $Memory {
            type Item = T;

            fn capture_to_write(self) -> SharedSlice<'a, T> {
                SharedSlice((*self).span(), PhantomData)
            }
        }
    )+};
}
writable!(DeviceVec<T>, DeviceSliceMut<'_, T>, PrefixMut<'_, T>);

macro_rules! bound {
    ($($(#[$doc:meta])* $Bound:ident, $Seen:ty, writes: $writes:literal;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $Bound<T>(RawSlice<T>);

        impl<T> Default for $Bound<T> {
            fn default() -> Self {
                Self(RawSlice::new(0, Length::exact(0)))
            }
        }

        mirror!([T: Item] $Bound<T> { [0 as first] } = "rust/closure.h",
            |source| format!("rust::BoundSlice<{}>", T::declare(source)), writes: $writes);

        impl<T: Item> Bound for $Bound<T> {
            type View<'a> = &'a [$Seen];

            #[inline]
            fn view(&self, _: Host) -> &[$Seen] {
                // An empty slice may have any address.
                let first = self.0.address.max(align_of::<T>()) as *const $Seen;
                // SAFETY: the call keeps the items alive, and keeps out the calls that conflict with it.
                // Within it, memory that is written was borrowed exclusively, so all views of it are
                // `Shared`. The macros check an item's bytes before they read or lend it.
                unsafe { slice::from_raw_parts(first, self.0.length.bound) }
            }
        }
    )+};
}
bound! {
    /// A slice that is bound to a call.
    BoundSlice, T, writes: false;
    /// The same, if it is written.
    BoundShared, Shared<T>, writes: true;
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
    type View<'a> = <T::Value as Bound>::View<'a>;

    #[inline]
    fn view(&self, host: Host) -> Self::View<'_> {
        self.value.view(host)
    }
}
