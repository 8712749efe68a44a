//! What the store needs to know of a C++ file: its digest and what it includes.

/// The digest behind every key and checksum. It detects accidents, not forgery.
pub fn digest(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}

/// The name in each `#include` line. Conditionals are not evaluated, so there may be too many.
pub fn includes(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().filter_map(|line| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let name = directive.strip_prefix("include")?.trim_start().strip_prefix(['"', '<'])?;
        Some(name.split_once(['"', '>'])?.0)
    })
}
