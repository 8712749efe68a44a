//! A host with no C++ compiler. It is a binary of its own because it changes the environment.
#![cfg(all(
    feature = "sim",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#![allow(unsafe_code)] // Sets a variable.

use anywarp_core::ErrorKind;

#[test]
fn the_error_names_the_cause_and_the_cure() {
    // SAFETY: this is the only test, so no other thread reads the environment.
    unsafe { std::env::set_var("CXX", "no-such-compiler --flag") };
    let error = anywarp_cpu::open_cpu().unwrap().compiler().err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    let text = error.to_string();
    assert!(text.contains("`no-such-compiler --flag`") && text.contains("install g++"), "{text}");
}
