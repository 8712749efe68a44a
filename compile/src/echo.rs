//! A mock compiler, for tests.
#![allow(unsafe_code)] // Implements `Compiler`.

use std::sync::atomic::{AtomicUsize, Ordering};

use anywarp_core::{Compiled, Compiler, Result, Unit};

/// A compiler whose image spells out what it was given.
#[derive(Default)]
pub struct Echo {
    pub identity: &'static str,
    pub calls: AtomicUsize,
}

impl Echo {
    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }
}

// SAFETY: only tests use this type, and they compare its images and never load them.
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
