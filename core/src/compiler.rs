//! From C++ text to a loadable image. A compiler needs no device.
#![allow(unsafe_code)] // Declares what a compiler vouches for.

use crate::Result;

/// A header held in memory, under the name that `#include` uses.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    /// Such as `block/scan.h` or `target.h`.
    pub name: &'a str,
    /// Its contents.
    pub text: &'a str,
    /// Whether it is one of a program's own, and not anywarp's.
    pub is_users: bool,
}

/// One translation unit of C++17.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    /// The file name that diagnostics show.
    pub name: &'a str,
    /// The text to compile.
    pub source: &'a str,
    /// Everything that it may include, the target's own headers among them.
    pub headers: &'a [Header<'a>],
    /// Macros to define, each `NAME` or `NAME=value`.
    pub defines: &'a [String],
    /// C++ names of kernels to instantiate, such as `scale<float, 4>`, and of variables to
    /// expose, after a `&`.
    pub instantiate: &'a [String],
}

/// What a compiler made of a [`Unit`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compiled {
    /// A cubin, PTX, an AMD code object or a shared library, for
    /// [`Backend::load`](crate::Backend::load).
    pub image: Vec<u8>,
    /// For each of [`Unit::instantiate`], its name in the image.
    pub symbols: Vec<String>,
}

/// NVRTC, hipRTC or the host's C++ compiler. None fuses a multiply and an add unless asked.
///
/// # Safety
/// Safe code loads the images. So each is the code of its unit, loading it runs none of that code,
/// and two compilers of one [`Compiler::identity`] make code that behaves alike.
pub unsafe trait Compiler: Send + Sync {
    /// Its name, version and fixed options: whatever, beside unit and target, decides the image.
    fn identity(&self) -> &str;

    /// Compiles `unit` for `target`, named as in [`Properties::target`](crate::Properties::target).
    /// A target that this compiler does not know is an error.
    fn compile(&self, unit: &Unit<'_>, target: &str) -> Result<Compiled>;
}

// SAFETY: each method is that of `C`, which keeps the contract.
unsafe impl<C: Compiler + ?Sized> Compiler for &C {
    fn identity(&self) -> &str {
        C::identity(self)
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> Result<Compiled> {
        C::compile(self, unit, target)
    }
}
