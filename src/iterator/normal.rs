//! The standard normal distribution, by the method of Box and Muller.
//!
//! The backends' maths libraries differ in their last bits. So the logarithm and the sine are series
//! of exact operations, which have to cover only a short range each.

use half::{bf16, f16};

use super::generate::{Generate, mix};
use crate::{function, op, op::Op};

/// A float that [`Device::random_normal`](crate::Device::random_normal) can make.
#[diagnostic::on_unimplemented(message = "a normal distribution is of floats, and not of `{Self}`")]
pub trait Normal: Generate {
    /// From 64 random bits.
    #[doc(hidden)]
    fn drawing_normal() -> impl Op<(u64,), Output = Self> + Copy + Send + Sync + 'static;
}

/// Defines a function from random bits to a `$T`, with enough terms in each series for its precision.
macro_rules! box_muller {
    ($($name:ident: $T:ident, $log_terms:literal, $sine_terms:literal;)+) => {$(
        #[function]
        fn $name(bits: u64) -> $T {
            // A uniform number in (0, 1] is `mantissa * 2^-halvings`, with a mantissa near one.
            let scale = 1.0 / (1u64 << 63) as $T;
            let zeros = (bits | 1).leading_zeros();
            let whole = ((bits | 1) << zeros) as $T * scale;
            let (mantissa, halvings) =
                if whole > std::$T::consts::SQRT_2 { (0.5 * whole, zeros) } else { (whole, zeros + 1) };

            // ln m = 2 (s + s^3/3 + s^5/5 + ..), where s = (m - 1) / (m + 1).
            let s = (mantissa - 1.0) / (mantissa + 1.0);
            let mut series: $T = 0.0;
            for k in (0u32..$log_terms).rev() {
                series = series.mul_add(s * s, 1.0 / (2 * k + 1) as $T);
            }
            let radius = (2.0 * (halvings as $T * std::$T::consts::LN_2 - 2.0 * s * series)).sqrt();

            // The sine takes each of its values once within a quarter turn of zero.
            let angle = mix(bits) as i64 as $T * scale * std::$T::consts::FRAC_PI_2;
            let mut sine: $T = 1.0;
            for k in (1u32..$sine_terms).rev() {
                sine = (sine * angle * angle).mul_add(-1.0 / (2 * k * (2 * k + 1)) as $T, 1.0);
            }
            radius * (angle * sine)
        }
    )+};
}
box_muller! {
    normal_f32: f32, 5, 7;
    normal_f64: f64, 10, 11;
}

macro_rules! normal {
    ($($T:ident: |$bits:ident| $draw:expr;)+) => {$(
        impl Normal for $T {
            fn drawing_normal() -> impl Op<(u64,), Output = Self> + Copy + Send + Sync + 'static {
                op!(|$bits: u64| $draw)
            }
        }
    )+};
}
normal! {
    f16: |bits| f16::from_f32(normal_f32(bits));
    bf16: |bits| bf16::from_f32(normal_f32(bits));
    f32: |bits| normal_f32(bits);
    f64: |bits| normal_f64(bits);
}
