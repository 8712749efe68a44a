//! Makes doctests of the pages that belong to no one module.

#[doc = include_str!("../README.md")]
struct Readme;

#[doc = include_str!("../docs/guide.md")]
struct Guide;

#[doc = include_str!("../docs/device-rust.md")]
struct DeviceRust;

#[doc = include_str!("../docs/contract.md")]
struct Contract;

#[doc = include_str!("../docs/algorithms.md")]
struct Algorithms;

#[doc = include_str!("../docs/porting.md")]
struct Porting;

#[doc = include_str!("../docs/backends.md")]
struct Backends;

#[doc = include_str!("../docs/profiling.md")]
struct Profiling;

#[doc = include_str!("../docs/interop.md")]
struct Interop;

#[doc = include_str!("../docs/deployment.md")]
struct Deployment;
