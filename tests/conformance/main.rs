//! The conformance suite: each test is written once, and runs on every backend against a plain
//! sequential oracle. The binary needs no file beside it, so it can be copied to a GPU machine.
//!
//! `ANYWARP_BACKEND` limits it to one device. `ANYWARP_TEST_SIZE` is `small` for an emulated GPU,
//! or `large` for the long runs. `ANYWARP_SEED` changes the data and the simulator's schedule.

mod support;

mod block;
mod buffers;
mod captures;
mod checker;
mod closures;
mod design;
mod devices;
mod distributions;
mod edges;
mod failures;
mod faults;
mod faulty;
mod filter;
mod first_run;
mod graphs;
mod hazards;
mod heavy_closures;
mod histogram;
mod huge;
mod interop;
mod item_shapes;
mod items;
mod iterators;
mod memory;
mod merge;
mod model;
mod order;
mod primitives;
mod process;
mod rearrange;
mod reduce;
mod reproducible;
mod runs;
mod scan;
mod segments;
mod select;
mod soak;
mod sort;
mod streams;
mod user_kernels;
mod warp;
mod wide_sort;
mod workloads;
