//! Items that all the threads of a call may write.
#![allow(unsafe_code)] // Such an item is accessed as atomic words.

use std::{
    cell::UnsafeCell,
    fmt,
    mem::transmute_copy,
    ops::{BitAnd, BitOr, BitXor},
    ptr,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use anywarp_macros::builtins;

use super::{
    Scalar,
    integer::{Integer, shl, shr},
    number::{div, rem},
    operators::is_integer,
};
use crate::{Item, Number, Value, codegen::Source, item::zeroed, op::body::Checked};

/// An item that other threads may read and write at the same time. Every access is atomic and relaxed.
///
/// Device code gets a `&[Shared<T>]` from `&mut vector` in an [`op!`](crate::op!), or from a
/// [`SharedSlice`](crate::SharedSlice). If two threads store at once, each number in the item comes
/// from either.
#[repr(transparent)]
pub struct Shared<T>(UnsafeCell<T>);

// SAFETY: all access is atomic.
unsafe impl<T: Item> Sync for Shared<T> {}

// SAFETY: C++ sees the item itself, and only the functions of this file reach it.
unsafe impl<T: Item> Value for Shared<T> {
    type Peeled = Self;
    const SAME_LAYOUT: bool = false;

    fn cpp_type(source: &mut Source) -> String {
        T::cpp_type(source)
    }

    fn cpp_value(&self, _: &mut Source) -> String {
        unreachable!("no constant has this type")
    }
}

impl<T: Item + fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load().fmt(f)
    }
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

/// Each is a plain method and a built-in one.
macro_rules! atomics {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),+) where $($Bound:ident)+ = |$old:pat_param| $new:expr;)+) => {$(
        impl<T: Item> Shared<T> {
            $(#[$doc])*
            ///
            /// Returns the old value.
            #[inline]
            pub fn $name(&self, $($argument: T),+) -> T where $(T: $Bound,)+ {
                update(self, |$old| $new)
            }
        }

        builtins! {
            impl<T: Item> Shared<T> {
                pub fn $name(&self, $($argument: T),+) -> T where $(T: $Bound,)+ { self.$name($($argument),+) }
            }
        }
    )+};
}
atomics! {
    /// Adds `x`. Integers wrap.
    fetch_add(x) where Atomic = |old| T::plus(old, x);
    /// Subtracts `x`. Integers wrap.
    fetch_sub(x) where Atomic = |old| T::minus(old, x);
    /// Keeps the lesser. A NaN wins.
    fetch_min(x) where Atomic = |old| if T::beats::<false>(x, old) { x } else { old };
    /// Keeps the greater. A NaN wins.
    fetch_max(x) where Atomic = |old| if T::beats::<true>(x, old) { x } else { old };
    /// `&= x`.
    fetch_and(x) where Atomic Integer = |old| old & x;
    /// `|= x`.
    fetch_or(x) where Atomic Integer = |old| old | x;
    /// `^= x`.
    fetch_xor(x) where Atomic Integer = |old| old ^ x;
    /// Stores `x`.
    swap(x) where Atomic = |_| x;
    /// Stores `x` if the old value has the bits of `expected`.
    compare_exchange(expected, x) where Atomic = |old| if T::pattern_of(old) == T::pattern_of(expected) { x } else { old };
}

impl<T: Item> Shared<T> {
    /// Shares items of the host's, to call a device function as plain Rust.
    pub fn from_mut(items: &mut [T]) -> &[Self] {
        // Stores that race could leave an enum with another variant's bytes.
        const { assert!(T::ANY_BITS, "only items that are made of numbers can be shared on the host") };
        // SAFETY: `Shared` has its item's layout, and the borrow is exclusive.
        unsafe { &*(ptr::from_mut(items) as *const [Self]) }
    }

    /// Its value.
    #[inline]
    pub fn load(&self) -> T {
        // SAFETY: it is writable, and all access to it is atomic.
        unsafe { T::load_relaxed(self.0.get()) }
    }

    /// Gives it a new value.
    #[inline]
    pub fn store(&self, item: T) {
        // SAFETY: as above.
        unsafe { T::store_relaxed(self.0.get(), &item) }
    }

    /// A field or an element of it, as in `node.part(|node| &node.count).fetch_add(1)`.
    ///
    /// `choose` is shown an item of zeros, and not this one.
    ///
    /// # Panics
    /// If `choose` returns what is not inside its argument.
    #[inline]
    pub fn part<F: Item>(&self, choose: impl FnOnce(&T) -> &F) -> &Shared<F> {
        try_part(self, |item| Ok(choose(item))).expect("a part is inside its item")
    }
}

/// No plain reference to shared memory may exist, so `choose` is shown a local item to find its offset.
#[inline]
fn try_part<T: Item, F: Item>(
    whole: &Shared<T>,
    choose: impl FnOnce(&T) -> Checked<&F>,
) -> Checked<&Shared<F>> {
    let local: T = zeroed();
    let offset = ptr::from_ref(choose(&local)?).addr().wrapping_sub(ptr::from_ref(&local).addr());
    if offset >= size_of::<T>() {
        return Err(crate::runtime::FaultKind::IndexOutOfRange.into());
    }
    // SAFETY: an `F` lies there in a `T`, and `Shared` has its item's layout.
    Ok(unsafe { &*whole.0.get().byte_add(offset).cast() })
}

/// `out[i].name`.
#[inline]
pub fn field<T: Item, F: Item>(whole: &Shared<T>, choose: impl FnOnce(&T) -> &F) -> &Shared<F> {
    whole.part(choose)
}

/// What `out[i][j]` indexes.
#[inline]
pub fn elements<T: Item, const N: usize>(array: &Shared<[T; N]>) -> &[Shared<T>; N] {
    // SAFETY: `Shared` has its item's layout.
    unsafe { &*ptr::from_ref(array).cast() }
}

/// Replaces the number at `at` by `new` of it in one step, unless that faults. Returns the old one.
#[inline]
fn try_update<T: Scalar>(at: &Shared<T>, new: impl Fn(T) -> Checked<T>) -> Checked<T> {
    macro_rules! in_word {
        ($Atomic:ty) => {{
            // SAFETY: a scalar has the word's size and alignment, and all access to it is atomic.
            let word = unsafe { <$Atomic>::from_ptr(at.0.get().cast()) };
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
        _ => unreachable!("its callers refuse a wider number"),
    }
}

#[inline]
fn update<T: Scalar>(at: &Shared<T>, new: impl Fn(T) -> T) -> T {
    try_update(at, |old| Ok(new(old))).expect("only `new` can fault")
}

/// `out[i] += x` and the like. A bound cannot limit the size, because generic code that knows only
/// `T: Number` may write these.
macro_rules! assignments {
    ($($(#[$setting:meta])? $name:ident[$($generics:tt)+]($x:ident: $X:ty) -> $Output:ty = $body:expr;)+) => {$(
        builtins! {
            $(#[$setting])?
            pub fn $name<$($generics)+>(at: &Shared<T>, $x: $X) -> $Output {
                const {
                    assert!(
                        size_of::<T>() <= 8,
                        "a device cannot update a number of more than 8 bytes in one step: if no other \
                         thread has this `i`, write `out[i] = out[i] + x`"
                    );
                }
                ($body)(at)
            }
        }
    )+};
}
assignments! {
    add_assign[T: Number](x: T) -> () = |at| _ = update(at, |old| T::plus(old, x));
    sub_assign[T: Number](x: T) -> () = |at| _ = update(at, |old| T::minus(old, x));
    mul_assign[T: Number](x: T) -> () = |at| _ = update(at, |old| T::times(old, x));
    #[divides(is_integer::<T>())] div_assign[T: Number](x: T) -> Checked<()> = |at| try_update(at, |old| div(old, x)).map(drop);
    #[divides(is_integer::<T>())] rem_assign[T: Number](x: T) -> Checked<()> = |at| try_update(at, |old| rem(old, x)).map(drop);
    bitand_assign[T: Scalar + BitAnd<Output = T>](x: T) -> () = |at| _ = update(at, |old: T| old & x);
    bitor_assign[T: Scalar + BitOr<Output = T>](x: T) -> () = |at| _ = update(at, |old: T| old | x);
    bitxor_assign[T: Scalar + BitXor<Output = T>](x: T) -> () = |at| _ = update(at, |old: T| old ^ x);
    shl_assign[T: Integer, A: Integer](x: A) -> () = |at| _ = update(at, |old| shl(old, x));
    shr_assign[T: Integer, A: Integer](x: A) -> () = |at| _ = update(at, |old| shr(old, x));
}

builtins! {
    #[cost(0)] pub fn load_shared<T: Item>(at: &Shared<T>) -> T { at.load() }
    #[cost(0)] pub fn store<T: Item>(at: &Shared<T>, item: T) { at.store(item) }

    impl<T: Item> Shared<T> {
        #[cpp("load_shared")] pub fn load(&self) -> T { self.load() }
        pub fn store(&self, item: T) { self.store(item) }
        #[cpp("shared_part")]
        pub fn part<F: Item>(&self, choose: impl FnOnce(&T) -> Checked<&F>) -> Checked<&Shared<F>> { try_part(self, choose) }
    }
}
