//! The CPU backend and the GPU simulator of anywarp.
