//! Your own C++ kernels, on every backend.
//!
//! Write a kernel as you would for CUDA or HIP, or against anywarp's warp and block headers. A
//! [`Program`] compiles it for a device into a [`Module`], whose [`Kernel`]s you launch. On `cpu`,
//! `sim32` and `sim64` it goes through the host's C++ compiler, and the simulators check it for
//! races, overruns and divergence as it runs.
//!
//! ```
//! use anywarp::{kernel::Program, prelude::*};
//!
//! const SOURCE: &str = r#"
//! template <class T>
//! __global__ void scale(T* items, T factor, unsigned count) {
//!   const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
//!   if (i < count) items[i] *= factor;
//! }"#;
//!
//! let device = Device::from_env()?;
//! let scale = Program::new("scale.cu", SOURCE).compile_kernel(&device, "scale<float>")?;
//! let mut items = device.upload(&[1.0f32, 2.0, 3.0])?;
//! // SAFETY: the arguments have the kernel's types, and `items` holds three.
//! unsafe { scale.launch(1, 64).arg(&mut items).arg(2.0f32).arg(3u32).run()? };
//! assert_eq!(items.to_vec()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), anywarp::Error>(())
//! ```

mod argument;
mod launch;
mod module;
mod program;
mod variable;

pub use argument::Argument;
pub use launch::{Extent, Launch};
pub use module::{Kernel, Module};
pub use program::Program;
pub use variable::Variable;

#[cfg(all(doctest, feature = "sim"))]
#[doc = include_str!("../../docs/primitives.md")]
struct PrimitivesPage;

#[cfg(all(doctest, feature = "sim"))]
#[doc = include_str!("../../docs/simulator.md")]
struct SimulatorPage;

#[cfg(all(doctest, feature = "sim"))]
#[doc = include_str!("../../docs/kernels.md")]
struct KernelsPage;

#[cfg(all(doctest, feature = "sim"))]
#[doc = include_str!("../../docs/dialect.md")]
struct DialectPage;
