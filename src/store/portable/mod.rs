//! Requests, keys and file formats. `build.rs` compiles this folder too, so it uses nothing else
//! of the crate.

pub mod archive;
pub mod binary;
pub mod digest;
pub mod include;
pub mod parallel;
pub mod plan;
pub mod recording;
pub mod request;
pub mod target;

/// The version of the library. Code compiled by one version is never run by another.
pub const LIBRARY: &str = env!("CARGO_PKG_VERSION");

/// What is wrong with a file: the end of a sentence that begins with the file's name.
pub type Flaw = String;

/// The size of the largest file that is read or written.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// The most records of one kind in a file. Each takes far more room in memory than its few bytes
/// there, so the size alone would not bound what a reader allocates.
pub const MAX_RECORDS: usize = 1 << 20;
