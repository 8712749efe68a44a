//! The two GPU backends behind one table, so that each test is written once.

use std::{
    fmt::Display,
    io::{self, Write},
};

use anywarp_core::{Backend, Compiled, Compiler, Header, Result, Unit};

/// A backend crate's entry points, and what its kernels are compiled with.
pub struct Vendor {
    /// `cuda` or `hip`.
    pub name: &'static str,
    /// Opens a device.
    pub open: fn(u32) -> Result<Box<dyn Backend>>,
    /// Finds a compiler for a target, with no device.
    pub compiler: fn(&str) -> Result<Box<dyn Compiler>>,
    /// A target that every supported version of the compiler knows.
    pub target: &'static str,
    target_header: &'static str,
}

/// NVIDIA's.
pub const CUDA: Vendor = Vendor {
    name: "cuda",
    open: anywarp_cuda::open,
    compiler: anywarp_cuda::compiler,
    target: "sm_90",
    target_header: include_str!("headers/cuda.h"),
};

/// AMD's.
pub const HIP: Vendor = Vendor {
    name: "hip",
    open: anywarp_hip::open,
    compiler: anywarp_hip::compiler,
    target: "gfx942",
    target_header: include_str!("headers/hip.h"),
};

impl Vendor {
    /// Compiles `source`, which may include `target.h`, and instantiates the kernels named.
    pub fn compile(
        &self,
        compiler: &dyn Compiler,
        target: &str,
        source: &str,
        instantiate: &[String],
    ) -> Result<Compiled> {
        let headers = [
            Header { name: "types.h", text: include_str!("headers/types.h"), is_users: false },
            Header { name: "target.h", text: self.target_header, is_users: false },
        ];
        let defines = ["ANSWER=42".to_owned()];
        let unit =
            Unit { name: "test.cu", source, headers: &headers, defines: &defines, instantiate };
        compiler.compile(&unit, target)
    }
}

/// Says that a test was skipped. The harness would hide what `eprintln!` prints.
pub fn skip(why: impl Display) {
    _ = writeln!(io::stderr(), "skipped: {why}");
}
