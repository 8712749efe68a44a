//! The kernel store: from a recipe to compiled code, by way of the disk cache or a compiler.
#![allow(dead_code, unused_imports)]

mod cache;
mod files;
mod library;
mod portable;
mod recipe;
mod recorder;
mod settings;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError},
};

use anywarp_core::{Backend, Compiled, Compiler, Result};

use cache::Cache;
pub(crate) use portable::request::Request;
use portable::{binary::Writer, plan::Plan, text::digest};
pub(crate) use recipe::Recipe;
pub(crate) use recorder::{is_recording, record};

/// The code of `request` for `backend`'s device, compiled with `defines` beside its own.
pub(crate) fn compiled(
    backend: &dyn Backend,
    request: &Request,
    defines: &[String],
) -> Result<Compiled> {
    let store = Store::global()?;
    let plan = store.plan(request, &backend.properties().target, defines)?;
    store.compile(&plan, backend.compiler()?)
}

/// Whether kernels can be had for `backend`'s device; if not, why.
pub(crate) fn check_usable(backend: &dyn Backend) -> Result<()> {
    Store::global()?;
    backend.find_compiler()
}

#[derive(Default)]
struct Store {
    headers: library::Headers,
    defines: Vec<String>,
    cache: Option<Cache>,
    /// Compiles under way, for other threads to wait on.
    compiling: Mutex<HashMap<u128, Arc<OnceLock<Result<Compiled>>>>>,
}

impl Store {
    /// The process's store, set up from the environment at first use.
    fn global() -> Result<&'static Self> {
        static STORE: LazyLock<Result<Store>> = LazyLock::new(|| {
            Ok(Store {
                headers: library::Headers { overrides: settings::kernel_folders()? },
                defines: settings::defines(),
                cache: settings::cache()?,
                ..Store::default()
            })
        });
        STORE.as_ref().map_err(Clone::clone)
    }

    fn plan<'a>(&self, request: &'a Request, target: &'a str, more: &[String]) -> Result<Plan<'a>> {
        Plan::new(request, target, &[more, &self.defines].concat(), &self.headers)
    }

    /// From the disk cache, else from `compiler`: once, however many threads ask.
    fn compile(&self, plan: &Plan<'_>, compiler: &dyn Compiler) -> Result<Compiled> {
        let mut key = Writer::default();
        key.digest(plan.key);
        key.bytes(compiler.identity().as_bytes());
        let key = digest(&key.finish());

        let compiling = || self.compiling.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = compiling().entry(key).or_default().clone();
        let result = shared.get_or_init(|| {
            let Some(cache) = &self.cache else { return plan.compile(compiler) };
            match cache.get(key) {
                Some(compiled) => Ok(compiled),
                None => plan.compile(compiler).inspect(|compiled| cache.put(key, compiled)),
            }
        });
        compiling().remove(&key);
        result.clone()
    }
}
