//! Reading and writing captured memory, which all the threads of a call share.
#![allow(unsafe_code)] // A place is a raw pointer, and is updated as a word of its size.

use std::{
    mem::transmute_copy,
    ops::{BitAnd, BitOr, BitXor},
    ptr,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use super::{Integer, Items, Scalar, add, div, mul, position, rem, shl, shr, sub};
use crate::{
    Item, Number,
    op::body::{Checked, Witness},
    raw::{Host, RawSlice},
    runtime::FaultKind,
};

/// A captured slice, as a body sees it. Many threads write it at once if it is `SHARED`.
#[derive(Clone, Copy)]
pub struct Table<T, const SHARED: bool> {
    first: *mut T,
    length: usize,
}

impl<T: Item, const SHARED: bool> Table<T, SHARED> {
    /// The call keeps the items alive, and keeps out the calls that conflict with it. Within the call,
    /// a shared slice was borrowed exclusively, so only views like this one reach it.
    #[inline]
    pub(crate) fn new(_: Host, slice: RawSlice<T>) -> Self {
        Self { first: slice.address as *mut T, length: slice.length.bound }
    }

    #[inline]
    fn pointer(&self, index: usize) -> Checked<*mut T> {
        Ok(self.first.wrapping_add(position(self, index)?))
    }
}

impl<T: Item, const SHARED: bool> Items for Table<T, SHARED> {
    type Item = T;

    #[inline]
    fn length(&self) -> usize {
        self.length
    }

    #[inline]
    fn item(&self, index: usize) -> Option<T> {
        let at = self.pointer(index).ok()?;
        // SAFETY: the index is in range, and `new` says why the items can be read.
        Some(unsafe { if SHARED { T::load_relaxed(at) } else { T::load(at) } })
    }
}

/// An item of a shared [`Table`], or a part of one. It is aligned, lives as long as the body that
/// made it runs, and meanwhile every access to it is atomic.
pub struct Place<T>(*mut T);

#[inline]
pub fn item_at<T: Item>(slice: &Table<T, true>, i: usize) -> Checked<Place<T>> {
    slice.pointer(i).map(Place)
}

#[inline]
pub fn element_at<T: Item, const N: usize>(array: Place<[T; N]>, i: usize) -> Checked<Place<T>> {
    let element = Place(array.0.cast::<T>().wrapping_add(i));
    if i < N { Ok(element) } else { Err(FaultKind::IndexOutOfRange) }
}

/// No reference to shared memory may exist, so `field` is shown a local item to find its offset.
#[inline]
pub fn field_at<T: Item, F: Item>(record: Place<T>, field: impl Fn(&T) -> &F) -> Place<F> {
    let local: T = crate::item::zeroed();
    let offset = ptr::from_ref(field(&local)).addr().wrapping_sub(ptr::from_ref(&local).addr());
    assert!(offset < size_of::<T>(), "a field is inside its item");
    Place(record.0.wrapping_byte_add(offset).cast())
}

#[inline]
pub fn store<T: Item>(at: Place<T>, item: T) {
    // SAFETY: a place is writable, and every access to it is atomic.
    unsafe { T::store_relaxed(at.0, item) };
}

/// Fails to compile if no device can update a `T` in one step. A bound cannot say this, because
/// generic code that knows only `T: Number` may write `+=`.
#[inline]
pub fn assert_indivisible<T>(_: Witness<Place<T>>) {
    const {
        assert!(
            size_of::<T>() <= 8,
            "a device cannot update a number of more than 8 bytes in one step: if no other thread \
             has this `i`, write `out[i] = out[i] + x`"
        );
    }
}

/// Replaces the number at `at` by `new` of it in one step, unless that faults. Returns the old one.
#[inline]
fn try_update<T: Scalar>(at: Place<T>, new: impl Fn(T) -> Checked<T>) -> Checked<T> {
    macro_rules! in_word {
        ($Atomic:ty) => {{
            // SAFETY: a scalar has the word's size and alignment, and access to a place is atomic.
            let word = unsafe { <$Atomic>::from_ptr(at.0.cast()) };
            let mut bits = word.load(Relaxed);
            loop {
                // SAFETY: `bits` has a scalar's size and alignment, and `load` takes any bytes.
                let old = unsafe { T::load((&raw const bits).cast()) };
                let new = new(old)?;
                // SAFETY: a scalar has the word's size, and no padding.
                let new_bits = unsafe { transmute_copy(&new) };
                match word.compare_exchange_weak(bits, new_bits, Relaxed, Relaxed) {
                    Ok(_) => break Ok(old),
                    Err(seen) => bits = seen,
                }
            }
        }};
    }
    match size_of::<T>() {
        1 => in_word!(AtomicU8),
        2 => in_word!(AtomicU16),
        4 => in_word!(AtomicU32),
        8 => in_word!(AtomicU64),
        _ => unreachable!("the macros call `assert_indivisible`"),
    }
}

#[inline]
fn update<T: Scalar>(at: Place<T>, new: impl Fn(T) -> T) -> T {
    try_update(at, |old| Ok(new(old))).expect("only `new` can fault")
}

functions! { [T: Number]
    add_assign(at: Place<T>, x: T) -> () = _ = update(at, |old| add(old, x));
    sub_assign(at: Place<T>, x: T) -> () = _ = update(at, |old| sub(old, x));
    mul_assign(at: Place<T>, x: T) -> () = _ = update(at, |old| mul(old, x));
    div_assign(at: Place<T>, x: T) -> Checked<()> = try_update(at, |old| div(old, x)).map(drop);
    rem_assign(at: Place<T>, x: T) -> Checked<()> = try_update(at, |old| rem(old, x)).map(drop);
}

functions! { [T: Scalar + BitAnd<Output = T>]
    bit_and_assign(at: Place<T>, x: T) -> () = _ = update(at, |old| old & x);
}
functions! { [T: Scalar + BitOr<Output = T>]
    bit_or_assign(at: Place<T>, x: T) -> () = _ = update(at, |old| old | x);
}
functions! { [T: Scalar + BitXor<Output = T>]
    bit_xor_assign(at: Place<T>, x: T) -> () = _ = update(at, |old| old ^ x);
}

functions! { [T: Integer, Amount: Integer]
    shl_assign(at: Place<T>, amount: Amount) -> () = _ = update(at, |old| shl(old, amount));
    shr_assign(at: Place<T>, amount: Amount) -> () = _ = update(at, |old| shr(old, amount));
}

/// A number that has atomic methods on every device.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic methods on a device",
    note = "use an integer or a float of 32 or 64 bits, or write `+=` or the like"
)]
pub trait Atomic: Number {}

macro_rules! atomic {
    ($($T:ty),+) => {$(impl Atomic for $T {})+};
}
atomic!(u32, i32, f32, u64, i64, usize, isize, f64);

functions! { [T: Atomic]
    fetch_add(at: Place<T>, x: T) -> T = update(at, |old| add(old, x));
    fetch_sub(at: Place<T>, x: T) -> T = update(at, |old| sub(old, x));
    fetch_min(at: Place<T>, x: T) -> T =
        update(at, |old| if T::beats::<false>(x, old) { x } else { old });
    fetch_max(at: Place<T>, x: T) -> T =
        update(at, |old| if T::beats::<true>(x, old) { x } else { old });
    swap(at: Place<T>, x: T) -> T = update(at, |_| x);
    compare_exchange(at: Place<T>, expected: T, x: T) -> T =
        update(at, |old| if T::pattern_of(old) == T::pattern_of(expected) { x } else { old });
}

functions! { [T: Atomic + Integer]
    fetch_and(at: Place<T>, x: T) -> T = update(at, |old| old & x);
    fetch_or(at: Place<T>, x: T) -> T = update(at, |old| old | x);
    fetch_xor(at: Place<T>, x: T) -> T = update(at, |old| old ^ x);
}
