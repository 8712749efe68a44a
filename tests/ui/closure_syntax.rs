// What the macros themselves refuse. `closure_advice.rs` follows each piece of advice.
use anywarp::prelude::*;

fn expressions() {
    op!(1 + 2); //~ [1] `op!` takes a closure, or the name of a function
    op!(|x: &f32| 1); //~ [&] items are passed by value: remove the `&`
    op!(|x: u32| unsafe { x }); //~ [unsafe] a device closure is safe code
    op!(|x: u32| &raw const x); //~ [&raw] take a reference
    op!(|x: u32| "text"); //~ ["text"] there is no text on a device
    op!(|x: u32| vec![x]); //~ [vec] only the standard macros that match, assert, panic and print
    op!(|x: u32| assert!(x > 1, MESSAGE)); //~ [MESSAGE] write the message as a string literal
    op!(|x: u32| { const N: u32 = 1; x }); //~ [const] move this item out of the body
    op!(|x: u32| (..x).contains(&1)); //~ [..x] give this range a start
    op!(|x: u32| break); //~ [break] no such loop is open
    op!(|i: usize| counts[i].fetch_add(1, Relaxed)); //~ [Relaxed] remove the ordering
}

fn attributes() {
    op!(|x: u32| { #[unroll] for i in 0..x {} }); //~ [unroll] put it outside the body
    op!(|x: u32| match x { #[cfg_attr(all(), cool)] _ => 1 }); //~ [cool] put it outside the body
    op!(|x: u32| { #![deny(unused)] x }); //~ [deny] put it outside the body
    op!(|x: u32| x + #[cfg(any())] 1); //~ [cfg] put `#[cfg]` on a whole statement
    op!(|x: u32| mine::matches!(x, 1)); //~ [mine] only the standard macros
}

#[anywarp::function]
#[target_feature(enable = "fma")] //~ [target_feature] put it above `#[anywarp::function]`
fn rewritten(x: u32) -> u32 { x }

fn patterns_and_places() {
    op!(|x: u32| total += x); //~ [total] write `slice[i] = item`, or return the value
    op!(|x: u32| origin.x = x); //~ [origin] to items of device memory
    op!(|(a, b): (u8, u8)| (a, b) += (1, 2)); //~ [(a, b) +=] can assign to its own variables
    op!(|x: u8| match x { 'a' => 1, _ => 0 }); //~ ['a'] use bytes
    op!(|p: (u8, u8)| match p { (0, x) | (x, _) if x > 1 => x }); //~ [x] write an arm for each case
    op!(|(.., z): (u8, u8, u8)| z); //~ [..] `..` must come last here
}

#[anywarp::function]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) } //~ [factorial] cannot call itself: write a loop
}

#[anywarp::function]
fn evens(n: u32) -> impl Iterator<Item = u32> { (0..n).step_by(2) } //~ [impl] take a closure to call

#[derive(Clone, Copy, Item)]
enum Colour { Red } //~ [Colour] add `#[repr(u8)]`

#[derive(Clone, Copy, Item)]
#[repr(C, u8)] //~ [C] write `#[repr(u8)]`
enum Tagged { One(u8), Two }

#[derive(Clone, Copy, Item)]
struct Nothing; //~ [Nothing] give the struct a field

#[derive(Clone, Copy, Item)]
#[repr(packed)] //~ [#] remove `packed`
struct Packed(u8, u32);

#[derive(Clone, Copy, PartialEq, Item)]
#[anywarp::function]
struct Metres(f32); //~ [Metres] put this above a `#[derive]`
