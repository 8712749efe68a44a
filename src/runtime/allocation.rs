//! A piece of memory, and its record of who uses it.

use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use anywarp_core::Address;
use smallvec::SmallVec;

use super::{
    Action, Context, Effect, Lender, Point, lock,
    pool::{Block, Pool},
    validity::{Status, Validity},
};
use crate::{Error, Result};

pub(crate) type Points = SmallVec<[Point; 2]>;

/// Where memory came from, and so where it goes.
pub(super) enum Origin {
    Pool(Block),
    /// Someone else's, who is told when it is dropped and all work on it has finished.
    Foreign(Box<dyn FnOnce() + Send>),
}

/// Device or pinned memory. Dropping it never waits.
pub(crate) struct Allocation {
    pub context: &'static Context,
    pub address: Address,
    /// How many graphs have it. A graph may use it at any time, whatever is borrowed.
    pub(super) graphs: AtomicUsize,
    /// Whether its vector has moved to other memory, so that those graphs would miss the items.
    pub(super) is_abandoned: AtomicBool,
    pub(super) lender: Option<Lender>,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    origin: Option<Origin>,
    writer: Option<Point>,
    /// Since the writer: the last on each stream.
    readers: Points,
    validity: Validity,
    /// How often graphs have written it.
    version: u64,
}

impl Record {
    fn uses(&self) -> Points {
        self.writer.iter().chain(&self.readers).copied().collect()
    }
}

impl Allocation {
    /// `earlier` is work on the memory's last owner: the first writer has to follow it.
    pub(super) fn new(
        context: &'static Context,
        address: Address,
        origin: Origin,
        earlier: Points,
    ) -> Arc<Self> {
        let record = Record { origin: Some(origin), readers: earlier, ..Record::default() };
        Self::with(context, address, None, record)
    }

    fn with(
        context: &'static Context,
        address: Address,
        lender: Option<Lender>,
        record: Record,
    ) -> Arc<Self> {
        let (graphs, is_abandoned) = Default::default();
        Arc::new(Self { context, address, graphs, is_abandoned, lender, record: record.into() })
    }

    /// No bytes, at an address that is aligned for any item.
    pub fn empty(context: &'static Context) -> Arc<Self> {
        Self::with(context, 4096, None, Record::default())
    }

    /// No bytes, and reading them gives `error`.
    pub fn void(context: &'static Context, error: Error) -> Arc<Self> {
        let region = Region { allocation: Self::empty(context), bytes: 0..0 };
        region.set_status(Some(&Status::failed(error)));
        region.allocation
    }

    /// Memory that is not the pool's. `release` runs after the last work on it, on another thread.
    pub fn foreign(
        context: &'static Context,
        address: Address,
        release: impl FnOnce() + Send + 'static,
    ) -> Arc<Self> {
        Self::new(context, address, Origin::Foreign(Box::new(release)), Points::new())
    }

    /// Memory that stays its owner's, who goes on with it as `lender` says.
    pub fn borrowed(context: &'static Context, address: Address, lender: Lender) -> Arc<Self> {
        Self::with(context, address, Some(lender), Record::default())
    }

    /// The work that an access with this effect has to follow.
    pub(super) fn predecessors(&self, effect: Effect) -> Points {
        let record = lock(&self.record);
        match effect {
            Effect::Read => record.writer.into_iter().collect(),
            Effect::Update | Effect::Overwrite => record.uses(),
        }
    }

    /// Blocks until the host may make an access with this effect.
    pub fn wait(&self, effect: Effect) -> Result<()> {
        self.context.check_process()?;
        self.predecessors(effect).into_iter().try_for_each(|point| self.context.wait(point))
    }

    /// Whether its last writer has finished, well or badly. Never blocks.
    pub fn is_written(&self) -> bool {
        self.context.check_process().is_err()
            || self.predecessors(Effect::Read).into_iter().all(|point| self.context.is_done(point))
    }

    /// Has `action` taken once its last writer has finished.
    pub fn when_written(&self, action: Action) -> Result<()> {
        self.context.after(self.predecessors(Effect::Read), action)
    }

    /// Notes an access by the work that ends at `point`, which follows its predecessors.
    pub(super) fn note_access(&self, effect: Effect, point: Point) {
        let mut record = lock(&self.record);
        if effect == Effect::Read {
            record.readers.retain(|reader| reader.stream != point.stream);
            record.readers.push(point);
        } else {
            record.writer = Some(point);
            record.readers.clear();
        }
    }

    pub(super) fn is_in_graph(&self) -> bool {
        self.graphs.load(Relaxed) > 0
    }

    /// Notes that its vector has moved. Graphs that have it can no longer be launched.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }

    pub(super) fn with_validity<R>(&self, work: impl FnOnce(&mut Validity) -> R) -> R {
        work(&mut lock(&self.record).validity)
    }

    pub(super) fn version(&self) -> u64 {
        lock(&self.record).version
    }

    /// Comes before the launch of a graph that writes it.
    pub(super) fn advance_version(&self) {
        lock(&self.record).version += 1;
    }

    /// The count at `address` in it, whose writer has finished. `None` unless it is still at `version`.
    pub(super) fn read_count(&self, address: Address, version: u64) -> Option<usize> {
        let record = lock(&self.record);
        (record.version == version).then(|| super::transfer::peek(self.context, address).ok())?
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let record = self.record.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner());
        if self.context.check_process().is_err() {
            return std::mem::forget(std::mem::take(record));
        }
        match record.origin.take() {
            Some(Origin::Pool(block)) => Pool::put(self.context, block, record.uses()),
            Some(Origin::Foreign(release)) => self.context.release_after(record.uses(), release),
            None => {}
        }
    }
}

/// Some bytes of an allocation.
#[derive(Clone)]
pub(crate) struct Region {
    pub allocation: Arc<Allocation>,
    pub bytes: Range<usize>,
}

impl Region {
    pub fn address(&self) -> Address {
        self.allocation.address + self.bytes.start
    }

    pub(super) fn contains(&self, address: Address) -> bool {
        address.wrapping_sub(self.address()) < self.bytes.len()
    }

    /// `len` bytes from `offset` on.
    pub fn part(&self, offset: usize, len: usize) -> Self {
        let start = self.bytes.start + offset;
        Self { allocation: self.allocation.clone(), bytes: start..start + len }
    }
}
