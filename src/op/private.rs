//! What the macros' output names. It is no part of the public API.

pub use anywarp_macros::{op, resume};

pub(crate) use super::describe::Builtin;
pub use super::{
    body::{Called, Callee, Checked, Entry, Witness, function_body},
    capture::{
        Assemble, BoundCaptures, Callable, CaptureMut, Captures, Held, Lent, Parts, Reborrow,
        capture_moved,
    },
    closure::{Closure, function_op, operator_body},
    describe::constant_of,
    meaning::*,
    rust::{self, load, methods, print, untyped_call},
    summand::by_add,
};
pub use crate::{
    codegen::Source,
    item::{
        DerivedDefault, Field, KeyField, Param, Shown, define_enum, define_struct, name_variant,
        offset_after, show_record, spell_field, spell_struct, spell_variant, zeroed,
    },
    runtime::{Call, Cause},
};

/// The macros that a body can contain.
pub mod standard_macros {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, matches,
        panic, print, println, todo, unimplemented, unreachable,
    };
}
