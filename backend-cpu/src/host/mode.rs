//! The difference between `cpu` and the simulator.
#![allow(dead_code)] // Much is unused where the simulator is not compiled in.

use anywarp_core::{Result, invalid, variable_text};

#[derive(Clone, Copy)]
pub(crate) enum Mode {
    /// Results: zeroed memory, and kernels on every core.
    Fast,
    /// Finding faults: poisoned memory, and kernels checked under a random schedule.
    Checked { seed: u64, check: Check },
}

/// Which kernels are checked for races on global memory, and for undefined values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Check {
    /// None.
    Shared,
    /// Users' C++.
    Programs,
    /// All, and so closures too.
    Global,
}

impl Check {
    pub fn from_env() -> Result<Self> {
        match variable_text("ANYWARP_CHECK").map(|text| text.to_lowercase()).as_deref() {
            Some("shared") => Ok(Self::Shared),
            None => Ok(Self::Programs),
            Some("global") => Ok(Self::Global),
            Some(other) => Err(invalid(format!(
                "ANYWARP_CHECK is {other:?}; it can be global, shared or unset"
            ))),
        }
    }
}

impl Mode {
    pub fn check(self) -> Option<Check> {
        match self {
            Self::Fast => None,
            Self::Checked { check, .. } => Some(check),
        }
    }

    pub fn is_checked(self) -> bool {
        self.check().is_some()
    }
}
