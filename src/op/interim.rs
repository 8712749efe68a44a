//! Stands in for the runtime's methods of the same names, which take precedence once they exist.
#![allow(unsafe_code, dead_code)]
use crate::{
    Result,
    runtime::{Call, Fault},
};
pub trait Interim {
    // SAFETY: a `Fault` is two integers.
    const NEVER: Fault = unsafe { std::mem::zeroed() };
    fn fault(&mut self, _: Option<&'static std::panic::Location<'static>>) -> Result<Fault> {
        unreachable!()
    }
    fn fault_if(&mut self, _: bool) -> Result<Fault> {
        unreachable!()
    }
}
impl Interim for Call {}
impl Interim for Fault {}
