//! The methods of a stream that name devices and events.

use std::fmt;

use super::{Device, Event};
use crate::{Result, runtime::Stream};

impl Stream {
    /// The device that it belongs to.
    pub fn device(&self) -> Device {
        Device::new(self.context())
    }

    /// An event that stands for all the work queued here so far, and knows when that finished.
    #[anywarp_macros::call]
    pub fn record(&self) -> Result<Event> {
        self.mark().map(Event::new)
    }

    /// Runs later work on this stream only after `event`, which may be of another device. It does
    /// not block, except on `cpu`'s default stream, and on `hip` for another device's event.
    #[doc(alias = "wait_event")]
    #[anywarp_macros::call]
    pub fn run_after(&self, event: &Event) -> Result<()> {
        event.marks().iter().try_for_each(|mark| self.run_after_mark(mark))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({} of {})", self.id(), self.device())
    }
}
