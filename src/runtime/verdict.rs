//! Whether a call faulted, itself or through its inputs.
//!
//! A call that can fault gets a word of pinned memory to report in. Its results point to a
//! `Verdict` that holds this word and the verdicts of its inputs. Kernels carry nothing along, and
//! calls that cannot fault, on sound inputs, have no verdict at all.
#![allow(unsafe_code)] // Reads the word that kernels write.

use std::{
    panic::Location,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU32, Ordering},
    },
};

use anywarp_core::{Address, Memory};
use smallvec::SmallVec;

use super::{Context, FaultKind, allocation::Verdicts, lock};
use crate::{Error, ErrorKind, Result};

/// For each number that a fault can carry, the closure that it stands for, if any.
pub(super) type Sites = SmallVec<[Option<&'static Location<'static>>; 2]>;

/// Words of pinned memory that hold zero.
#[derive(Default)]
pub(crate) struct FaultWords(Vec<Address>);

/// A word of pinned memory, dropped only when no queued work can write it.
pub(super) struct FaultWord {
    context: &'static Context,
    pub address: Address,
}

impl FaultWord {
    pub fn new(context: &'static Context) -> Result<Self> {
        const PAGE: usize = 4096;
        let FaultWords(free) = &mut *lock(&context.fault_words);
        if free.is_empty() {
            let page = context.backend().allocate(Memory::Pinned, PAGE)?;
            // SAFETY: the page is new, and the host can write pinned memory.
            unsafe { (page as *mut u8).write_bytes(0, PAGE) };
            free.extend((page..page + PAGE).step_by(size_of::<u32>()));
        }
        Ok(Self { context, address: free.pop().expect("just filled") })
    }

    fn cell(&self) -> &AtomicU32 {
        // SAFETY: the pages are never freed, and the host's accesses are all atomic.
        unsafe { AtomicU32::from_ptr(self.address as *mut u32) }
    }

    fn error(&self, sites: &Sites) -> Option<Error> {
        let report = self.cell().load(Ordering::Relaxed);
        let cause = FaultKind::describe(report as u8)?;
        let message = match sites.get(report as usize >> 8).copied().flatten() {
            Some(site) => format!("{cause} in the closure at {}:{}", site.file(), site.line()),
            None => cause.to_owned(),
        };
        Some(Error::new(ErrorKind::Fault, message))
    }
}

impl Drop for FaultWord {
    fn drop(&mut self) {
        self.cell().store(0, Ordering::Relaxed);
        lock(&self.context.fault_words).0.push(self.address);
    }
}

pub(super) struct Verdict {
    outcome: OnceLock<Option<Error>>,
    /// Emptied on settling, so that chains of calls do not keep each other alive.
    evidence: Mutex<Evidence>,
}

#[derive(Default)]
struct Evidence {
    word: Option<FaultWord>,
    sites: Sites,
    inputs: Verdicts,
}

impl Verdict {
    pub fn new(word: Option<FaultWord>, sites: Sites, inputs: Verdicts) -> Arc<Self> {
        Arc::new(Self {
            outcome: OnceLock::new(),
            evidence: Evidence { word, sites, inputs }.into(),
        })
    }

    pub fn failed(error: Error) -> Arc<Self> {
        Arc::new(Self { outcome: Some(error).into(), evidence: Mutex::default() })
    }

    /// Whether it is settled, and nothing went wrong.
    pub fn is_clean(&self) -> bool {
        matches!(self.outcome.get(), Some(None))
    }

    /// The first fault on the way to this call's results. The call has finished, so its inputs'
    /// calls have too. A loop, since a chain of calls can be deeper than the stack.
    pub fn settle(self: &Arc<Self>) -> Option<Error> {
        let mut open: SmallVec<[Arc<Self>; 4]> = smallvec::smallvec![self.clone()];
        while let Some(verdict) = open.last().cloned() {
            let mut evidence = lock(&verdict.evidence);
            if let Some(input) = evidence.inputs.iter().find(|input| input.outcome.get().is_none())
            {
                open.push(input.clone());
                continue;
            }
            let Evidence { word, sites, inputs } = std::mem::take(&mut *evidence);
            verdict.outcome.get_or_init(|| {
                let inherited = inputs.iter().find_map(|input| input.outcome.get()?.clone());
                inherited.or_else(|| word?.error(&sites))
            });
            open.pop();
        }
        self.outcome.get().cloned().flatten()
    }
}
