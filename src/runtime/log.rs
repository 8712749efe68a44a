//! Carries what device code prints to the host.
//!
//! Each device has one ring of lines in pinned memory. A thread takes the next number, writes its
//! values and the number of their format, and last the line's own number. The host only reads, so it
//! needs no atomics across the bus. `kernels/rust/print.h` has the other side.
#![allow(unsafe_code)] // The ring is raw memory that a device writes.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Acquire},
    },
};

use anywarp_core::{Address, Memory};

use super::{Context, Fault, fault::hash, lock};
use crate::{Result, item::Item};

const LINES: usize = 1 << 14;

/// The first of these in the ring has only the count of lines, as its `number`.
#[repr(C, align(16))]
struct Line {
    /// Counted from one.
    number: u64,
    format: u64,
    values: [u8; 240],
}

/// Makes a line from its values.
#[derive(Clone)]
pub(crate) struct Format(Arc<dyn Fn(&Line) -> String + Send + Sync>);

static FORMATS: Mutex<BTreeMap<u64, Format>> = Mutex::new(BTreeMap::new());

impl Format {
    /// Keeps `format`, which `text` describes, and returns its number: the same in every process.
    pub fn register<T: Item>(text: &str, format: fn(T) -> String) -> u64 {
        const { assert!(size_of::<T>() <= 240, "a device prints at most 240 bytes of values in a line") };
        let number = u64::from(hash(text)) << 32 | u64::from(hash(std::any::type_name::<T>()));
        let read = move |line: &Line| {
            let mut item = std::mem::MaybeUninit::<T>::uninit();
            // SAFETY: the line has that many bytes, and an item can be loaded from any.
            format(unsafe {
                item.as_mut_ptr().cast::<u8>().copy_from(line.values.as_ptr(), size_of::<T>());
                T::load(item.as_ptr())
            })
        };
        lock(&FORMATS).insert(number, Self(Arc::new(read)));
        number
    }
}

/// The ring's address, once there is one, and how many lines have been read.
#[derive(Default)]
pub(super) struct Log(Mutex<Option<(Address, u64)>>);

impl Log {
    /// Puts the ring's address after the word of `fault`, which is a pinned one.
    pub fn attach(&self, context: &Context, fault: Fault) -> Result<()> {
        let mut state = lock(&self.0);
        let (ring, _) = match *state {
            Some(known) => known,
            None => {
                let ring =
                    context.backend().allocate(Memory::Pinned, (1 + LINES) * size_of::<Line>())?;
                // SAFETY: the memory is new, and the host can write pinned memory.
                unsafe { (ring as *mut Line).write_bytes(0, 1 + LINES) };
                *state.insert((ring, 0))
            }
        };
        // SAFETY: a `PinnedWord` has this room, and no kernel reads it before the call is queued.
        unsafe { (fault.word as *mut Address).add(1).write(ring) };
        Ok(())
    }

    /// Prints the lines that have arrived.
    pub fn drain(&self) {
        let Some((ring, read)) = &mut *lock(&self.0) else { return };
        let line = |index: u64| (*ring as *mut Line).wrapping_add(index as usize);
        // SAFETY: the ring is never freed, and devices write these words atomically.
        let number = |line: *mut Line| unsafe { AtomicU64::from_ptr(line.cast()).load(Acquire) };
        let count = number(line(0));
        let mut lost = (count - *read).saturating_sub(LINES as u64);
        *read += lost;
        while *read < count {
            let at = line(1 + *read % LINES as u64);
            if number(at) <= *read {
                // A kernel that is still running will finish this line.
                break;
            }
            // SAFETY: as above. A device may overwrite it meanwhile, which the second look shows.
            let copy = unsafe { at.read_volatile() };
            *read += 1;
            let format = lock(&FORMATS).get(&copy.format).cloned();
            match format.filter(|_| copy.number == *read && number(at) == *read) {
                Some(Format(format)) => print!("{}", format(&copy)),
                None => lost += 1,
            }
        }
        if lost > 0 {
            println!("[{lost} lines from a device were lost: it keeps the last {LINES}]");
        }
    }
}
