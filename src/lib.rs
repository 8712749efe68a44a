//! GPU parallel primitives for NVIDIA, AMD and the CPU from one binary.
