//! Numbers for closures, by which a kernel tells the simulator whose accesses it is making.

use std::{panic::Location, sync::Mutex};

use anywarp_core::lock;

static PLACES: Mutex<Vec<&'static Location<'static>>> = Mutex::new(Vec::new());

/// A new number for the closure that was written at `place`. It is never zero.
pub fn number_closure(place: &'static Location<'static>) -> u32 {
    let mut places = lock(&PLACES);
    places.push(place);
    places.len() as u32
}

/// The file and line of the closure with this number.
#[allow(dead_code)] // Unused where the simulator is not compiled in.
pub(crate) fn place(number: u32) -> Option<String> {
    let place = *lock(&PLACES).get((number as usize).checked_sub(1)?)?;
    Some(format!("{}:{}", place.file(), place.line()))
}
