//! Points a program that wants more of CUB or rocPRIM than we have to the porting page.

use anywarp_compile::{Request, includes};

use crate::{Error, ErrorKind};

const FOLDERS: [&str; 3] = ["cub/", "hipcub/", "rocprim/"];

const NOTE: &str = "note: of CUB, hipCUB and rocPRIM, anywarp has the block's and the warp's reduce, \
    scan, load, store and radix sort. For any other name or header, see docs/porting.md";

/// `error`, with a note if it is the compiler's, and `request` includes one of those libraries.
pub(super) fn explained(error: Error, request: &Request) -> Error {
    let texts = request.headers.iter().map(|(_, text)| text).chain([&request.source]);
    let is_theirs = |name: String| FOLDERS.iter().any(|folder| name.starts_with(folder));
    if error.kind() == ErrorKind::Compile && texts.flat_map(|text| includes(text)).any(is_theirs) {
        Error::new(ErrorKind::Compile, format!("{}\n{NOTE}", error.to_string().trim_end()))
    } else {
        error
    }
}
