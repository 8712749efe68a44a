//! The conformance suite: each test is written once, and runs on every backend against a plain
//! sequential oracle. The binary needs no file beside it, so it can be copied to a GPU machine.
//!
//! `ANYWARP_BACKEND` limits it to one device. `ANYWARP_TEST_SIZE` is `small` for an emulated GPU,
//! or `large` for the long runs. `ANYWARP_SEED` changes the data and the simulator's schedule.

mod support;

mod application;
mod arrays;
mod block;
mod buffers;
mod captures;
mod checker;
mod chunks;
mod closures;
mod design;
mod devices;
mod dialect;
mod distributions;
mod double_tiles;
mod downloads;
mod edges;
mod extend;
mod failures;
mod fault_messages;
mod faults;
mod faulty;
mod filter;
mod filter_map;
mod filtered_ranks;
mod first_run;
mod foreign_graphs;
mod generic_bounds;
mod graphs;
mod groups;
mod hazards;
mod heavy_closures;
mod histogram;
mod huge;
mod interop;
mod item_shapes;
mod items;
mod iterators;
mod joins;
mod light_closures;
mod mapping;
mod memory;
mod merge;
mod model;
mod order;
mod pending_map;
mod primitives;
mod process;
mod random;
mod rearrange;
mod reduce;
mod reproducible;
mod runs;
mod scan;
mod scratch;
mod segments;
mod select;
mod select_nth;
mod selftest;
mod shapes;
mod shown;
mod soak;
mod sort;
mod streams;
mod top_k;
mod tuples;
mod unfilled;
mod user_kernels;
mod vendor_primitives;
mod warp;
mod wide_sort;
mod workloads;
