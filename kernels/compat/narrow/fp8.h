// The 8-bit floats, under CUDA's names and HIP's. They only store and convert.
#pragma once

#include "compat/narrow/bf16.h"

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned int;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
// AMD's `fnuz` kinds have a bias greater by one, no infinity, and a NaN in place of negative zero.
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2, anywarp_E4M3_FNUZ, anywarp_E5M2_FNUZ };

namespace anywarp::dialect {

struct Fp8Format {
  bool is_fnuz;
  int fraction_bits, bias;
  // The codes of the largest number, and of what a larger one becomes if it does not saturate.
  u32 largest, overflow;

  AW_DEVICE constexpr Fp8Format(__nv_fp8_interpretation_t kind)
      : is_fnuz(kind > __NV_E5M2),
        fraction_bits(kind % 2 ? 2 : 3),
        bias((kind % 2 ? 15 : 7) + is_fnuz),
        largest(is_fnuz             ? 0x7f
                : kind == __NV_E5M2 ? 0x7b
                                    : 0x7e),
        overflow(largest + 1) {}

  AW_DEVICE static f32 power_of_two(int exponent) { return bit_cast<f32>((127 + exponent) << 23); }

  // Rounds to nearest, ties to even.
  AW_DEVICE u8 narrow(f32 x, __nv_saturation_t saturation) const {
    if (x != x) return is_fnuz ? 0x80 : 0x7f;
    const int dropped = 23 - fraction_bits;
    const u32 bits = bit_cast<u32>(fabsf(x)) - ((127 - bias) << 23);
    u32 code = fabsf(x) < power_of_two(1 - bias)
                   ? u32(rintf(fabsf(x) * power_of_two(bias - 1 + fraction_bits)))
                   : (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    if (code > largest) code = saturation == __NV_SATFINITE ? largest : overflow;
    return signbit(x) && (code || !is_fnuz) ? code | 0x80 : code;
  }

  AW_DEVICE f32 widen(u8 code) const {
    const u32 size = code & 0x7f;
    if (is_fnuz ? code == 0x80 : size > largest && size != 0x7c) return NAN;
    // Shifted into an `f32`, a denormal stays one, so only the bias is wrong.
    const f32 x = size > largest
                      ? INFINITY
                      : bit_cast<f32>(size << (23 - fraction_bits)) * power_of_two(127 - bias);
    return code & 0x80 ? -x : x;
  }
};

template <class T>
AW_DEVICE u8 to_fp8(T x, __nv_saturation_t saturation, Fp8Format format) {
  if constexpr (is_integer<T> || is_same<T, f64>) {
    return format.narrow(round_to_odd(x), saturation);
  } else {
    return format.narrow(f32(x), saturation);
  }
}

template <class Pair>
AW_DEVICE u16 to_fp8x2(Pair v, __nv_saturation_t saturation, Fp8Format format) {
  return to_fp8(v.x, saturation, format) | to_fp8(v.y, saturation, format) << 8;
}

// Constructors saturate.
template <__nv_fp8_interpretation_t Kind>
struct Fp8 {
  u8 __x;

  Fp8() = default;
  template <class T, class = decltype(f32(T()))>
  AW_DEVICE explicit Fp8(T x) : __x(to_fp8(x, __NV_SATFINITE, Kind)) {}

  AW_DEVICE explicit operator f32() const { return Fp8Format(Kind).widen(__x); }
  AW_DEVICE explicit operator f64() const { return f32(*this); }
  AW_DEVICE explicit operator __half() const { return f32(*this); }
  AW_DEVICE explicit operator __nv_bfloat16() const { return f32(*this); }
  AW_DEVICE explicit operator bool() const { return f32(*this) != 0; }
  template <class T, class = typename IfInteger<T>::Type>
  AW_DEVICE explicit operator T() const {
    return to_integer<Round::rz, T>(f32(*this));
  }
};

template <__nv_fp8_interpretation_t Kind>
struct Fp8x2 {
  u16 __x;

  Fp8x2() = default;
  template <class Pair, class = decltype(Pair::y)>
  AW_DEVICE explicit Fp8x2(Pair v) : __x(to_fp8x2(v, __NV_SATFINITE, Kind)) {}

  AW_DEVICE f32 at(int i) const { return Fp8Format(Kind).widen(__x >> 8 * i); }
  AW_DEVICE explicit operator float2() const { return make_float2(at(0), at(1)); }
  AW_DEVICE explicit operator __half2() const { return {at(0), at(1)}; }
};

template <__nv_fp8_interpretation_t Kind>
struct Fp8x4 {
  u32 __x;

  Fp8x4() = default;
  template <class Pair>
  AW_DEVICE Fp8x4(Pair low, Pair high)
      : __x(Fp8x2<Kind>(low).__x | u32(Fp8x2<Kind>(high).__x) << 16) {}
  AW_DEVICE explicit Fp8x4(float4 v) : Fp8x4(make_float2(v.x, v.y), make_float2(v.z, v.w)) {}
  AW_DEVICE explicit Fp8x4(double4 v) : Fp8x4(make_double2(v.x, v.y), make_double2(v.z, v.w)) {}

  AW_DEVICE f32 at(int i) const { return Fp8Format(Kind).widen(__x >> 8 * i); }
  AW_DEVICE explicit operator float4() const { return make_float4(at(0), at(1), at(2), at(3)); }
};

}  // namespace anywarp::dialect

// Structs and not aliases, so that a program can declare them.
#define AW_FP8(name, Base, kind)               \
  struct name : anywarp::dialect::Base<kind> { \
    using anywarp::dialect::Base<kind>::Base;  \
  };
#define AW_FP8_KIND(prefix, suffix, kind)    \
  AW_FP8(prefix##fp8##suffix, Fp8, kind)     \
  AW_FP8(prefix##fp8x2##suffix, Fp8x2, kind) \
  AW_FP8(prefix##fp8x4##suffix, Fp8x4, kind)
AW_FP8_KIND(__nv_, _e4m3, __NV_E4M3)
AW_FP8_KIND(__nv_, _e5m2, __NV_E5M2)
AW_FP8_KIND(anywarp_, _e4m3_fnuz, anywarp_E4M3_FNUZ)
AW_FP8_KIND(anywarp_, _e5m2_fnuz, anywarp_E5M2_FNUZ)
#undef AW_FP8
#undef AW_FP8_KIND

#define AW_CONVERT(name, From, As, From2, As2)                                             \
  AW_BUILT_IN __nv_fp8_storage_t name##_to_fp8(From x, __nv_saturation_t saturation,       \
                                               __nv_fp8_interpretation_t kind) {           \
    return anywarp::dialect::to_fp8(As(x), saturation, kind);                              \
  }                                                                                        \
  AW_BUILT_IN __nv_fp8x2_storage_t name##2_to_fp8x2(From2 v, __nv_saturation_t saturation, \
                                                    __nv_fp8_interpretation_t kind) {      \
    return anywarp::dialect::to_fp8x2(As2(v), saturation, kind);                           \
  }
#define AW_CONVERSIONS(prefix)                                                          \
  AW_CONVERT(prefix##float, float, float, float2, float2)                               \
  AW_CONVERT(prefix##double, double, double, double2, double2)                          \
  AW_CONVERT(prefix##halfraw, __half_raw, __half, __half2_raw, __half2)                 \
  AW_CONVERT(prefix##bfloat16raw, __nv_bfloat16_raw, __nv_bfloat16, __nv_bfloat162_raw, \
             __nv_bfloat162)                                                            \
  AW_BUILT_IN __half_raw prefix##fp8_to_halfraw(__nv_fp8_storage_t x,                   \
                                                __nv_fp8_interpretation_t kind) {       \
    return __half(anywarp::dialect::Fp8Format(kind).widen(x));                          \
  }                                                                                     \
  AW_BUILT_IN __half2_raw prefix##fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,             \
                                                    __nv_fp8_interpretation_t kind) {   \
    return {prefix##fp8_to_halfraw(x, kind).x, prefix##fp8_to_halfraw(x >> 8, kind).x}; \
  }
AW_CONVERSIONS(__nv_cvt_)
AW_CONVERSIONS(__hip_cvt_)
#undef AW_CONVERT
#undef AW_CONVERSIONS

// The power of two that scales a block of a microscaling format.
AW_BUILT_IN __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t exponent) {
  return {anywarp::u16(exponent == 0xff ? 0x7fff : exponent ? exponent << 7 : 0x40)};
}

// Macros, so that they also replace the versions that some releases of HIP declare.
#define __hip_fp8_storage_t __nv_fp8_storage_t
#define __hip_fp8x2_storage_t __nv_fp8x2_storage_t
#define __hip_fp8x4_storage_t __nv_fp8x4_storage_t
#define __hip_saturation_t __nv_saturation_t
#define __hip_fp8_interpretation_t __nv_fp8_interpretation_t
#define __HIP_NOSAT __NV_NOSAT
#define __HIP_SATFINITE __NV_SATFINITE
#define __HIP_E4M3 __NV_E4M3
#define __HIP_E5M2 __NV_E5M2
#define __HIP_E4M3_FNUZ anywarp_E4M3_FNUZ
#define __HIP_E5M2_FNUZ anywarp_E5M2_FNUZ
#define __hip_fp8_e4m3 __nv_fp8_e4m3
#define __hip_fp8_e4m3_fnuz anywarp_fp8_e4m3_fnuz
#define __hip_fp8_e5m2 __nv_fp8_e5m2
#define __hip_fp8_e5m2_fnuz anywarp_fp8_e5m2_fnuz
#define __hip_fp8x2_e4m3 __nv_fp8x2_e4m3
#define __hip_fp8x2_e4m3_fnuz anywarp_fp8x2_e4m3_fnuz
#define __hip_fp8x2_e5m2 __nv_fp8x2_e5m2
#define __hip_fp8x2_e5m2_fnuz anywarp_fp8x2_e5m2_fnuz
#define __hip_fp8x4_e4m3 __nv_fp8x4_e4m3
#define __hip_fp8x4_e4m3_fnuz anywarp_fp8x4_e4m3_fnuz
#define __hip_fp8x4_e5m2 __nv_fp8x4_e5m2
#define __hip_fp8x4_e5m2_fnuz anywarp_fp8x4_e5m2_fnuz
