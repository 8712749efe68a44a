//! A virtual AMD card, for testing the HIP backend on a machine that has none.
//!
//! The script `run` links this crate as `libhsa-runtime64.so.1` and puts it beneath AMD's real
//! `libamdhip64`, which then checks every call, module and argument as it would on hardware. What
//! arrives here is what a card would get: code objects, and packets in queues.
//!
//! - `hsa` is the interface that `libamdhip64` calls.
//! - `code` loads code objects and turns their instructions into text, with LLVM's disassembler.
//! - `isa` turns each instruction's text into a closure, the first time a wave reaches it.
//! - `dispatch` runs the waves of a launch in a seeded random order.
//!
//! The card never guesses. An unknown instruction or modifier, or an access outside an allocation,
//! ends the process with a message. It has no caches, so it cannot see a missing fence.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod chip;
mod code;
mod dispatch;
mod hsa;
mod isa;
mod memory;
mod wave;

/// Why an instruction could not be decoded or run.
type Fault = String;

/// Ends the process, as a fault on a real card does. No HSA call could carry the reason upward.
fn fatal(reason: impl std::fmt::Display) -> ! {
    eprintln!("\nvirtual-amd: {reason}");
    std::process::abort()
}
