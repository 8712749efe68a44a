//! The expressions that cases are made of.
//!
//! A form is its result's type and its text. `T` is the type under test and `U` the unsigned
//! integer of its size. `$T`, `$u32` and `$bool` stand for operands, `$const` for the name of a
//! constant of type `T`, and `$cfg` for an attribute that may turn its code off. No form panics, and
//! none lets through what Rust leaves open: the bits of a NaN, and the sign of `max(0.0, -0.0)`.

pub type Form = (&'static str, &'static str);

pub const EVERY_NUMBER: &[Form] = &[
    ("T", "$T + $T"),
    ("T", "$T - $T"),
    ("T", "$T * $T"),
    ("T", "$T * $T + $T"),
    ("T", "{ let (x, y) = ($T, $T); if x <= y { $T.clamp(x, y) } else { y } }"),
    ("T", "{ let mut x = $T; let y = x - { x *= $T; x }; let x = (y, x); x.0 + x.1 }"),
    ("T", "{ let mut v = [$T, $T, $T]; v[$u32 as usize % 3] += $T; v[0] - v[2] }"),
    ("T", "{ let (mut x, mut y) = ($T, $T); for _ in 0..$u32 % 5 { (x, y) = (y, x + y); } x }"),
    ("T", "match ($bool, $u32 % 4) { (true, 0 | 1) => $T, (_, 2..) if $bool => $T, _ => $T }"),
    (
        "T",
        "{ let mut x = $T; $cfg let mut x = x - $T; $cfg { x *= $T; } $cfg if $bool { x += x; } x }",
    ),
    ("T", "match $u32 % 3 { $cfg 0 => $T, $cfg 0 | 1 => $T, _ => [$cfg $T, $cfg $T, $T][0] }"),
    ("T", "{ let x = ($cfg $T, $T, $T); 'x: { $cfg break 'x x.1; x.0 - $const } }"),
    ("bool", "matches!(($T, $u32), (x, 1..40) if x < $T)"),
    ("bool", "$T == $T || $T > $T"),
    ("bool", "$T != $T && $T <= $T"),
    ("bool", "($T < $T) ^ !($T >= $T)"),
    ("bool", "($T, $u32) < ($T, $u32)"),
    ("u32", "match $T.partial_cmp(&$T) { Some(order) => order as u32, None => 7 }"),
];

/// These use the types and the functions of `abstractions.rs`, beside the test.
pub const ABSTRACTIONS: &[Form] = &[
    (
        "T",
        "{ let mut x = Pair::new($T, $T) + Pair { first: $T, second: $T } * $T; x -= x.swapped(); x.first }",
    ),
    (
        "T",
        "{ let mut x = Pair::new($T, $T); *x.half($bool) *= $T; let Pair { first, second } = &x; first - second }",
    ),
    ("T", "{ let mut x = Step::pick($u32, $T, $T); x.double(); x.apply($T) }"),
    ("bool", "Step::pick($u32, $T, $T) < Step::pick($u32 / 2, $T, $T)"),
    (
        "T",
        "match &mut Step::pick($u32, $T, $T) { Step::Add(x) | Step::Line { slope: x, .. } => { *x += $T; *x } _ => $T }",
    ),
    ("T", "{ let mut x = [$T, $T, $T, $T]; running(&mut x[$u32 as usize % 4..]); x[1] - x[3] }"),
    (
        "T",
        "{ let (x, mut y) = ($T, $T); let mut f = |z: T| { y -= x; y * z }; f(x) + twice(&mut f, x) }",
    ),
    (
        "T",
        "{ let x = [$T, $T, $T]; x.iter().zip(x.iter().rev()).skip($u32 as usize % 4).map(|(x, y)| x * y).fold(x[0], |x, y| x - y) }",
    ),
    (
        "T",
        "{ let y = $T; (0..$u32 % 6).filter(|i| i % 3 != 1).map(|_| y).chain([y * y]).reduce(|x, y| x + y).unwrap() }",
    ),
    (
        "T",
        "{ let y = $T; gap($bool.then_some($T), &[$T, $T][..$u32 as usize % 3]).map_or(y, |x| x * y) }",
    ),
    ("u32", "{ let y = $T; [$T, $T, $T].iter().position(|x| *x >= y).map_or(7, |i| i as u32) }"),
];

/// For every type but `f16` and `bf16`, whose constants cannot be patterns.
pub const PATTERNS: &[Form] = &[
    ("T", "match ($T, $T) { ($const, x) => x, (x, $const) => x * x, (x, y) => x - y }"),
    ("T", "{ let y = $T; if let Some($const) = $bool.then_some($T) { y } else { y + y } }"),
    ("T", "'x: { let [$const, y] = [$T, $T] else { break 'x ($T) }; y }"),
    ("bool", "matches!($T, $const) ^ matches!($T, kFirst_T | _second_T)"),
];

pub const INTEGERS: &[Form] = &[
    ("T", "($T + $T) / 2"),
    ("T", "$T % 7 * 100"),
    ("T", "$T & $T | !$T ^ $T"),
    ("T", "$T << $u32"),
    ("T", "$T >> $T"),
    ("T", "$T.wrapping_shl($u32).wrapping_sub($T.wrapping_shr($u32))"),
    ("T", "$T.min($T).wrapping_mul($T.max($T))"),
    ("T", "$T.pow($u32) - $T.wrapping_pow(3)"),
    (
        "T",
        "{ let (x, y) = ($T.overflowing_add($T), $T.overflowing_sub($T)); x.0 ^ y.0 + x.1 as T + 2 * y.1 as T }",
    ),
    ("T", "$T.rotate_left($u32) ^ $T.rotate_right($u32).wrapping_neg()"),
    ("T", "$T.swap_bytes().wrapping_add($T.reverse_bits())"),
    ("T", "$T.saturating_add($T)"),
    ("T", "$T.saturating_sub($T)"),
    ("T", "$T.saturating_mul($T)"),
    ("T", "$T.checked_add($T).unwrap_or(1) ^ $T.checked_sub($T).unwrap_or(2)"),
    ("T", "if let Some(x) = $T.checked_mul($T) { x } else { 3 }"),
    ("T", "{ let (x, lost) = $T.overflowing_mul($T); x + lost as T }"),
    ("T", "{ let (x, y) = ($T, $T); if x.checked_div(y).is_some() { x / y ^ x % y } else { 5 } }"),
    (
        "T",
        "{ let (x, y) = ($T, $T); if y == 0 { 5 } else { x.wrapping_div(y) + x.wrapping_rem(y) } }",
    ),
    (
        "T",
        "{ let (x, y) = ($T, $T); match x.checked_rem(y) { None => 5, _ => x.div_euclid(y) ^ x.rem_euclid(y) } }",
    ),
    ("T", "{ let x = $T; if x > 0 { x.isqrt() + x.ilog2() as T } else { x } }"),
    ("T", "match $T { T::MIN => 1, x @ 1..=100 => x * 3, T::MAX => 2, x => !x }"),
    (
        "T",
        "{ let (x, mut s) = ($T, 0); for i in (x..=x.saturating_add(9)).rev().step_by(4) { s = s * 3 + i; } s }",
    ),
    (
        "T",
        "{ let mut x = $T; let mut n = 0; loop { if x & 1 == 1 || n > 9 { break x + n; } x >>= 1; n += 1; } }",
    ),
    ("U", "$T.abs_diff($T)"),
    ("u32", "$T.count_ones() << 8 | $T.count_zeros()"),
    ("u32", "$T.leading_zeros() << 8 | $T.leading_ones()"),
    ("u32", "$T.trailing_zeros() << 8 | $T.trailing_ones()"),
    ("u32", "$T.cmp(&$T).reverse().then($T.cmp(&$T)) as u32"),
];

pub const UNSIGNED: &[Form] = &[
    ("T", "$T.div_ceil($T.max(1))"),
    ("T", "$T.next_power_of_two()"),
    ("bool", "$T.is_power_of_two() ^ $T.is_multiple_of($T)"),
];

pub const SIGNED: &[Form] = &[
    ("T", "-$T + $T.abs() * $T.signum()"),
    ("T", "match $T { -128..-1 => $T / -3, -1 => $T.wrapping_abs(), _ => 0 }"),
    ("U", "$T.unsigned_abs() + $T.is_negative() as U + 2 * $T.is_positive() as U"),
];

pub const FLOATS: &[Form] = &[
    ("T", "$T / $T"),
    ("T", "$T % $T"),
    ("T", "-$T.abs()"),
    ("T", "$T.min($T) + T::zero()"),
    ("T", "$T.max($T) + T::zero()"),
    ("T", "$T.mul_add($T, $T)"),
    ("T", "$T.sqrt()"),
    ("T", "$T.recip()"),
    ("T", "$T.floor()"),
    ("T", "$T.ceil()"),
    ("T", "$T.round()"),
    ("T", "$T.trunc()"),
    ("T", "$T.fract()"),
    ("T", "$T.signum()"),
    ("T", "$T.to_degrees()"),
    ("T", "$T.to_radians()"),
    ("T", "{ let y = $T; if y.is_nan() { y } else { $T.copysign(y) } }"),
    (
        "u32",
        "{ let x = $T; x.is_finite() as u32 + 2 * x.is_infinite() as u32 + 4 * x.is_normal() as u32 }",
    ),
    ("bool", "{ let x = $T; !x.is_nan() && x.is_sign_negative() && !x.is_sign_positive() }"),
    (
        "u32",
        "{ let (x, y) = ($T, $T); if x.is_nan() | y.is_nan() { 7 } else { x.total_cmp(&y) as u32 } }",
    ),
];

/// For `f32` and `f64`, which have literals and a few more methods than `f16` and `bf16`.
pub const NATIVE_FLOATS: &[Form] = &[
    ("T", "$T * 0.1 - 1e-3"),
    ("T", "$T.round_ties_even()"),
    ("T", "$T.rem_euclid($T)"),
    ("T", "$T.div_euclid($T)"),
];

/// The methods of floats whose last bits may differ. They are never operands of other forms.
pub const APPROXIMATE: &str = "exp(), exp2(), exp_m1(), ln(), log($T), log2(), log10(), ln_1p(), \
    powf($T), powi($u32 as i32), powi(-($u32 as i32)), cbrt(), hypot($T), sin(), cos(), tan(), \
    asin(), acos(), atan(), atan2($T), sinh(), cosh(), tanh(), asinh(), acosh(), atanh()";

/// Names for the constants of a type, in every style. The type's name follows each.
pub const CONSTANTS: [&str; 4] = ["kFirst", "_second", "Ωmega", "LAST"];

pub const ATTRIBUTES: &[&str] = &[
    "#[cfg(any())]",
    "#[cfg(not(test))]",
    "#[cfg_attr(test, cfg(false))]",
    "#[allow(unused)] #[cfg(all(test, any()))]",
    "#[cfg(test)]",
    "#[cfg(not(any()))]",
    "#[cfg_attr(any(), cfg(any()))]",
    "#[cfg_attr(test, allow(unused), cfg(true))]",
];
