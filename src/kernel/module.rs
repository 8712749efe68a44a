//! Loaded code, and its kernels.
#![allow(unsafe_code)] // Loads images.

use std::{alloc::Layout, fmt, sync::Arc};

use anywarp_core::{Compiled, RawKernel};

use super::{Extent, Launch, Variable, program::layout_symbol};
use crate::{
    Device, Error, Item, Result,
    runtime::{Allocation, Call, Effect, Region, invalid},
};

/// Kernels loaded on a device. The code stays loaded until the module and its kernels have been
/// dropped and their launches have finished.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    device: Device,
    /// Dropped before `token`, whose copy is thus the last: unloading can wait for the device.
    code: Arc<dyn anywarp_core::Module>,
    /// Stands for the code. Each launch reads it, so it is released after the last, like a buffer.
    token: Region,
    image: Vec<u8>,
    /// The symbol of each kernel that a program asked for. `None` in a ready module.
    symbols: Option<Vec<(String, String)>>,
    types: Vec<String>,
    /// Each variable that a program asked for. Any launch may change them.
    variables: Vec<(String, Region)>,
}

impl Module {
    /// Loads code that is compiled already: a cubin or fatbin on `cuda`, a code object on `hip`, or
    /// anywhere the [`image`](Self::image) of a module for the same target. Its kernels go by their
    /// symbols, which are their names if they are `extern "C"`.
    ///
    /// # Safety
    /// `image` is whole and trusted: drivers do not check it, and on the host loading runs code.
    #[doc(alias = "cuModuleLoadData", alias = "hipModuleLoadData")]
    pub unsafe fn load(device: &Device, image: &[u8]) -> Result<Self> {
        if image.is_empty() {
            return Err(invalid("the image of a module is empty; pass the compiled file's bytes"));
        }
        // SAFETY: the caller's promise.
        Ok(Self(Arc::new(unsafe { Loaded::new(device, image.to_vec())? })))
    }

    pub(super) fn from_program(
        device: &Device,
        compiled: Compiled,
        names: &[String],
        types: &[String],
    ) -> Result<Self> {
        // SAFETY: the store compiled the image for this device, and no kernel runs yet.
        let loaded = unsafe { Loaded::new(device, compiled.image)? };
        let (mut kernels, mut variables) = (Vec::new(), Vec::new());
        for (name, symbol) in names.iter().zip(compiled.symbols) {
            match name.strip_prefix('&') {
                Some(name) => variables.push((name.to_owned(), loaded.variable(&symbol)?)),
                None => kernels.push((name.clone(), symbol)),
            }
        }
        let (symbols, types) = (Some(kernels), types.to_vec());
        Ok(Self(Arc::new(Loaded { symbols, types, variables, ..loaded })))
    }

    /// The kernel that [`Program::kernel`](super::Program::kernel) asked for as `name`, or in a
    /// ready module the one with that symbol.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let symbol = match &self.0.symbols {
            None => name,
            Some(symbols) => match symbols.iter().find(|(known, _)| known == name) {
                Some((_, symbol)) => symbol,
                None => {
                    return Err(not_asked("kernel", name, symbols.iter().map(|(name, _)| name)));
                }
            },
        };
        let raw = self.0.code.kernel(symbol)?;
        let (max_threads, max_shared_bytes) = self.0.code.limits(raw)?;
        let parameter_sizes = self.0.code.parameter_sizes(raw);
        let (module, name) = (self.clone(), name.to_owned());
        Ok(Kernel { module, name, raw, max_threads, max_shared_bytes, parameter_sizes })
    }

    /// The variable that [`Program::variable`](super::Program::variable) asked for as `name`, as items
    /// of `T`: one for a scalar or a struct, and more for an array.
    ///
    /// # Errors
    /// If its size is no multiple of `T`'s.
    #[doc(alias = "cudaGetSymbolAddress", alias = "cuModuleGetGlobal")]
    pub fn variable<T: Item>(&self, name: &str) -> Result<Variable<T>> {
        match self.0.variables.iter().find(|(known, _)| known == name) {
            Some((_, region)) => Variable::new(&self.0.device, name, region.clone()),
            None => Err(not_asked("variable", name, self.0.variables.iter().map(|(name, _)| name))),
        }
    }

    /// The size and alignment on this device of the C++ type that
    /// [`Program::layout`](super::Program::layout) asked for as `type_name`.
    pub fn layout(&self, type_name: &str) -> Result<Layout> {
        let Some(index) = self.0.types.iter().position(|known| known == type_name) else {
            return Err(not_asked("layout", type_name, self.0.types.iter()));
        };
        let mut words = [0; 2];
        self.0.code.read_constant(&layout_symbol(index), &mut words)?;
        Layout::from_size_align(words[0] as usize, words[1] as usize)
            .map_err(|cause| invalid(format!("`{type_name}` has no layout on the host: {cause}")))
    }

    /// The compiled code, for [`Module::load`] or a disassembler.
    pub fn image(&self) -> &[u8] {
        &self.0.image
    }
}

impl Loaded {
    /// # Safety
    /// `image` is trusted.
    unsafe fn new(device: &Device, image: Vec<u8>) -> Result<Self> {
        let context = device.context();
        // SAFETY: the caller's promise.
        let code: Arc<dyn anywarp_core::Module> =
            context.load(|| unsafe { context.backend().load(&image) })?.into();
        let kept = Arc::clone(&code);
        let allocation = Allocation::foreign(context, 0, move || drop(kept));
        let token = Region { allocation, bytes: 0..0 };
        let (device, types, variables) = (device.clone(), Vec::new(), Vec::new());
        Ok(Self { device, code, token, image, symbols: None, types, variables })
    }

    /// The memory of a variable, which keeps the code loaded.
    fn variable(&self, symbol: &str) -> Result<Region> {
        let ((address, bytes), kept) = (self.code.variable(symbol)?, self.token.clone());
        let allocation = Allocation::foreign(self.device.context(), address, move || drop(kept));
        Ok(Region { allocation, bytes: 0..bytes })
    }
}

fn not_asked<'a>(what: &str, name: &str, asked: impl Iterator<Item = &'a String>) -> Error {
    let asked: Vec<_> = asked.collect();
    invalid(format!(
        "the module has no {what} {name:?}, only {asked:?}; ask for it, spelled the same, with \
         `Program::{what}` before compiling"
    ))
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("device", &self.0.device).finish_non_exhaustive()
    }
}

/// A kernel of a [`Module`], ready to launch.
#[derive(Clone)]
pub struct Kernel {
    module: Module,
    pub(super) name: String,
    pub(super) raw: RawKernel,
    max_threads: u32,
    max_shared_bytes: u32,
    pub(super) parameter_sizes: Option<Vec<usize>>,
}

impl Kernel {
    /// Begins a launch of `grid` blocks, each of `block` threads.
    pub fn launch(&self, grid: impl Extent, block: impl Extent) -> Launch<'_> {
        Launch::new(self, grid.axes(), block.axes())
    }

    /// The most threads that a block of it can have.
    pub fn max_block_threads(&self) -> usize {
        self.max_threads as usize
    }

    /// The most dynamic shared memory that a block of it can have, in bytes.
    pub fn max_shared_bytes(&self) -> usize {
        self.max_shared_bytes as usize
    }

    pub(super) fn device(&self) -> &Device {
        &self.module.0.device
    }

    /// Enters its code and its module's variables in `call`.
    pub(super) fn bind(&self, call: &mut Call) -> Result<()> {
        let Loaded { token, variables, .. } = &*self.module.0;
        call.touch(token.clone(), Effect::Read)?;
        variables.iter().try_for_each(|(_, it)| call.touch(it.clone(), Effect::Update).map(drop))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kernel = f.debug_struct("Kernel");
        kernel.field("name", &self.name).field("device", self.device()).finish_non_exhaustive()
    }
}
