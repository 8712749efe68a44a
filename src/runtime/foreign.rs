//! Ordering against work that the library does not queue itself.
//!
//! Foreign work counts as one more piece of work on its stream's timeline. Borrowed memory has a
//! lender: the stream on which its owner will next use or free it. After every call that touches
//! such memory the lender is made to follow that call, so nothing is left to a destructor, and
//! forgetting a borrow is harmless. On `cpu` the lender is the calling thread, which waits.

use super::{Allocation, Call, Effect, Region, StreamId, allocation::Verdicts};
use crate::Result;

impl Allocation {
    /// Makes later work on `stream` follow all that conflicts with an access of this effect.
    fn order_stream(&self, stream: StreamId, effect: Effect) -> Result<()> {
        if self.context.is_inline(stream) {
            return self.wait(effect);
        }
        let mut state = self.context.state();
        self.predecessors(effect).into_iter().try_for_each(|point| state.order_after(stream, point))
    }

    fn return_to_lender(&self) -> Result<()> {
        self.lender.map_or(Ok(()), |lender| self.order_stream(lender, Effect::Update))
    }

    /// Notes an access by whatever has been queued on `stream` so far, and whatever follows there.
    pub fn note_foreign_access(&self, stream: StreamId, effect: Effect) -> Result<()> {
        self.order_stream(stream, effect)?;
        if !self.context.is_inline(stream) {
            self.note_access(effect, self.context.state().timelines[stream].advance());
        }
        self.return_to_lender()
    }
}

impl Region {
    /// An error if these bytes come of a call that faulted. Waits only if one may have.
    pub fn check_faults(&self) -> Result<()> {
        let mut doubts = Verdicts::new();
        self.collect_doubts(&mut doubts);
        if doubts.is_empty() { Ok(()) } else { self.wait_until_valid() }
    }
}

impl Call {
    /// Runs `submit`, which queues this call, under the rules of the memory that it has on loan.
    pub(super) fn with_loans(
        &mut self,
        submit: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.touches.iter().all(|(region, _)| region.allocation.lender.is_none()) {
            return submit(self);
        }
        // A graph could be launched after the borrow has ended.
        self.context.state().refuse_in_capture("a call on borrowed memory")?;
        let outcome = submit(self);
        let returns = self.touches.iter().map(|(region, _)| region.allocation.return_to_lender());
        returns.fold(outcome, Result::and)
    }
}
