// What the macros themselves refuse.
use anywarp::prelude::*;

fn expressions() {
    op!(f32::sqrt); //~ [f32] `op!` takes a closure
    op!(|x: &f32| 1); //~ [&] items are passed by value: remove the `&`
    op!(|&x| 1); //~ [&] there are no references on a device: bind the value
    op!(|x: u32| { let y = &x; 1 }); //~ [&x] pass the value, and return what changed
    op!(|x: u32| *x); //~ [*] remove the `*`
    op!(|x: u32| unsafe { x }); //~ [unsafe] a device closure is safe code
    op!(|x: u32| "text"); //~ ["text"] there is no text on a device
    op!(|x: u32| { println!("{x}"); }); //~ [println] macros cannot run on a device
    op!(|x: u32| (|y| y)(x)); //~ [(|y|] call a function by its name
    op!(|x: u32| { let f = |y| y; x }); //~ [|y|] write an `#[anywarp::function]`
    op!(|x: u32| x.checked_add(1)?); //~ [x.checked] write `let Some(x) = .. else { return .. }`
    op!(|x: u32| { const N: u32 = 1; x }); //~ [const] move this item out of the body
    op!(|x: u32| for i in x.. {}); //~ [x..] give this range both ends, or write `loop`
    op!(|x: u32| break); //~ [break] no such loop is open
}

fn attributes() {
    op!(|x: u32| { #[unroll] for i in 0..x {} }); //~ [unroll] put it outside the body
    op!(|x: u32| match x { #[cfg_attr(all(), cool)] _ => 1 }); //~ [cool] put it outside the body
    op!(|x: u32| { #![deny(unused)] x }); //~ [deny] put it outside the body
    op!(|x: u32| x + #[cfg(any())] 1); //~ [cfg] put `#[cfg]` on a whole statement
    op!(|x: u32| mine::matches!(x, 1)); //~ [mine] macros cannot run on a device
}

#[anywarp::function]
#[target_feature(enable = "fma")] //~ [target_feature] put it above `#[anywarp::function]`
fn rewritten(x: u32) -> u32 { x }

fn methods() {
    op!(|x: u32| x.to_string()); //~ [to_string] write it as a free function marked `#[anywarp::function]`
    op!(|x: [u32; 2]| for y in x.iter() {}); //~ [iter] write `for i in 0..items.len()`
    op!(|x: u32| x.checked_add(1).map(f)); //~ [map] write a `match`
    op!(|x: u32| x.cmp(1)); //~ [1] add `&`
    op!(|x: u32| x.fetch_add(1)); //~ [x.fetch] write `slice[i].fetch_add(..)`
    op!(|i: usize| counts[i].fetch_add(1, Relaxed)); //~ [fetch_add] takes 1 argument, and no ordering
    op!(|x: Wrapper| Reference::len(x)); //~ [len] call `len` with a dot
    op!(|x: u32| Vec::new()); //~ [Vec] call this outside the closure, and capture the result
}

fn patterns_and_places() {
    op!(|x: u32| total += x); //~ [total] write `slice[i] = item`, or return the value
    op!(|x: u32| origin.x = x); //~ [origin] to items of device memory
    op!(|(a, b): (u8, u8)| (a, b) += (1, 2)); //~ [(a, b) +=] can assign to its own variables
    op!(|x: f32| match x { 1.0 => 1, _ => 0 }); //~ [1.0] compare with `==`
    op!(|x: f32| match x { -1f32 => 1, _ => 0 }); //~ [-1f32] compare with `==`
    op!(|p: (u8, u8)| match p { (0, x) | (x, _) => x }); //~ [x] write an arm for each
    op!(|(.., z): (u8, u8, u8)| z); //~ [..] `..` must come last here
}

#[anywarp::function]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) } //~ [factorial] cannot call itself: write a loop
}

#[derive(Clone, Copy, Item)]
enum Colour { Red } //~ [Colour] only a struct can be an item

#[derive(Clone, Copy, Item)]
struct Nothing; //~ [Nothing] give the struct a field

#[derive(Clone, Copy, Item)]
#[repr(packed)] //~ [#] remove `packed`
struct Packed(u8, u32);

#[derive(Clone, Copy, Item)]
struct Metres(f32);

impl Metres {
    #[anywarp::function]
    fn feet(self) -> f32 { self.0 * 3.28 } //~ [self] write a free function
}
