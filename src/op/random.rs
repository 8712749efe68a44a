//! Random numbers, which have the same bits on every backend.

use crate::{Item, function};

/// A generator of random numbers for device code. It is not for cryptography.
///
/// ```
/// use anywarp::{Random, prelude::*};
///
/// let is_inside = op!(|dart: u64| {
///     let mut random = Random::new(42, dart);
///     random.f32().hypot(random.f32()) < 1.0
/// });
/// let inside = Device::from_env()?.range(0..10_000).filter(is_inside).count().wait()?;
/// assert!((7_700..8_000).contains(&inside));
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Item)]
pub struct Random {
    state: u64,
    /// Odd, and the generator's own, so that no two run through one sequence.
    step: u64,
}

#[function]
impl Random {
    /// One of the generators that `seed` stands for. Give each item its own `stream`, such as its index.
    pub fn new(seed: u64, stream: u64) -> Self {
        let state = draw(seed, stream);
        // A step with long runs of equal bits would mix too little.
        let step = mix(state) | 1;
        let is_dull = (step ^ (step >> 1)).count_ones() < 24;
        Self { state, step: if is_dull { step ^ 0xaaaa_aaaa_aaaa_aaaa } else { step } }
    }

    /// 64 random bits.
    pub fn u64(&mut self) -> u64 {
        self.state = self.state.wrapping_add(self.step);
        mix(self.state)
    }

    /// 32 random bits.
    pub fn u32(&mut self) -> u32 {
        (self.u64() >> 32) as u32
    }

    /// A number below `bound`, or zero if that is zero. Chances differ by at most one in 2^64.
    pub fn below(&mut self, bound: usize) -> usize {
        let (bits, bound) = (self.u64(), bound as u64);
        // The high half of their product, in pieces: NVRTC has 128-bit integers on Linux only.
        let [a, b, c, d] = [bits >> 32, bits & 0xffff_ffff, bound >> 32, bound & 0xffff_ffff];
        let middle = a * d + ((b * d) >> 32);
        (a * c + (middle >> 32) + ((b * c + (middle & 0xffff_ffff)) >> 32)) as usize
    }

    /// A number from 0 up to, but not including, 1.
    pub fn f32(&mut self) -> f32 {
        uniform_f32(self.u64())
    }

    /// The same as an `f64`.
    pub fn f64(&mut self) -> f64 {
        uniform_f64(self.u64())
    }

    /// A number from the standard normal distribution.
    pub fn normal_f32(&mut self) -> f32 {
        normal_f32(self.u64())
    }

    /// The same as an `f64`.
    pub fn normal_f64(&mut self) -> f64 {
        normal_f64(self.u64())
    }
}

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014): a bijection that spreads each bit.
#[function]
fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Number `counter` of the SplitMix64 sequence that starts from the mixed `seed`.
#[function]
pub(crate) fn draw(seed: u64, counter: u64) -> u64 {
    mix(mix(seed).wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

#[function]
pub(crate) fn uniform_f32(bits: u64) -> f32 {
    (bits >> 40) as f32 * (1.0 / 16_777_216.0)
}

#[function]
pub(crate) fn uniform_f64(bits: u64) -> f64 {
    (bits >> 11) as f64 * (1.0 / 9_007_199_254_740_992.0)
}

/// Defines a function from random bits to a normal `$T`, by the method of Box and Muller.
///
/// The backends' maths libraries differ in their last bits. So the logarithm and the sine are series of
/// exact operations, which have to cover only a short range each, with enough terms for the precision.
macro_rules! box_muller {
    ($($name:ident: $T:ident, $log_terms:literal, $sine_terms:literal;)+) => {$(
        #[function]
        pub(crate) fn $name(bits: u64) -> $T {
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
