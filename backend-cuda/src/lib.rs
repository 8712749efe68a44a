//! The CUDA backend of anywarp.
