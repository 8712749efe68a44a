//! A piece of memory, and its record of who uses it.

use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use anywarp_core::Address;
use smallvec::SmallVec;

use super::{Context, Effect, Point, StreamId, lock, pool::Block, reactor, verdict::Verdict};
use crate::{Error, Result};

pub(crate) type Points = SmallVec<[Point; 2]>;
pub(super) type Verdicts = SmallVec<[Arc<Verdict>; 2]>;

/// Where memory came from, and so where it goes.
pub(super) enum Source {
    Pool(Block),
    /// Someone else's, who is told when it is dropped and all work on it has finished.
    Foreign(Box<dyn FnOnce() + Send>),
}

/// Device or pinned memory. Dropping it never waits.
pub(crate) struct Allocation {
    pub context: &'static Context,
    pub address: Address,
    /// Whether a graph has it, and so may use it at any time, whatever is borrowed.
    in_graph: AtomicBool,
    /// For borrowed memory, the stream on which its owner goes on.
    pub(super) lender: Option<StreamId>,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    source: Option<Source>,
    writer: Option<Point>,
    /// Since the writer: the last on each stream.
    readers: Points,
    /// Bytes that are valid only if a call turns out not to have faulted.
    doubts: Vec<(Range<usize>, Arc<Verdict>)>,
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
        source: Source,
        earlier: Points,
    ) -> Arc<Self> {
        let record = Record { source: Some(source), readers: earlier, ..Record::default() };
        Self::with(context, address, None, record)
    }

    fn with(
        context: &'static Context,
        address: Address,
        lender: Option<StreamId>,
        record: Record,
    ) -> Arc<Self> {
        Arc::new(Self { context, address, in_graph: false.into(), lender, record: record.into() })
    }

    /// No bytes, at an address that is aligned for any item.
    pub fn empty(context: &'static Context) -> Arc<Self> {
        Self::with(context, 4096, None, Record::default())
    }

    /// No bytes, and reading them gives `error`.
    pub fn void(context: &'static Context, error: Error) -> Arc<Self> {
        let region = Region { allocation: Self::empty(context), bytes: 0..0 };
        region.set_doubt(Some(&Verdict::failed(error)));
        region.allocation
    }

    /// Memory that is not the pool's. `release` runs after the last work on it, on any thread.
    pub fn foreign(
        context: &'static Context,
        address: Address,
        release: impl FnOnce() + Send + 'static,
    ) -> Arc<Self> {
        Self::new(context, address, Source::Foreign(Box::new(release)), Points::new())
    }

    /// Memory that stays its owner's, who goes on with it on the stream `lender`.
    pub fn borrowed(context: &'static Context, address: Address, lender: StreamId) -> Arc<Self> {
        Self::with(context, address, Some(lender), Record::default())
    }

    /// The work that an access with this effect has to follow.
    pub fn predecessors(&self, effect: Effect) -> Points {
        let record = lock(&self.record);
        match effect {
            Effect::Read => record.writer.into_iter().collect(),
            Effect::Update | Effect::Overwrite => record.uses(),
        }
    }

    /// Blocks until the host may make an access with this effect.
    pub fn wait(&self, effect: Effect) -> Result<()> {
        self.predecessors(effect).into_iter().try_for_each(|point| self.context.wait(point))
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
        self.in_graph.load(Ordering::Relaxed)
    }

    pub(super) fn enter_graph(&self) {
        self.in_graph.store(true, Ordering::Relaxed);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut record = lock(&self.record);
        match record.source.take() {
            Some(Source::Pool(block)) => lock(&self.context.pool).put(block, record.uses()),
            Some(Source::Foreign(release)) => reactor::after(self.context, record.uses(), release),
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

    /// `len` bytes from `offset` on.
    pub fn part(&self, offset: usize, len: usize) -> Self {
        let start = self.bytes.start + offset;
        Self { allocation: self.allocation.clone(), bytes: start..start + len }
    }

    /// The calls on which these bytes depend and that may have faulted, added to `found`.
    pub(super) fn collect_doubts(&self, found: &mut Verdicts) {
        let doubts = &mut lock(&self.allocation.record).doubts;
        doubts.retain(|(_, verdict)| !verdict.is_clean());
        for (range, verdict) in doubts {
            if self.meets(range) && !found.iter().any(|known| Arc::ptr_eq(known, verdict)) {
                found.push(verdict.clone());
            }
        }
    }

    /// An empty result stands or falls with its call too, so an empty range meets its neighbours.
    fn meets(&self, other: &Range<usize>) -> bool {
        other.start.max(self.bytes.start) < other.end.min(self.bytes.end)
            || other.is_empty() && self.bytes.start == other.start
            || self.bytes.is_empty() && other.contains(&self.bytes.start)
    }

    /// Makes these bytes depend on `verdict` and on nothing earlier.
    pub(super) fn set_doubt(&self, verdict: Option<&Arc<Verdict>>) {
        let doubts = &mut lock(&self.allocation.record).doubts;
        let mut tails = Vec::new();
        doubts.retain_mut(|(range, earlier)| {
            if !self.meets(range) {
                return !earlier.is_clean();
            }
            if self.bytes.end < range.end {
                tails.push((self.bytes.end..range.end, earlier.clone()));
            }
            range.end = self.bytes.start;
            range.start < range.end
        });
        doubts.append(&mut tails);
        doubts.extend(verdict.map(|verdict| (self.bytes.clone(), verdict.clone())));
    }

    /// Blocks until the host may read these bytes. An error if they come of a call that faulted.
    pub fn wait_until_valid(&self) -> Result<()> {
        // Gathered first: a verdict must not be settled before its call has finished.
        let mut doubts = Verdicts::new();
        self.collect_doubts(&mut doubts);
        self.allocation.wait(Effect::Read)?;
        doubts.iter().try_for_each(|verdict| verdict.settle().map_or(Ok(()), Err))
    }

    /// Notes that the host has written all these bytes.
    pub fn mark_valid(&self) {
        self.set_doubt(None);
    }
}
