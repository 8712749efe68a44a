//! The one hash function.

/// The digest behind every key and checksum. It detects accidents, not forgery.
pub fn digest(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}
