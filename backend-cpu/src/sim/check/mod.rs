//! Finds races, and uses of values that a GPU leaves undefined.
//!
//! | Module | Its job |
//! |---|---|
//! | [`shadow`] | Remembers the last accesses to each byte |
//! | [`order`] | Says whether a past access happens before a thread's present |
//! | [`races`] | Says which pairs of unordered accesses are faults |
//! | [`trial`] | Says whether an undefined value changes a launch's results |
//! | [`symbols`] | Turns addresses into lines and names, for reports |

mod clock;
pub(super) mod order;
pub(super) mod races;
pub(super) mod shadow;
pub(super) mod symbols;
pub(super) mod trial;
