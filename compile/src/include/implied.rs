//! The parts of the dialect that a program gets only if it mentions one of their names.
//!
//! nvcc needs no include for these. They are many, and `dialect.h` leaves them out so that a program
//! pays only for what it uses.

use std::collections::BTreeSet;

use anywarp_core::tokens::tokens;

use super::stand_ins::lists;

/// A header, and the words that bring it in. A `*` ends a prefix. A word that ends in `(` counts
/// only where it is called, being a common name for a variable. `+=T` is a program's own operator
/// that assigns to a `T`.
const PARTS: &[(&str, &str)] = &[
    // It comes first because it renames the vector types.
    (
        "dialect/plain_vectors.h",
        "+=float2 +=float3 +=float4 +=double2 +=double3 +=double4 \
         +=int2 +=int3 +=int4 +=uint2 +=uint3 +=uint4",
    ),
    (
        "dialect/integers.h",
        "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t \
         intmax_t uintmax_t int_least* uint_least* int_fast* uint_fast*",
    ),
    ("dialect/posix_types.h", "uint ushort ulong ssize_t"),
    (
        "dialect/limits.h",
        "INT8_* INT16_* INT32_* INT64_* UINT8_* UINT16_* UINT32_* UINT64_* SIZE_MAX UINTPTR_MAX \
         PTRDIFF_MAX CHAR_* SCHAR_* UCHAR_* SHRT_* USHRT_* LONG_* ULONG_* LLONG_* ULLONG_* FLT_RADIX \
         FLT_MANT* FLT_DIG FLT_MAX_* FLT_MIN_* FLT_TRUE* DBL_MANT* DBL_DIG DBL_MAX_* DBL_MIN_* \
         DBL_TRUE* M_E M_L* M_PI_* M_1_PI M_2_* M_SQRT* HUGE_VAL* offsetof",
    ),
    (
        "dialect/qualifiers.h",
        "__grid_constant__ __builtin_align__ __maxnreg__ __assume __builtin_assume \
         __extension__ HIP_DYNAMIC_SHARED",
    ),
    (
        "dialect/intrinsics.h",
        "__dp* __mul24 __umul24 __mul64hi __hadd __rhadd __uhadd __urhadd __sad __usad __fns \
         __funnelshift* __byte_perm __nv_bswap* umin umax llmin llmax ullmin ullmax labs llabs \
         __double2hiint __double2loint __hiloint2double __exp10f __log10f __tan* fdividef __isnan* \
         __isinf* __finite* __signbit* __nanosleep __trap __brkpt __prof_trigger clock( clock64 \
         clock_t __saturatef cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion",
    ),
    (
        "dialect/hip_intrinsics.h",
        "__bitextract_* __bitinsert_* __lane* __ballot64 __match_any __match_all __clock* abort(",
    ),
    (
        "dialect/special.h",
        "fdim* nextafter* nearbyint* logb* ilogb* lrint* lround* llrint* llround* scalb* frexp* \
         modf* remquo* nan( nanf sinpi* cospi* sincospi* erfcx* erfinv* erfcinv* normcdf* j0( j0f j1( \
         j1f jn( jnf y0( y0f y1( y1f yn( ynf cyl_bessel* rcbrt* rhypot* norm( normf norm3d* norm4d* \
         rnorm* isnormal isunordered",
    ),
    (
        "dialect/rounding.h",
        "__fadd* __fsub* __fmul* __fma* __fdiv_* __frcp* __fsqrt* __frsqrt* __dadd* __dsub* __dmul* \
         __ddiv* __drcp* __dsqrt* __float2* __double2* __int2* __uint2* __ll2* __ull2*",
    ),
    ("dialect/placement_new.h", "new"),
    ("dialect/simd.h", "__va* __vc* __vh* __vi* __vm* __vn* __vs*"),
    ("dialect/memory.h", "__ldg __ldc* __ldlu __stwb __stwt __stc*"),
    ("dialect/warp_reduce.h", "__reduce_*"),
    (
        "dialect/more_atomics.h",
        "atomicCAS* atomicMin* atomicMax* atomicAdd_* atomicSub_* atomicExch_* atomicInc_* \
         atomicDec_* atomicAnd_* atomicOr_* atomicXor_* atomicAddNoRet unsafeAtomic* safeAtomic*",
    ),
    (
        "dialect/handles.h",
        "cudaStream_t cudaEvent_t cudaError_t cudaDeviceProp hipStream_t hipEvent_t hipError_t \
         cublas* hipblas* rocblas_handle FILE",
    ),
    ("compat/narrow/fp16.h", "__half* __float2half*"),
    ("compat/narrow/bf16.h", "__nv_bfloat16* nv_bfloat16* hip_bfloat16"),
    ("compat/std/cmath.h", "std::*"),
    ("compat/std/limits.h", "std::numeric_limits"),
    (
        "compat/std/utility.h",
        "std::min std::max std::move std::forward std::swap std::pair std::is_* std::enable_if* \
         std::conditional* std::remove_* std::integral_constant std::true_type std::false_type",
    ),
];

/// The headers that a program of these texts needs.
pub fn headers<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<&'static str> {
    let mut words = Words::default();
    texts.for_each(|text| words.add_from(text));
    // CUB's headers declare `half`, which elsewhere is more likely a variable.
    if words.has("half") && (words.has("cub") || words.has("hipcub")) {
        words.used.insert("__half".into());
    }
    let parts = PARTS.iter().filter(|part| part.1.split_whitespace().any(|it| words.has(it)));
    parts.map(|part| part.0).collect()
}

#[derive(Default)]
struct Words {
    used: BTreeSet<String>,
    /// The program's own types, constants and kernels, with which ours would clash. Its own functions
    /// are not among them: they overload ours, and win.
    declared: BTreeSet<String>,
}

impl Words {
    fn add_from(&mut self, text: &str) {
        let tokens: Vec<_> = tokens(text).collect();
        let at = |i: usize| tokens.get(i).map_or("", |token| &*token.text);
        let mut is_in_typedef = false;
        for (i, token) in tokens.iter().enumerate() {
            let (word, next) = (&*token.text, at(i + 1));
            is_in_typedef = word == "typedef" || is_in_typedef && word != ";";
            if !token.is_word() {
                continue;
            }
            let [third, second, before] = [3, 2, 1].map(|n| at(i.wrapping_sub(n)));
            self.used.insert(word.to_owned());
            if [third, second, before] == ["std", ":", ":"] {
                self.used.insert(format!("std::{word}"));
            } else if word == "operator" && [at(i + 2), at(i + 3)] == ["=", "("] && next != "=" {
                self.used.insert(format!("+={}", at(i + 4)));
            } else if next == "(" {
                self.used.insert(format!("{word}("));
            }
            let is_declared = match next {
                "(" => before == "void",
                ";" if is_in_typedef => true,
                _ => lists("char short int long unsigned float double using struct", before),
            };
            if is_declared {
                self.declared.extend([word.to_owned(), format!("{word}("), format!("std::{word}")]);
            }
        }
    }

    /// Whether the program uses a word that matches `pattern`, and does not declare it.
    fn has(&self, pattern: &str) -> bool {
        let start = pattern.trim_end_matches('*').to_owned();
        let mut found = self.used.range(start..).take_while(|word| lists(pattern, word));
        found.any(|word| !self.declared.contains(word))
    }
}
