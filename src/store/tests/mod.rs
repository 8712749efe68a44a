//! The store's tests, which need no real compiler.
#![allow(unsafe_code)] // Implements `Compiler`.

mod bundles;
mod cache;
mod formats;
mod includes;
mod keys;
#[cfg(unix)]
mod permissions;

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use anywarp_core::{Compiled, Compiler, Result, Unit};

use super::{
    Cache, Request, Store, Use,
    deploy::{Bundle, Recording},
};

/// The bytes of a bundle before its body.
const BUNDLE_HEAD: usize = 48;

/// A compiler whose image spells out what it was given.
#[derive(Default)]
struct Echo {
    identity: &'static str,
    calls: AtomicUsize,
}

impl Echo {
    fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }
}

// SAFETY: these images are only compared, and never loaded.
unsafe impl Compiler for Echo {
    fn identity(&self) -> &str {
        self.identity
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> Result<Compiled> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let headers: Vec<_> = unit.headers.iter().map(|header| header.name).collect();
        let image = format!("{target} {headers:?} {:?} {}", unit.defines, unit.source);
        Ok(Compiled { image: image.into_bytes(), symbols: unit.instantiate.to_vec() })
    }
}

fn request(source: &str) -> Request {
    Request { name: "test.cu".into(), source: source.into(), ..Request::default() }
}

fn store_with_cache(folder: &Path, limit: u64) -> Store {
    // A temporary folder follows the umask, which may let the group write.
    #[cfg(unix)]
    if folder.is_dir() {
        permissions::set_mode(folder, 0o700);
    }
    Store { cache: Some(Cache::new(folder.to_owned(), limit)), ..Store::default() }
}

fn compile(store: &Store, request: &Request, compiler: &dyn Compiler) -> Compiled {
    store.obtain(request, "sm_90", &[], || Ok(compiler), Use::Now).unwrap()
}

fn recording_of(requests: &[Request]) -> Recording {
    let mut recording = Recording::default();
    requests.iter().for_each(|request| _ = recording.requests.insert(request));
    recording
}

fn bundle_of(requests: &[Request], targets: &str) -> Bundle {
    let (recording, echo) = (recording_of(requests), Echo::default());
    Bundle::compile_with(&Store::default(), |_| Ok(Box::new(&echo)), &recording, targets, |_| {})
        .unwrap()
}
