//! What a kernel can be given.

use anywarp_core::{Address, Arg};

use crate::{
    DeviceSlice, DeviceSliceMut, DeviceVec, Item, Pending, Result, Stream,
    runtime::{Call, Effect},
};

/// An argument of a [`Launch`](super::Launch).
///
/// | In Rust | In C++ |
/// |---|---|
/// | An [`Item`]: a number, or a `#[repr(C)]` struct with `#[derive(Item)]` | The same, by value |
/// | `&DeviceVec<T>`, `DeviceSlice<T>` | `const T*` |
/// | `&mut DeviceVec<T>`, `DeviceSliceMut<T>` or `&mut` one | `T*` |
/// | `&Pending<T>` | `const T*`, to the one value |
///
/// A length is an argument of its own. Rust lays out tuples, and structs without `#[repr(C)]`, in
/// an order of its choosing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass a number, a struct with `#[derive(Item)]`, or device memory"
)]
pub trait Argument: Bind {}

/// Seals `Argument`: it cannot be named outside the crate.
pub trait Bind {
    /// The stream of its memory.
    fn stream(&self) -> Option<&Stream>;

    /// Enters its memory in `call`.
    fn bind_argument(&self, call: &mut Call) -> Result<Bound<'_>>;
}

pub enum Bound<'a> {
    Value(Arg<'a>),
    Input(Address),
    Output(Address),
}

impl Bound<'_> {
    pub fn as_arg(&self) -> Arg<'_> {
        match self {
            Self::Value(value) => *value,
            Self::Input(address) => Arg::input(address),
            Self::Output(address) => Arg::new(address),
        }
    }
}

impl<T: Item> Argument for T {}
impl<T: Item> Bind for T {
    fn stream(&self) -> Option<&Stream> {
        None
    }

    fn bind_argument(&self, _: &mut Call) -> Result<Bound<'_>> {
        Ok(Bound::Value(Arg::new(self)))
    }
}

macro_rules! memory {
    ($($Memory:ty => $effect:ident as $bound:ident),+) => {$(
        impl<T: Item> Argument for $Memory {}
        impl<T: Item> Bind for $Memory {
            fn stream(&self) -> Option<&Stream> {
                Some(self.span().stream)
            }

            fn bind_argument(&self, call: &mut Call) -> Result<Bound<'_>> {
                call.touch(self.span().region(), Effect::$effect).map(Bound::$bound)
            }
        }
    )+};
}
memory!(
    &DeviceVec<T> => Read as Input,
    DeviceSlice<'_, T> => Read as Input,
    &mut DeviceVec<T> => Update as Output,
    DeviceSliceMut<'_, T> => Update as Output,
    &mut DeviceSliceMut<'_, T> => Update as Output
);

impl<T: Item> Argument for &Pending<T> {}
impl<T: Item> Bind for &Pending<T> {
    fn stream(&self) -> Option<&Stream> {
        self.as_slice().ok().map(|value| value.stream())
    }

    fn bind_argument(&self, call: &mut Call) -> Result<Bound<'_>> {
        self.bind(call).map(|cell| Bound::Input(cell.address))
    }
}
