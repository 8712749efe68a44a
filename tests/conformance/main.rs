//! The conformance suite: each test is written once, and runs on every backend against a plain
//! sequential oracle. The binary needs no file beside it, so it can be copied to a GPU machine.
//!
//! `ANYWARP_BACKEND` limits it to one device. `ANYWARP_TEST_SIZE` is `small` for an emulated GPU,
//! or `large` for the long runs. `ANYWARP_SEED` changes the data and the simulator's schedule.

mod support;

mod buffers;
mod captures;
mod checker;
mod closures;
mod interop;
mod devices;
mod faults;
mod filter;
mod graphs;
mod items;
mod iterators;
mod reduce;
mod histogram;
mod scan;
mod user_kernels;
mod streams;
mod sort;
