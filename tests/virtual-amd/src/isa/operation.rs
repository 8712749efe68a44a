//! Arithmetic written as ordinary typed closures, such as `op(|a: f32, b: f32| a + b)`.
//!
//! A closure's types tell the decoder how to read constants and apply modifiers. A `bool` argument
//! is a lane mask (or SCC) coming in, and a `bool` result is one going out.

use half::f16;

use crate::wave::MAX_LANES;

/// One value for each lane. Narrow values are in the low bits.
pub type Lanes = [u64; MAX_LANES];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unsigned(u32),
    Signed(u32),
    Float(u32),
    Flag,
    LaneNumber,
}

impl Kind {
    pub fn bits(self) -> u32 {
        match self {
            Kind::Unsigned(bits) | Kind::Signed(bits) | Kind::Float(bits) => bits,
            Kind::Flag | Kind::LaneNumber => 32,
        }
    }
}

pub trait Value: Copy + 'static {
    const KIND: Kind;
    fn from_raw(raw: u64) -> Self;
    fn raw(self) -> u64;
}

/// An argument that has no operand: the number of the lane.
#[derive(Clone, Copy)]
pub struct Lane(pub u32);

macro_rules! values {
    ($($type:ty: $kind:expr, $from:expr, $to:expr;)*) => {$(
        impl Value for $type {
            const KIND: Kind = $kind;
            #[inline(always)]
            fn from_raw(raw: u64) -> Self {
                $from(raw)
            }
            #[inline(always)]
            fn raw(self) -> u64 {
                u64::from($to(self))
            }
        }
    )*};
}

values! {
    u16: Kind::Unsigned(16), |raw| raw as u16, u16::from;
    u32: Kind::Unsigned(32), |raw| raw as u32, u32::from;
    u64: Kind::Unsigned(64), u64::from, u64::from;
    i16: Kind::Signed(16), |raw| raw as i16, i16::cast_unsigned;
    i32: Kind::Signed(32), |raw| raw as i32, i32::cast_unsigned;
    i64: Kind::Signed(64), u64::cast_signed, i64::cast_unsigned;
    f16: Kind::Float(16), |raw| f16::from_bits(raw as u16), f16::to_bits;
    f32: Kind::Float(32), |raw| f32::from_bits(raw as u32), f32::to_bits;
    f64: Kind::Float(64), f64::from_bits, f64::to_bits;
    bool: Kind::Flag, |raw| raw & 1 == 1, bool::from;
    Lane: Kind::LaneNumber, |raw| Lane(raw as u32), |lane: Lane| lane.0;
}

/// What an operation gives: a value, a flag, or both.
pub trait Outcome {
    const VALUE: Option<Kind>;
    const FLAG: bool;
    fn split(self) -> (u64, u64);
}

impl<T: Value> Outcome for T {
    const VALUE: Option<Kind> = if Self::FLAG { None } else { Some(T::KIND) };
    const FLAG: bool = matches!(T::KIND, Kind::Flag);
    #[inline(always)]
    fn split(self) -> (u64, u64) {
        (self.raw(), self.raw())
    }
}

impl<T: Value> Outcome for (T, bool) {
    const VALUE: Option<Kind> = Some(T::KIND);
    const FLAG: bool = true;
    #[inline(always)]
    fn split(self) -> (u64, u64) {
        (self.0.raw(), self.1.raw())
    }
}

/// Room for one instruction's arguments and results, kept so that nothing is cleared or allocated.
#[repr(align(64))]
pub struct Buffers {
    pub sources: [Lanes; 4],
    pub values: Lanes,
    pub flags: Lanes,
    /// A first result, while a paired instruction computes its second.
    pub held: Lanes,
}

impl Buffers {
    pub fn new() -> Box<Self> {
        let zero = [0; _];
        Box::new(Buffers { sources: [zero; _], values: zero, flags: zero, held: zero })
    }
}

type Apply = Box<dyn Fn(&mut Buffers, usize) + Send + Sync>;

pub struct Operation {
    pub sources: &'static [Kind],
    pub value: Option<Kind>,
    pub flag: bool,
    /// Computes this many lanes, active or not: a loop without tests can be vectorised.
    pub apply: Apply,
}

pub trait Closure<Arguments> {
    fn operation(self) -> Operation;
}

macro_rules! closure {
    ($($argument:ident $index:tt),*) => {
        impl<F, R: Outcome, $($argument: Value),*> Closure<($($argument,)*)> for F
        where
            F: Fn($($argument),*) -> R + Send + Sync + 'static,
        {
            fn operation(self) -> Operation {
                let apply = Box::new(move |buffers: &mut Buffers, lanes: usize| {
                    for lane in 0..lanes.min(MAX_LANES) {
                        let outcome = self($($argument::from_raw(buffers.sources[$index][lane])),*);
                        let (value, flag) = outcome.split();
                        if R::VALUE.is_some() {
                            buffers.values[lane] = value;
                        }
                        if R::FLAG {
                            buffers.flags[lane] = flag;
                        }
                    }
                });
                Operation { sources: &[$($argument::KIND),*], value: R::VALUE, flag: R::FLAG, apply }
            }
        }
    };
}

closure!(A 0);
closure!(A 0, B 1);
closure!(A 0, B 1, C 2);
closure!(A 0, B 1, C 2, D 3);

pub fn op<Arguments>(closure: impl Closure<Arguments>) -> Operation {
    closure.operation()
}

/// A comparison, named by its relation. Bits 0 to 3 of the mask accept less, equal, greater and
/// unordered, and for floats an `n` in front inverts them.
pub fn compare<T: Value + PartialOrd>(relation: &str) -> Option<Operation> {
    let mask = |relation: &str| {
        let names = ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u"];
        names.iter().position(|&name| name == relation)
    };
    let accepted = match relation {
        "ne" => mask("lg")?,
        "t" | "tru" => !0,
        _ => mask(relation).or_else(|| Some(!mask(relation.strip_prefix('n')?)?))?,
    };
    let [less, equal, greater, unordered] = [0, 1, 2, 3].map(|bit| accepted >> bit & 1 == 1);
    Some(op(move |a: T, b: T| {
        let ordered = (a < b) | (a >= b);
        less & (a < b) | equal & (a == b) | greater & (a > b) | unordered & !ordered
    }))
}
