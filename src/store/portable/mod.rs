//! Requests, keys and file formats. `build.rs` compiles this folder too, so it uses nothing else
//! of the crate.

pub mod archive;
pub mod binary;
pub mod parallel;
pub mod plan;
pub mod recording;
pub mod request;
pub mod target;
pub mod text;

/// The version of the library. Code compiled by one version is never run by another.
pub const LIBRARY: &str = env!("CARGO_PKG_VERSION");

/// What is wrong with a file: the end of a sentence that begins with the file's name.
pub type Flaw = String;
