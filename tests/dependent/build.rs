//! Finds the headers, and hands their folders to the program.

use std::{env, path::Path};

fn main() {
    for (key, header) in
        [("INCLUDE", "anywarp.h"), ("CUDA_INCLUDE", "target.h"), ("HIP_INCLUDE", "target.h")]
    {
        let folder = env::var(format!("DEP_ANYWARP_{key}")).expect("anywarp names the folder");
        assert!(Path::new(&folder).join(header).is_file(), "{header} is not in {folder}");
        println!("cargo::rustc-env={key}={folder}");
    }
}
