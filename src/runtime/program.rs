//! The kernel store's first level: loaded code, by the type of the job.

use std::{
    any::TypeId,
    sync::{
        Mutex, OnceLock, PoisonError, RwLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anywarp_compile::{Request, parallel};
use anywarp_core::{Compiled, Module, RawKernel};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Context, lock,
    profile::{self, Phase},
};
use crate::{BackendKind, Result, codegen::Source, store};

/// A loaded kernel, with the numbers that `kernels/device/kernel.h` exports for it.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub(super) raw: RawKernel,
    pub threads: usize,
    pub tile: usize,
    pub blocks: usize,
    /// Whether a tile is two halves, each of which a block can take alone.
    pub doubles: bool,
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

/// A kernel and its code, once they are loaded. They stay so for the life of the process.
type Loaded = OnceLock<(Kernel, Box<dyn Module>)>;

/// One kernel of a job.
struct Unit {
    request: Request,
    symbol: String,
    /// Shared by all the jobs that have a kernel of the same text.
    loaded: &'static Loaded,
}

impl Unit {
    fn load(&self, context: &Context, compiled: &Compiled) -> Result<()> {
        let loaded = context.load(|| {
            let (module, mut shape) = (super::launcher::load(context, compiled)?, [0; 7]);
            module.read_constant(&format!("{}_shape", self.symbol), &mut shape)?;
            let [threads, tile, blocks, _, argument_bytes, most_blocks, doubles] =
                shape.map(|number| number as usize);
            let (raw, shared_bytes) = (module.kernel(&self.symbol)?, shape[3]);
            let kernel = Kernel {
                raw,
                threads,
                tile,
                blocks,
                shared_bytes,
                argument_bytes,
                most_blocks,
                doubles: doubles > 0,
            };
            Ok((kernel, module))
        })?;
        // Of threads that raced here the first wins, and the others' copies are unloaded unused.
        _ = self.loaded.set(loaded);
        Ok(())
    }
}

/// Whether a call needs the kernel at this position. Loading one may change the answer for another.
pub(super) type Needs<'a> = &'a dyn Fn(usize) -> bool;

/// The kernels of one type of job. Each is loaded when a call first needs it.
pub(crate) struct Program {
    context: &'static Context,
    units: Vec<Unit>,
}

impl Program {
    /// The kernel that the recipe named at this position, if it is loaded.
    #[inline]
    pub fn kernel(&self, index: usize) -> Option<Kernel> {
        self.units[index].loaded.get().map(|(kernel, _)| *kernel)
    }

    /// Whether `len` items are more than a tile of a kernel. Until that is loaded, it is a guess.
    pub fn exceeds_tile(&self, index: usize, len: usize) -> bool {
        const USUAL_TILE: usize = 8192;
        len > self.kernel(index).map_or(USUAL_TILE, |kernel| kernel.tile)
    }

    /// The most shared memory that a block can have on this device.
    pub fn most_shared_bytes(&self) -> usize {
        self.context.backend().properties().shared_memory_per_block as usize
    }

    pub fn processors(&self) -> usize {
        self.context.backend().properties().processors as usize
    }

    fn missing(&self, needs: Needs<'_>) -> impl Iterator<Item = &Unit> {
        let is_missing =
            move |&(index, unit): &(_, &Unit)| unit.loaded.get().is_none() && needs(index);
        self.units.iter().enumerate().filter(is_missing).map(|(_, unit)| unit)
    }

    /// Loads the kernels that need no compiling, and says whether the call has all that it needs.
    pub(super) fn load_stored(&self, needs: Needs<'_>) -> Result<bool> {
        let context = self.context;
        while let Some(unit) = self.missing(needs).next() {
            let loaded = profile::time(Phase::Compile, || {
                let stored = store::stored(context.backend(), &unit.request, &context.defines)?;
                stored.map(|compiled| unit.load(context, &compiled)).transpose()
            });
            if loaded?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Loads all that a call needs. What has to be compiled is, side by side.
    pub(super) fn load(&self, needs: Needs<'_>) -> Result<()> {
        let context = self.context;
        let compile =
            |unit: &&Unit| store::compiled(context.backend(), &unit.request, &context.defines);
        // Other threads compile, so they need the caller's subscriber and span.
        #[cfg(feature = "tracing")]
        let compile = &{
            let subscriber = tracing::dispatcher::get_default(Clone::clone);
            let span = tracing::Span::current();
            move |unit: &&Unit| {
                tracing::dispatcher::with_default(&subscriber, || span.in_scope(|| compile(unit)))
            }
        };
        loop {
            let missing: Vec<_> = self.missing(needs).collect();
            if missing.is_empty() {
                return Ok(());
            }
            profile::time(Phase::Compile, || {
                let mut units = missing.iter().zip(parallel::try_map(&missing, compile)?);
                units.try_for_each(|(unit, compiled)| unit.load(context, &compiled))
            })?;
            context.programs.has_compiled.store(true, Relaxed);
        }
    }
}

#[derive(Default)]
pub(super) struct Programs {
    /// `None` on `cpu`, which needs no kernels.
    by_job: RwLock<FxHashMap<TypeId, Option<&'static Program>>>,
    by_text: Mutex<FxHashMap<String, &'static Loaded>>,
    recorded: Mutex<FxHashSet<TypeId>>,
    /// Whether this device has loaded code that it had to wait for, which shows that compiling works.
    pub has_compiled: AtomicBool,
}

impl Programs {
    /// The kernels of the job of type `key`, or `None` on `cpu`.
    pub fn get(
        &self,
        context: &'static Context,
        key: TypeId,
        describe: fn(&mut Source),
    ) -> Result<Option<&'static Program>> {
        context.check_process()?;
        if let Some(&known) = self.by_job.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(known);
        }
        self.record(context, key, describe)?;
        let program = (context.backend().properties().backend != BackendKind::Cpu).then(|| {
            let units = Source::recipes_of(describe).into_iter().map(|recipe| {
                let (symbol, request) = (recipe.symbol(), Request::from(recipe));
                let mut by_text = lock(&self.by_text);
                let loaded = by_text.entry(request.source.clone());
                Unit {
                    loaded: loaded.or_insert_with(|| Box::leak(Box::default())),
                    request,
                    symbol,
                }
            });
            Program { context, units: units.collect() }
        });
        let mut by_job = self.by_job.write().unwrap_or_else(PoisonError::into_inner);
        Ok(*by_job.entry(key).or_insert_with(|| program.map(|new| &*Box::leak(new.into()))))
    }

    /// Adds all the kernels of the job of type `key` to the recording, if one is being made.
    pub fn record(&self, context: &Context, key: TypeId, describe: fn(&mut Source)) -> Result<()> {
        context.check_process()?;
        if store::is_recording() && !lock(&self.recorded).contains(&key) {
            for recipe in Source::recipes_of(describe) {
                store::record(&recipe.into())?;
            }
            lock(&self.recorded).insert(key);
        }
        Ok(())
    }
}
