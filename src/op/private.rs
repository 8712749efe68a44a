//! What the macros' output names. It is no part of the public API.

pub use anywarp_macros::resume;
pub use num_traits::{Bounded, Float, One, Zero};

pub use super::{
    body::{Body, Checked, CppBody, DualBody, EmitCpp, PatternName, TypeName, Witness},
    capture::{Capture, CaptureMut, Reborrow, capture_moved},
    closure::{Closure, body},
    meaning::{Record, fields_of, is_body_of, is_standard, value_of},
    rust,
};
pub use crate::{
    codegen::Source,
    item::Param,
    item::{Field, KeyField, Value, define_struct, spell_struct},
};

/// The macros that a body can contain.
pub mod standard_macros {
    pub use core::matches;
}
