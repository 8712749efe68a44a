//! The types that have a normal distribution.

use half::{bf16, f16};

use super::generate::Generate;
use crate::{
    op,
    op::{
        Op,
        random::{normal_f32, normal_f64},
    },
};

/// A float that [`Device::random_normal`](crate::Device::random_normal) can make.
#[diagnostic::on_unimplemented(message = "a normal distribution is of floats, and not of `{Self}`")]
pub trait Normal: Generate {
    /// From 64 random bits.
    #[doc(hidden)]
    fn drawing_normal() -> impl Op<(u64,), Output = Self> + Copy + Send + Sync + 'static;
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
