//! The real NVRTC and hipRTC, with no device. One that is missing is skipped, unless
//! `ANYWARP_NVRTC` or `ANYWARP_HIPRTC` says where it should be.

use anywarp_core::ErrorKind;
use anywarp_driver_tests::{CUDA, HIP, Vendor};
use rstest::rstest;

const SOURCE: &str = r#"
#include "target.h"
static_assert(ANSWER == 42, "defines arrive");
template <class T, int N>
__global__ void scale(T* x) { *x = T((unsigned __int128)*x * N / 3); }
"#;

#[rstest]
#[case(CUDA, "ANYWARP_NVRTC")]
#[case(HIP, "ANYWARP_HIPRTC")]
fn compiles_and_explains(#[case] vendor: Vendor, #[case] variable: &str) {
    let compiler = match (vendor.compiler)(vendor.target) {
        Err(why) if std::env::var_os(variable).is_none() => return anywarp_driver_tests::skip(why),
        found => found.unwrap(),
    };
    let compile = |target, source, names| vendor.compile(&*compiler, target, source, names);

    let names = ["scale<unsigned, 4>".to_owned()];
    let compiled = compile(vendor.target, SOURCE, &names).unwrap();
    assert!(compiled.image.starts_with(b"\x7fELF"));
    // In an AMD code object this byte is two less than the version.
    assert!(vendor.name != "hip" || compiled.image[8] + 2 == 5);
    assert_eq!(compiled.symbols, ["_Z5scaleIjLi4EEvPT_"]);

    let error = compile(vendor.target, "\nint x = undeclared;", &[]).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(message.contains("test.cu") && message.contains("undeclared"), "{message}");

    assert_eq!(compile(vendor.target, "\0", &[]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    for target in ["gfx9999", "sm_9999", "", "gfx9-generic"] {
        let message = compile(target, SOURCE, &[]).unwrap_err().to_string();
        assert!(message.contains("does not know") && message.contains(vendor.target), "{message}");
    }
}
