// A function has a device version only if it is marked.
use anywarp::prelude::*;

fn plain(x: u32) -> u32 { x }

fn calls_it() {
    let _ = op!(|x: u32| plain(x)); //~ [plain] `plain`
}

#[anywarp::function]
fn marked(x: u32) -> u32 { x }

fn hides_it() {
    let marked = |x: u32| x + 1;
    let _ = op!(|x: u32| marked(x)); //~ [marked] non-constant value
}
