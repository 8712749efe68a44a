// CUDA's integer intrinsics, and its other small functions. Where HIP has one of these names, it
// may wrap or overflow differently, so these replace it.
#pragma once

#include "target.h"

#ifndef AW_HAS_CUDA_NAMES

namespace anywarp::dialect {

// Adds to `sum` the products of the `Bits`-bit parts of `a` and the bytes of `b` from `first` up.
template <int Bits, class Word>
AW_DEVICE Word dot(Word a, Word b, int first, Word sum) {
  const auto part = [](Word word, int bits, int i) {
    return Word(u32(word) << (32 - bits * (i + 1))) >> (32 - bits);
  };
  for (int i = 0; i < 32 / Bits; ++i) sum = u32(sum) + part(a, Bits, i) * part(b, 8, first + i);
  return sum;
}

template <class Parts>
AW_DEVICE u32 word_of(Parts parts) {
  return __builtin_bit_cast(u32, parts);
}

}  // namespace anywarp::dialect

#define AW_DOT(name, bits, first, Word, A, B)                                                 \
  AW_BUILT_IN Word name(Word a, Word b, Word sum) {                                           \
    return anywarp::dialect::dot<bits>(a, b, first, sum);                                     \
  }                                                                                           \
  AW_BUILT_IN Word name(A a, B b, Word sum) {                                                 \
    return name(Word(anywarp::dialect::word_of(a)), Word(anywarp::dialect::word_of(b)), sum); \
  }
AW_DOT(__dp4a, 8, 0, int, char4, char4)
AW_DOT(__dp4a, 8, 0, unsigned, uchar4, uchar4)
AW_DOT(__dp2a_lo, 16, 0, int, short2, char4)
AW_DOT(__dp2a_lo, 16, 0, unsigned, ushort2, uchar4)
AW_DOT(__dp2a_hi, 16, 2, int, short2, char4)
AW_DOT(__dp2a_hi, 16, 2, unsigned, ushort2, uchar4)
#undef AW_DOT

AW_BUILT_IN int __mul24(int a, int b) {
  return unsigned(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8);
}
AW_BUILT_IN unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
AW_BUILT_IN long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
AW_BUILT_IN int __hadd(int a, int b) { return (0ll + a + b) >> 1; }
AW_BUILT_IN int __rhadd(int a, int b) { return (1ll + a + b) >> 1; }
AW_BUILT_IN unsigned __uhadd(unsigned a, unsigned b) { return (0ull + a + b) >> 1; }
AW_BUILT_IN unsigned __urhadd(unsigned a, unsigned b) { return (1ull + a + b) >> 1; }
AW_BUILT_IN unsigned __usad(unsigned a, unsigned b, unsigned sum) {
  return sum + (a < b ? b - a : a - b);
}
AW_BUILT_IN unsigned __sad(int a, int b, unsigned sum) {
  return __usad(a ^ 0x80000000, b ^ 0x80000000, sum);
}

AW_BUILT_IN unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (anywarp::u64(high) << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
AW_BUILT_IN unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (anywarp::u64(high) << 32 | low) >> (shift < 32 ? shift : 32);
}
AW_BUILT_IN unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
AW_BUILT_IN unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}
AW_BUILT_IN unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const anywarp::u64 bytes = anywarp::u64(high) << 32 | low;
  unsigned word = 0;
  for (int i = 0; i < 4; ++i) word |= (bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
  return word;
}
// The place of the `offset`th set bit, counting from `base` itself up, or down if it is negative.
AW_BUILT_IN unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  const int step = offset < 0 ? -1 : 1;
  for (; base < 32; base += step) {
    if (mask >> base & 1 && (offset -= step) == 0) return base;
  }
  return ~0u;
}
AW_BUILT_IN unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
AW_BUILT_IN unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
AW_BUILT_IN anywarp::u64 __nv_bswap64(anywarp::u64 x) { return __builtin_bswap64(x); }

#define AW_EXTREMES(prefix, T)                                  \
  AW_FALLBACK T prefix##min(T a, T b) { return b < a ? b : a; } \
  AW_FALLBACK T prefix##max(T a, T b) { return a < b ? b : a; }
AW_EXTREMES(u, unsigned)
AW_EXTREMES(ll, long long)
AW_EXTREMES(ull, unsigned long long)
#undef AW_EXTREMES
AW_FALLBACK long labs(long x) { return x < 0 ? 0ul - x : x; }
AW_FALLBACK long long llabs(long long x) { return x < 0 ? 0ull - x : x; }

AW_FALLBACK int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
AW_FALLBACK int __double2loint(double x) { return __double_as_longlong(x); }
AW_FALLBACK double __hiloint2double(int high, int low) {
  return __longlong_as_double(anywarp::u64(high) << 32 | unsigned(low));
}

AW_BUILT_IN float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// The fast forms promise less, so the exact ones serve.
AW_FALLBACK float __exp10f(float x) { return exp10f(x); }
AW_FALLBACK float __log10f(float x) { return log10f(x); }
AW_FALLBACK float __tanf(float x) { return tanf(x); }
AW_FALLBACK float __tanhf(float x) { return tanhf(x); }
AW_FALLBACK float fdividef(float a, float b) { return a / b; }

#define AW_CLASS_TEST(name, test)                    \
  AW_FALLBACK int name(double x) { return test(x); } \
  AW_FALLBACK int name##f(float x) { return test(x); }
AW_CLASS_TEST(__isnan, isnan)
AW_CLASS_TEST(__isinf, isinf)
AW_CLASS_TEST(__finite, isfinite)
AW_CLASS_TEST(__signbit, signbit)
#undef AW_CLASS_TEST

// A thread may sleep for no time at all.
AW_FALLBACK void __nanosleep(unsigned AW_CALLER) { anywarp::target::pause(AW_PASS_ONLY_CALLER); }
AW_FALLBACK void __trap(AW_ONLY_CALLER) { AW_TRAP(); }
AW_FALLBACK void __brkpt(AW_ONLY_CALLER) { AW_TRAP(); }
AW_FALLBACK void __prof_trigger(int) {}

using clock_t = long;
AW_FALLBACK long long clock64() { return anywarp::dialect::ticks(); }
AW_FALLBACK clock_t clock() { return clock64(); }

#endif

// No launch overlaps the one before it, so there is nothing to wait for or to let start.
AW_FALLBACK void cudaGridDependencySynchronize() {}
AW_FALLBACK void cudaTriggerProgrammaticLaunchCompletion() {}
