//! An option that device memory can hold.

use crate::{Item, function};

/// An `Option<T>` that is an [`Item`](trait@Item). `Option` itself has no fixed layout, so it cannot be stored.
///
/// It converts to and from `Option` with `into`, in device code too.
#[function]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Item)]
#[repr(u8)]
pub enum Nullable<T> {
    /// No value.
    Null,
    /// A value.
    Valid(T),
}

#[function]
impl<T: Item> Nullable<T> {
    /// The value, if there is one.
    pub fn get(self) -> Option<T> {
        if let Self::Valid(value) = self { Some(value) } else { None }
    }
}

#[function]
impl<T: Item> From<Option<T>> for Nullable<T> {
    fn from(option: Option<T>) -> Self {
        if let Some(value) = option { Self::Valid(value) } else { Self::Null }
    }
}

#[function]
impl<T: Item> From<Nullable<T>> for Option<T> {
    fn from(nullable: Nullable<T>) -> Self {
        nullable.get()
    }
}
