//! The procedural macros of anywarp.
