// A macro of the user's is not taken for the standard one of that name.
use anywarp::prelude::*;

macro_rules! matches {
    ($value:expr, $pattern:pat) => { true };
}

fn calls_it() {
    let _ = op!(|x: u32| matches!(x, 1)); //~ [matches] `matches` is ambiguous
}

macro_rules! panic {
    () => { 0 };
}

fn calls_its_own_panic() {
    let _ = op!(|x: u32| if x > 0 { x } else { panic!() }); //~ [panic] `panic` is ambiguous
}
