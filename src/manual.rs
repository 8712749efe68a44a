//! Makes doctests of the pages that belong to no one module.

#[doc = include_str!("../README.md")]
struct Readme;
