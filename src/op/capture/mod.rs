//! What a closure takes from its surroundings. Each capture has three forms:
//!
//! 1. The operator holds it, as a value or a borrow: [`Held`].
//! 2. A call binds it, to plain bytes that a kernel can take: [`Bound`].
//! 3. The body sees a view of that: a value, or a slice to index.
//!
//! The C++ mirrors are in `kernels/rust/closure.h`.

mod compound;
mod memory;

pub use compound::{Assemble, Callable, Lent, Operator, Parts};
pub use memory::{CaptureMut, Reborrow, SharedSlice};

use crate::{
    Item, Result,
    raw::{Host, Maybe, Open, mirror},
    runtime::{Call, Fault},
};

/// What a closure can capture: an item or an `Option` of one, device memory, a `Pending`, or a struct
/// of these with `#[derive(Capture)]`.
#[diagnostic::on_unimplemented(
    message = "a device closure cannot capture `{Self}`",
    note = "it can capture items, `DeviceVec`, `DeviceSlice`, `Pending`, and a struct that derives `Capture`",
    note = "copy host data with `device.upload(..)`, and write `*name` to go through a reference"
)]
pub trait Capture: Held {
    /// A copy of it if it is a value, else a borrow.
    #[doc(hidden)]
    type Held<'a>: Held<Bound = Self::Bound>
    where
        Self: 'a;

    /// Copies or borrows it.
    #[doc(hidden)]
    fn capture(&self) -> Self::Held<'_>;
}

/// What device code sees of a captured `T`: an item's value, or `&[T]` for device memory.
pub type ViewOf<'view, T> = <<T as Held>::Bound as Bound>::View<'view>;

/// What a `move` closure holds of a variable: the variable itself.
#[inline]
pub fn capture_moved<T: Held>(variable: T) -> T {
    variable
}

/// A capture inside an operator.
#[diagnostic::on_unimplemented(
    message = "a device closure cannot capture `{Self}`",
    note = "it can capture items, `DeviceVec`, `DeviceSlice`, `Pending`, and a struct that derives `Capture`",
    note = "copy host data with `device.upload(..)`, and write `*name` to go through a reference"
)]
pub trait Held {
    /// The form that a kernel takes.
    type Bound: Bound;

    /// Enters its memory in `call`.
    fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound>;
}

/// A capture that is bound to a call.
pub trait Bound: Open {
    /// What the body sees.
    type View<'a>: Copy;

    /// That view, once it is open.
    fn view(&self, host: Host) -> Self::View<'_>;
}

/// An item that is passed to the kernel by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copied<T>(T);

impl<T> From<T> for Copied<T> {
    fn from(item: T) -> Self {
        Self(item)
    }
}

impl<T: Item> Capture for T {
    type Held<'a> = T;

    #[inline]
    fn capture(&self) -> T {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl<T: Item> Held for T {
    type Bound = Copied<T>;

    fn bind_capture(&self, _: &mut Call) -> Result<Copied<T>> {
        Ok(Copied(*self))
    }
}

mirror!([T: Item] Copied<T> { [] 0 as value } = "rust/closure.h", "rust::Copied"<T>);

impl<T: Item> Bound for Copied<T> {
    type View<'a> = T;

    #[inline]
    fn view(&self, _: Host) -> T {
        self.0
    }
}

/// An `Option` that is passed to the kernel by value, in a layout that C++ can share.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CopiedOption<T>(Maybe<T>);

impl<T: Item> From<Option<T>> for CopiedOption<T> {
    fn from(option: Option<T>) -> Self {
        Self(Maybe::new(option))
    }
}

impl<T: Item> Capture for Option<T> {
    type Held<'a> = Self;

    #[inline]
    fn capture(&self) -> Self {
        *self
    }
}

impl<T: Item> Held for Option<T> {
    type Bound = CopiedOption<T>;

    fn bind_capture(&self, _: &mut Call) -> Result<CopiedOption<T>> {
        Ok((*self).into())
    }
}

mirror!([T: Item] CopiedOption<T> { [] 0 as value } = "rust/closure.h",
    |source| format!("rust::Copied<Option<{}>>", T::declare(source)), writes: false);

impl<T: Item> Bound for CopiedOption<T> {
    type View<'a> = Option<T>;

    #[inline]
    fn view(&self, _: Host) -> Option<T> {
        self.0.get()
    }
}

/// All that an operator holds: `(first, (second, ()))`.
pub trait Captures {
    /// The form that a kernel takes.
    type Bound: BoundCaptures;

    /// Binds each capture, and ends the list with `fault`.
    fn bind(&self, call: &mut Call, fault: Fault) -> Result<Self::Bound>;
}

/// A list of `Bound` captures that ends with a `Fault`.
pub trait BoundCaptures: Open {
    /// `(first, (second, ()))`.
    type Views<'a>;

    /// The view of each. A function has no captures, and no `host`.
    fn views(&self, host: Option<Host>) -> Self::Views<'_>;

    /// Where the body's faults go.
    fn fault(&self) -> Fault;
}

impl Captures for () {
    type Bound = Fault;

    fn bind(&self, _: &mut Call, fault: Fault) -> Result<Fault> {
        Ok(fault)
    }
}

impl BoundCaptures for Fault {
    type Views<'a> = ();

    #[inline]
    fn views(&self, _: Option<Host>) {}

    #[inline]
    fn fault(&self) -> Fault {
        *self
    }
}

/// A bound capture, and those after it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link<First, Rest> {
    first: First,
    rest: Rest,
}

impl<First: Held, Rest: Captures> Captures for (First, Rest) {
    type Bound = Link<First::Bound, Rest::Bound>;

    fn bind(&self, call: &mut Call, fault: Fault) -> Result<Self::Bound> {
        Ok(Link { first: self.0.bind_capture(call)?, rest: self.1.bind(call, fault)? })
    }
}

mirror!([First: Bound, Rest: BoundCaptures] Link<First, Rest> { [first, rest] }
    = "rust/closure.h", "rust::Link"<First, Rest>);

impl<First: Bound, Rest: BoundCaptures> BoundCaptures for Link<First, Rest> {
    type Views<'a> = (First::View<'a>, Rest::Views<'a>);

    #[inline]
    fn views(&self, host: Option<Host>) -> Self::Views<'_> {
        (self.first.view(host.expect("an operator runs in a call")), self.rest.views(host))
    }

    #[inline]
    fn fault(&self) -> Fault {
        self.rest.fault()
    }
}
