//! What the macros' output names. It is no part of the public API.

pub use anywarp_macros::resume;
pub use num_traits::{Bounded, Float, One, Zero};

pub use super::{
    capture::{Capture, CaptureMut, Reborrow, capture_moved},
    closure::{Closure, body},
    meaning::{PatternName, Record, fields_of, is_standard, is_twin_of, value_of},
    rust,
    twin::{Body, Checked, Describe, Listener, Twin, TypeName, Witness},
};
pub use crate::{
    algorithm::sort::KeyField,
    item::{Field, Value, define_struct, spell_struct},
    source::{Param, Source},
};

/// The macros that a body can contain.
pub mod standard_macros {
    pub use core::matches;
}
