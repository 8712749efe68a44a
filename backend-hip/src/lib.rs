//! The HIP backend of anywarp.
