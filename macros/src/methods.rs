//! The methods that a closure can call. Each is a function of the same name in `src/op/rust/` and
//! in `kernels/rust/`.

/// What sets a method's call apart from a plain one.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// C++ needs the type of the result.
    Typed,
    /// Its argument is written `&other`.
    Comparing,
    /// Its receiver is a slice or an array, which is not copied.
    Borrowing,
    /// Faults if its argument is an integer zero, or on overflow.
    Dividing,
    /// Faults if its bounds are out of order.
    Clamping,
    /// Can fault, whatever its arguments.
    Faulting,
    /// Its receiver is an item of captured memory, or a part of one.
    Atomic,
}

/// Each kind and number of arguments, with the names that have them.
const METHODS: &[(Kind, usize, &str)] = &[
    (
        Kind::Plain,
        0,
        "abs signum unsigned_abs wrapping_abs wrapping_neg is_positive is_negative \
         count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones \
         swap_bytes reverse_bits is_power_of_two next_power_of_two \
         sqrt cbrt recip exp exp2 exp_m1 ln log2 log10 ln_1p \
         sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh to_degrees to_radians \
         floor ceil round round_ties_even trunc fract to_bits to_f32 to_f64 \
         is_nan is_infinite is_finite is_normal is_sign_positive is_sign_negative \
         is_some is_none copied reverse is_eq is_ne is_lt is_le is_gt is_ge",
    ),
    (
        Kind::Plain,
        1,
        "min max pow abs_diff is_multiple_of rotate_left rotate_right \
         wrapping_add wrapping_sub wrapping_mul wrapping_pow wrapping_shl wrapping_shr \
         saturating_add saturating_sub saturating_mul \
         checked_add checked_sub checked_mul checked_div checked_rem \
         powi powf log atan2 hypot copysign unwrap_or then then_some",
    ),
    (Kind::Plain, 2, "mul_add"),
    (Kind::Typed, 0, "into as_ sin_cos"),
    (Kind::Typed, 1, "overflowing_add overflowing_sub overflowing_mul"),
    (Kind::Comparing, 1, "cmp partial_cmp total_cmp"),
    (Kind::Borrowing, 0, "len is_empty"),
    (Kind::Borrowing, 1, "get"),
    (Kind::Dividing, 1, "div_euclid rem_euclid div_ceil wrapping_div wrapping_rem"),
    (Kind::Clamping, 2, "clamp"),
    (Kind::Faulting, 0, "unwrap ilog2 isqrt"),
    (Kind::Atomic, 1, "fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor swap"),
    (Kind::Atomic, 2, "compare_exchange"),
];

/// The types whose methods can be called by a path, as in `f32::max(a, b)`.
pub const INTEGERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";
pub const FLOATS: &str = "f16 bf16 f32 f64";

pub fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

/// The kind of the method called `name`, and its number of arguments.
pub fn find(name: &str) -> Option<(Kind, usize)> {
    METHODS.iter().find(|(.., names)| lists(names, name)).map(|&(kind, count, _)| (kind, count))
}

/// What to write in place of a method that is not listed.
pub fn advice(name: &str) -> &'static str {
    match name {
        "iter" | "into_iter" | "iter_mut" => "write `for i in 0..items.len()`",
        "map" | "map_or" | "and_then" | "unwrap_or_else" | "then_with" => "write a `match`",
        "expect" => "write `.unwrap()`",
        "clone" | "cloned" => "remove it, since every value is `Copy`",
        "load" | "store" => "write `slice[i]` or `slice[i] = value`",
        "wait" => "use the `Pending` as if it were its value",
        _ => "write it as a free function marked `#[anywarp::function]`",
    }
}
