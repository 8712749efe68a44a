//! A launch's copy of its arguments.
#![allow(unsafe_code)] // Copies their bytes, and looks for pointers among them.

use std::{iter, mem::MaybeUninit, ops::Range, ptr};

use anywarp_core::Arg;

use super::shared::contains;

const SLOT_WORDS: usize = 16;

#[derive(Clone)]
#[repr(align(128))]
struct Slot([MaybeUninit<usize>; SLOT_WORDS]);

pub(super) struct Arguments {
    /// Each argument starts a slot, and takes as many as it needs.
    slots: Vec<Slot>,
    /// The address of each argument.
    pub addresses: Vec<usize>,
    /// For each slot, whether it is a pointer to memory that the kernel only reads.
    is_input: Vec<bool>,
}

impl Arguments {
    /// `sizes` are those of the kernel's parameters.
    pub fn new(args: &[Arg<'_>], sizes: &[usize]) -> Self {
        let slots_of = |size: &usize| size.div_ceil(size_of::<Slot>());
        let count = sizes.iter().map(slots_of).sum();
        let mut slots = vec![Slot([MaybeUninit::zeroed(); SLOT_WORDS]); count];
        let (first, mut addresses, mut is_input) = (slots.as_mut_ptr(), Vec::new(), Vec::new());
        for (arg, size) in iter::zip(args, sizes) {
            // SAFETY: there are slots for each parameter.
            unsafe {
                let slot = first.add(is_input.len());
                ptr::copy_nonoverlapping(arg.as_ptr(), slot.cast(), arg.size().min(*size));
                addresses.push(slot as usize);
            }
            is_input.extend(iter::repeat_n(arg.is_input(), slots_of(size)));
        }
        Self { slots, addresses, is_input }
    }

    /// Whether an access is to the arguments, or to the table of their addresses.
    #[inline(always)]
    pub fn contain(&self, address: usize, size: usize) -> bool {
        contains(&span(&self.slots), address, size)
            || contains(&span(&self.addresses), address, size)
    }

    /// Every word of theirs, since any may be a pointer.
    fn words(&self) -> impl Iterator<Item = usize> {
        // SAFETY: the words are live. Padding may hold anything, which at worst is taken for a pointer.
        let read = |word: &MaybeUninit<usize>| unsafe { word.as_ptr().read_volatile() };
        self.slots.iter().flat_map(|slot| &slot.0).map(read)
    }

    /// Whether they point into `buffer`, and only to read it.
    pub fn only_read(&self, buffer: &Range<usize>) -> bool {
        let pointers = self.words().enumerate().filter(|(_, word)| buffer.contains(word));
        pointers.map(|(i, _)| self.is_input[i / SLOT_WORDS]).reduce(|a, b| a && b) == Some(true)
    }
}

fn span<T>(items: &[T]) -> Range<usize> {
    items.as_ptr().addr()..items.as_ptr_range().end.addr()
}
