//! What a closure takes from its surroundings. Each capture has three forms:
//!
//! 1. The operator holds it, as a value or a borrow: [`Held`].
//! 2. A call binds it, to plain bytes that a kernel can take: [`Bound`].
//! 3. The body sees a view of that: a value, or a slice to index.
//!
//! The C++ twins are in `kernels/rust/closure.h`.
#![allow(unsafe_code)] // Bound captures promise a layout, and hold raw pointers.

mod memory;

pub use memory::{CaptureMut, Reborrow};

use crate::{
    Item, Result,
    runtime::{Call, Fault},
    source::{Param, Source, template},
};

/// A variable that a closure can read.
#[diagnostic::on_unimplemented(
    message = "a device closure cannot capture `{Self}`",
    note = "it can capture items, options of them, `DeviceVec`, `DeviceSlice` and `Pending`",
    note = "copy host data with `device.upload(..)`, and write `*name` to go through a reference"
)]
pub trait Capture {
    /// A copy of it if it is a value, else a borrow.
    type Held<'a>: Held
    where
        Self: 'a;

    /// Copies or borrows it.
    fn capture(&self) -> Self::Held<'_>;
}

/// What a `move` closure holds of a variable: the variable itself.
#[inline]
pub fn capture_moved<T: Held>(variable: T) -> T {
    variable
}

/// A capture inside an operator.
#[diagnostic::on_unimplemented(
    message = "a device closure cannot own `{Self}`",
    note = "it can own items, options of them, `DeviceVec`, `DeviceSlice` and `Pending`"
)]
pub trait Held {
    /// The form that a kernel takes.
    type Bound: Bound;

    /// Enters its memory in `call`.
    fn bind_capture(&self, call: &mut Call) -> Result<Self::Bound>;
}

/// A capture that is bound to a call.
pub trait Bound: Param {
    /// What the body sees.
    type View: Copy;

    /// Reads what lives on the device.
    ///
    /// # Safety
    /// The call is running on the host.
    unsafe fn open(&mut self) {}

    /// # Safety
    /// It is open, and the call runs for as long as the view is used.
    unsafe fn view(&self) -> Self::View;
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

impl<T: Item> Held for T {
    type Bound = Copied<T>;

    fn bind_capture(&self, _: &mut Call) -> Result<Copied<T>> {
        Ok(Copied(*self))
    }
}

// SAFETY: the twin has the same one field.
unsafe impl<T: Item> Param for Copied<T> {
    fn declare(source: &mut Source) -> String {
        template!(source, "rust::Copied", T)
    }
}

impl<T: Item> Bound for Copied<T> {
    type View = T;

    #[inline]
    unsafe fn view(&self) -> T {
        self.0
    }
}

/// An `Option` that is passed to the kernel by value, in a layout that C++ can share.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CopiedOption<T> {
    value: T,
    present: bool,
}

impl<T: Item> From<Option<T>> for CopiedOption<T> {
    fn from(option: Option<T>) -> Self {
        // SAFETY: zero is valid for every item.
        Self { value: option.unwrap_or(unsafe { std::mem::zeroed() }), present: option.is_some() }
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

// SAFETY: C++'s `Option` has the same two fields.
unsafe impl<T: Item> Param for CopiedOption<T> {
    fn declare(source: &mut Source) -> String {
        format!("rust::Copied<Option<{}>>", T::declare(source))
    }
}

impl<T: Item> Bound for CopiedOption<T> {
    type View = Option<T>;

    #[inline]
    unsafe fn view(&self) -> Option<T> {
        self.present.then_some(self.value)
    }
}

/// All that an operator holds: `(first, (second, ()))`.
pub trait Captures {
    /// The form that a kernel takes.
    type Bound: BoundCaptures;

    /// Binds each capture, and ends the list with `fault`.
    fn bind(&self, call: &mut Call, fault: Fault) -> Result<Self::Bound>;
}

/// What the body sees of the captures `C`.
pub type Views<C> = <<C as Captures>::Bound as BoundCaptures>::Views;

/// A list of [`Bound`] captures that ends with a [`Fault`].
pub trait BoundCaptures: Param {
    /// `(first, (second, ()))`.
    type Views;

    /// # Safety
    /// As for [`Bound::open`].
    unsafe fn open(&mut self);

    /// # Safety
    /// As for [`Bound::view`].
    unsafe fn views(&self) -> Self::Views;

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
    type Views = ();

    #[inline]
    unsafe fn open(&mut self) {}

    #[inline]
    unsafe fn views(&self) {}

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

// SAFETY: the twin has the same two fields.
unsafe impl<First: Bound, Rest: BoundCaptures> Param for Link<First, Rest> {
    const WRITES: bool = First::WRITES || Rest::WRITES;

    fn declare(source: &mut Source) -> String {
        template!(source, "rust::Link", First, Rest)
    }
}

impl<First: Bound, Rest: BoundCaptures> BoundCaptures for Link<First, Rest> {
    type Views = (First::View, Rest::Views);

    #[inline]
    unsafe fn open(&mut self) {
        // SAFETY: by this function's contract.
        unsafe {
            self.first.open();
            self.rest.open();
        }
    }

    #[inline]
    unsafe fn views(&self) -> Self::Views {
        // SAFETY: by this function's contract.
        unsafe { (self.first.view(), self.rest.views()) }
    }

    #[inline]
    fn fault(&self) -> Fault {
        self.rest.fault()
    }
}
