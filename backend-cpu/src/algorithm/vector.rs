//! The instructions that not every processor has: wide vectors, chosen at run time, and prefetch.
#![allow(unsafe_code)] // Calls a function that needs processor features.

/// Runs `body`, compiled for AVX2 where the processor has it.
///
/// Mark the closure `#[inline(always)]`: only code inlined into it gets the wider instructions.
/// Rust never fuses or reorders float operations, so both versions give the same bits. A debug
/// build has one version only, as it would not vectorise the second.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if x86::has_level_3() {
        // SAFETY: the processor has every feature that `level_3` enables.
        return unsafe { x86::level_3(body) };
    }
    body()
}

/// How far to prefetch: enough items to cover the latency of memory.
pub(super) const AHEAD: usize = 512;

/// Hints that the memory at `address`, which may be any, will be used soon.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
}

#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
mod x86 {
    use std::sync::LazyLock;

    pub fn has_level_3() -> bool {
        static DETECTED: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("f16c")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt")
        });
        *DETECTED
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,f16c,fma,lzcnt,popcnt")]
    pub fn level_3<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}
