//! The CPU backend and the GPU simulator of anywarp.

pub mod algorithm;
