//! The kernel store's first level: loaded code, by the type of the job.
#![allow(unsafe_code)] // Loads the images that the store vouches for.

use std::{
    any::TypeId,
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
    sync::{PoisonError, RwLock},
};

use anywarp_core::{Module, RawKernel};

use super::Context;
use crate::{
    BackendKind, Result,
    source::Source,
    store::{self, Request},
};

/// A loaded kernel, with the numbers that `kernels/device/kernel.h` exports for it.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub(super) raw: RawKernel,
    pub threads: usize,
    pub tile: usize,
    pub blocks: usize,
    pub shared_bytes: u32,
    pub(super) argument_bytes: usize,
}

impl Kernel {
    /// The tiles that hold `len` items.
    pub fn tiles(self, len: usize) -> usize {
        len.div_ceil(self.tile)
    }
}

/// The kernels of one recipe. It stays loaded for the life of the process.
pub(super) struct Program {
    pub kernels: Vec<Kernel>,
    _module: Box<dyn Module>,
}

impl Program {
    fn load(context: &Context, request: &Request, symbols: &[String]) -> Result<Self> {
        let compiled = store::compiled(context.backend(), request, &context.defines)?;
        // SAFETY: the store made the image from our own recipe, for this backend.
        let module = unsafe { context.backend().load(&compiled.image)? };
        let kernel = |symbol: &String| {
            let mut shape = [0; 5];
            module.read_constant(&format!("{symbol}_shape"), &mut shape)?;
            let [threads, tile, blocks, _, argument_bytes] = shape.map(|number| number as usize);
            let raw = module.kernel(symbol)?;
            Ok(Kernel { raw, threads, tile, blocks, shared_bytes: shape[3], argument_bytes })
        };
        Ok(Self { kernels: symbols.iter().map(kernel).collect::<Result<_>>()?, _module: module })
    }
}

type Loaded = HashMap<TypeId, Option<&'static Program>, BuildHasherDefault<Unhashed>>;

#[derive(Default)]
pub(crate) struct Programs(RwLock<Loaded>);

impl Programs {
    /// The kernels of the job of type `key`, or `None` on `cpu`, which needs none.
    pub(super) fn get(
        &self,
        context: &Context,
        key: TypeId,
        describe: fn(&mut Source),
    ) -> Result<Option<&'static Program>> {
        if let Some(&known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(known);
        }
        let needs_kernels = context.backend().properties().backend != BackendKind::Cpu;
        let mut program = None;
        if needs_kernels || store::is_recording() {
            let mut source = Source::default();
            describe(&mut source);
            let recipe = source.finish();
            let (symbols, request) = (recipe.symbols(), Request::from(recipe));
            if store::is_recording() {
                store::record(&request)?;
            }
            program =
                needs_kernels.then(|| Program::load(context, &request, &symbols)).transpose()?;
        }
        // Of threads that raced here the first wins, and the others' copies are unloaded unused.
        let mut loaded = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Ok(*loaded.entry(key).or_insert_with(|| program.take().map(|new| &*Box::leak(new.into()))))
    }
}

/// A `TypeId` is a hash already.
#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, word: u64) {
        self.0 ^= word;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
