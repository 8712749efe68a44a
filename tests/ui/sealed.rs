// The library's traits are not for users' types, but by a derive.
use anywarp::{Comparable, Comparison, Outcome, Weight, iter, prelude::*};

#[derive(Clone, Copy, PartialEq, PartialOrd, Item)]
struct Mine(u32);

#[derive(Clone, Copy)]
struct NoItem;

impl Comparable for Mine {} //~ requires an `unsafe impl`

impl Weight for Mine {} //~ not a number

#[rustfmt::skip]
impl Comparison for Mine { fn is_less(self) -> bool { true } } //~ Sealed

impl iter::Kind for Mine {} //~ Sealed


impl Outcome for NoItem {} //~ Sealed
