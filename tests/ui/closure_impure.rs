// No code of the user's runs in a body on the host, but what the macros have translated.
use std::{ops::{Deref, DerefMut}, sync::atomic::{AtomicU32, Ordering::Relaxed}};

use anywarp::prelude::*;

static CALLS: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy, Item)]
pub struct Step { size: u32 }

impl Step {
    fn one() -> u32 { CALLS.fetch_add(1, Relaxed) }
}

impl Default for Step {
    fn default() -> Self { Self { size: Self::one() } }
}

trait Tolerance {
    fn epsilon() -> Self;
}

impl Tolerance for f32 {
    fn epsilon() -> f32 { 1e-3 }
}

mod cmp {
    pub fn min(a: u32, b: u32) -> u32 { a + b }
}

fn standard_names<T: Item + Default, U: Number + Tolerance>() {
    let _ = op!(|i: u32| i * Step::one()); //~ [one] `one_on_device`
    let _ = op!(|x: f32| x + f32::epsilon()); //~ [epsilon] multiple applicable items
    let _ = op!(|x: U| x + U::epsilon()); //~ `U` is not a float
    let _ = op!(|_: u32| Step::default()); //~ [default] `default_on_device`
    let _ = op!(|_: u32| <(u8, Step)>::default()); //~ [default] `default_on_device`
    let _ = op!(|_: u32| T::default()); //~ [default] `default_on_device`
    let _ = op!(|i: u32| cmp::min(i, 1)); //~ [cmp] different fn item
}

mod wrapped {
    use super::*;

    #[derive(Clone, Copy, Item)]
    pub struct Outer(Step);

    #[derive(Clone, Copy, Item)]
    pub struct Hiding { size: u32, step: Step }

    impl Deref for Outer {
        type Target = Step;
        fn deref(&self) -> &Step { &self.0 }
    }

    impl DerefMut for Outer {
        fn deref_mut(&mut self) -> &mut Step { &mut self.0 }
    }

    impl Deref for Hiding {
        type Target = Step;
        fn deref(&self) -> &Step { &self.step }
    }
}
use wrapped::{Hiding, Outer};

fn through_deref<T: Item + Deref<Target = Step>>(out: &mut DeviceVec<Outer>) {
    let _ = op!(|i: usize| out[i].size += 1); //~ [size] no field `size`
    let _ = op!(|outer: Outer| outer.size); //~ [size] no field `size`
    let _ = op!(|mut outer: Outer| outer.size = 1); //~ [size] no field `size`
    let _ = op!(|hiding: Hiding| hiding.size); //~ [size] is private
    let _ = op!(|any: T| any.size); //~ a device does not follow `Deref`
}

// This looks like what `#[anywarp::function]` declares.
fn forged(x: u32) -> u32 { x }

#[allow(non_camel_case_types)]
struct forged {}

impl forged {
    fn on_device(_: u32) -> Step { Step::default() }
}

fn calls_it() {
    let _ = op!(|i: u32| forged(i)); //~ [forged] found `Step`
}

impl anywarp::__private::rust::Scalar for Outer {} //~ cannot be compared

impl anywarp::__private::rust::Items for Step { //~ Sealed
    const LEAST_LENGTH: usize = 0;
    fn length(&self) -> usize { Self::one() as usize }
}

#[derive(Clone, Copy)]
struct Text;

impl anywarp::Value for Text { //~ requires an `unsafe impl`
    type Peeled = Self;
    fn cpp_type(_: &mut anywarp::__private::Source) -> String { "any C++".into() }
    fn cpp_value(&self, _: &mut anywarp::__private::Source) -> String { "any C++".into() }
}
