//! `Default`, `From`, `Clone`, and the standard library's free functions.

use std::{convert, sync::atomic};

use anywarp_macros::{builtins, device_only};

use super::{Ord, Scalar};
use crate::{
    Item, Number, Returned, Value,
    item::DerivedDefault,
    op::capture::Operator,
    raw::{Host, RawOp},
};

/// `default` in device code.
#[diagnostic::on_unimplemented(
    message = "a device cannot run the `default` of `{Self}`",
    note = "put `#[anywarp::function]` above its `#[derive(Default)]` or its `impl`; bound a type parameter by `anywarp::Number`"
)]
#[device_only]
pub trait Default: Sized {
    fn default() -> Self;
}

/// `from` and `into` in device code.
#[diagnostic::on_unimplemented(
    message = "a device cannot make `{Self}` from `{T}`",
    note = "cast a number with `as`, or mark the `impl From` with `#[anywarp::function]`"
)]
#[device_only]
pub trait From<T>: Sized {
    fn from(value: T) -> Self;
}

impl<T: Returned> Copying for T {}

builtins! {
    #[diagnostic::do_not_recommend]
    impl<T: DerivedDefault> Default for T {
        #[constant(<T as std::default::Default>::default())] fn default() -> T { std::default::Default::default() }
    }

    #[diagnostic::do_not_recommend]
    impl<To: Number, T: Scalar + convert::Into<To>> From<T> for To {
        #[cpp("cast")] #[typed(To::cpp_type)] fn from(value: T) -> To { value.into() }
    }

    pub trait Copying: Returned {
        #[cpp("identity")] #[cost(0)] fn clone(&self) -> Self { *self }
    }

    pub fn fence() { atomic::fence(atomic::Ordering::SeqCst) }

    /// Calls a captured operator.
    #[unpeeled]
    pub fn apply<F: RawOp<Args>, Args>(operator: (&Operator<F, Args>, Host), args: Args) -> F::Output {
        operator.0.call(operator.1, args)
    }
}

#[device_only]
pub fn min<T: Ord>(a: T, b: T) -> T {
    if T::cmp(&b, &a).is_lt() { b } else { a }
}

#[device_only]
pub fn max<T: Ord>(a: T, b: T) -> T {
    if T::cmp(&b, &a).is_lt() { a } else { b }
}

#[device_only]
pub fn swap<T: Copy>(a: &mut T, b: &mut T) {
    (*a, *b) = (*b, *a);
}

#[device_only]
pub fn replace<T: Copy>(place: &mut T, new: T) -> T {
    let old = *place;
    *place = new;
    old
}

#[device_only]
pub fn from_fn<T: Value + Copy, const N: usize, F: FnMut(usize) -> T>(mut item: F) -> [T; N] {
    let mut items = [item(0); N];
    for i in 1..N {
        items[i] = item(i);
    }
    items
}

/// What `println!` does on the host.
pub fn print<T: Item>(values: T, (_, format): (&str, fn(T) -> String)) {
    print!("{}", format(values));
}
