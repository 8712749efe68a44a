//! An iterator that could not be made gives its error to whatever consumes it.

use super::DeviceIterator;
use crate::{
    Result,
    runtime::{Call, Stream},
};

/// The items of `made`.
#[derive(Clone, Debug)]
pub(crate) struct Attempt<I> {
    pub stream: Stream,
    pub made: Result<I>,
}

impl<I: DeviceIterator> DeviceIterator for Attempt<I> {
    type Item = I::Item;
    type Kind = I::Kind;
    type Raw = I::Raw;

    fn stream(&self) -> &Stream {
        &self.stream
    }

    fn bind(&self, call: &mut Call) -> Result<I::Raw> {
        self.made.as_ref().map_err(Clone::clone)?.bind(call)
    }
}
