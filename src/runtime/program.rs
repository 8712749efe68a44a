//! The kernel store's first level: loaded code, by the type of the job.

use std::{
    any::TypeId,
    sync::{Mutex, PoisonError, RwLock},
};

use anywarp_compile::Request;
use anywarp_core::{Module, RawKernel};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, lock};
use crate::{BackendKind, Result, codegen::Source, store};

/// A loaded kernel, with the numbers that `kernels/device/kernel.h` exports for it.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub(super) raw: RawKernel,
    pub threads: usize,
    pub tile: usize,
    pub blocks: usize,
    pub shared_bytes: u32,
    pub(super) argument_bytes: usize,
    /// The largest grid that it can take, or zero for any.
    pub(super) most_blocks: usize,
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
        context.load(|| {
            let module = super::launcher::load(context, &compiled)?;
            let kernel = |symbol: &String| {
                let mut shape = [0; 6];
                module.read_constant(&format!("{symbol}_shape"), &mut shape)?;
                let [threads, tile, blocks, _, argument_bytes, most_blocks] =
                    shape.map(|number| number as usize);
                let raw = module.kernel(symbol)?;
                Ok(Kernel {
                    raw,
                    threads,
                    tile,
                    blocks,
                    shared_bytes: shape[3],
                    argument_bytes,
                    most_blocks,
                })
            };
            Ok(Self {
                kernels: symbols.iter().map(kernel).collect::<Result<_>>()?,
                _module: module,
            })
        })
    }
}

/// By the type of their job.
#[derive(Default)]
pub(super) struct Programs {
    /// `None` on `cpu`, which needs no kernels.
    loaded: RwLock<FxHashMap<TypeId, Option<&'static Program>>>,
    recorded: Mutex<FxHashSet<TypeId>>,
}

impl Programs {
    /// The kernels of the job of type `key`, or `None` on `cpu`.
    pub fn get(
        &self,
        context: &Context,
        key: TypeId,
        describe: fn(&mut Source),
    ) -> Result<Option<&'static Program>> {
        context.check_process()?;
        if let Some(&known) = self.loaded.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(known);
        }
        self.record(context, key, describe)?;
        let mut program = None;
        if context.backend().properties().backend != BackendKind::Cpu {
            let recipe = Source::recipe_of(describe);
            let symbols = recipe.symbols();
            program = Some(Program::load(context, &recipe.into(), &symbols)?);
        }
        // Of threads that raced here the first wins, and the others' copies are unloaded unused.
        let mut loaded = self.loaded.write().unwrap_or_else(PoisonError::into_inner);
        Ok(*loaded.entry(key).or_insert_with(|| program.take().map(|new| &*Box::leak(new.into()))))
    }

    /// Adds the job of type `key` to the recording, if one is being made.
    pub fn record(&self, context: &Context, key: TypeId, describe: fn(&mut Source)) -> Result<()> {
        context.check_process()?;
        if store::is_recording() && !lock(&self.recorded).contains(&key) {
            store::record(&Source::recipe_of(describe).into())?;
            lock(&self.recorded).insert(key);
        }
        Ok(())
    }
}
