// Expressions that the card and the host must agree on. Compiled for both from this one text, they
// draw a wide range of instructions out of each compiler.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using f16 = _Float16;
template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

struct In {
  u128 integers[3];
  double doubles[3];
  float floats[3];
  f16 halves[4];
};

struct Out {
  u64 words[127];
  u64 count;
};

#define INLINE __attribute__((host, device, always_inline)) inline

// A case's results may differ by `ulps` between the card and the host.
#ifndef CASE
#define CASE(name, ulps, ...)                                                               \
  extern "C" __attribute__((global)) void name(const In* inputs, Out* outputs) {            \
    u32 thread = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x(); \
    const In& in = inputs[thread];                                                          \
    Results out{outputs[thread]};                                                           \
    __VA_ARGS__;                                                                            \
  }
#endif

struct Results {
  Out& out;
  u32 count = 0;

  // Stores each value at its own width, and every NaN as the same one.
  template <class T>
  INLINE void put(T value) {
    __builtin_memcpy(out.words + count, &value, sizeof value);
    if constexpr (__is_floating_point(T)) {
      if (value != value) out.words[count] = ~0ull;
    }
    count += (sizeof value + 7) / 8;
  }
  template <class... T>
  INLINE void operator()(T... values) {
    (put(values), ...);
    out.count = count;
  }
};

template <class T>
INLINE T least(T a, T b) {
  return a < b ? a : b;
}
template <class T>
INLINE T greatest(T a, T b) {
  return a < b ? b : a;
}

template <class T>
INLINE void integer_ops(T a, T b, T c, Results& out) {
  constexpr int bits = 8 * sizeof(T);
  auto both = [&](auto... values) { out(T(values)...); };
  u128 x = a, y = b, z = c;  // Wide and unsigned, so that overflow wraps.
  int by = b & (bits - 1);
  both(x + y, x - y, x * y, x * y + z, -x, x + y + z, (x ^ y) + z, (x << 3) + y, x * 77777);
  both(a & b, a | b | c, a ^ b ^ c, ~(a ^ b), (a & b) | (~a & c), x << by, a >> by, a >> 5 & 7);
  both(least(a, b), greatest(a, b), least(least(a, b), c), greatest(least(a, b), c),
       least(greatest(a, T(3)), T(99)), a < 0 ? -x : x, a < b ? y - x : x - y);
  out(u8((a < b) | (a <= c) << 1 | (a == b) << 2 | (b != c) << 3 | (a > 100) << 4));
  T sum, difference;
  bool carry = __builtin_add_overflow(a, b, &sum),
       borrow = __builtin_sub_overflow(a, b, &difference);
  both(carry ? T(~0) : sum, borrow ? T(0) : difference, a / 7, a % 10);
  if (b != 0 && b != T(-1)) both(a / b, a % b);
  if constexpr (bits <= 64) {
    u64 raw = u64(a) << (64 - bits) >> (64 - bits);
    both(x * y >> bits, __builtin_popcountll(raw), raw ? __builtin_clzll(raw) : 64,
         raw ? __builtin_ctzll(raw) : 64, __builtin_bitreverse64(raw) >> (64 - bits),
         __builtin_bswap64(raw) >> (64 - bits), raw << by | raw >> (-by & (bits - 1)),
         __builtin_clrsbll(a));
    out(float(a), double(a), f16(float(a)));
  }
}

template <class T>
INLINE void integer_case(const In& in, Results& out) {
  integer_ops<T>(in.integers[0], in.integers[1], in.integers[2], out);
}

// The same on values that are equal in all lanes, which compilers give to the scalar unit.
template <class T>
INLINE void uniform_case(const In* inputs, u32 block, Results& out) {
  const u128* values = inputs[block].integers;
  integer_ops<T>(values[0], values[1], values[2], out);
}

#ifdef __HIP_DEVICE_COMPILE__
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#else
#define BLOCK (thread / 64)
#endif

#define INTEGER_CASES(name, T)                     \
  CASE(vector_##name, 0, integer_case<T>(in, out)) \
  CASE(scalar_##name, 0, uniform_case<T>(inputs, BLOCK, out))
INTEGER_CASES(u8, u8)
INTEGER_CASES(i8, signed char)
INTEGER_CASES(u16, u16)
INTEGER_CASES(i16, short)
INTEGER_CASES(u32, u32)
INTEGER_CASES(i32, int)
INTEGER_CASES(u64, u64)
INTEGER_CASES(i64, long long)
INTEGER_CASES(u128, u128)
INTEGER_CASES(i128, __int128)

template <class T>
INLINE void float_ops(T a, T b, T c, Results& out) {
  auto both = [&](auto... values) { out(T(values)...); };
  T magnitude = __builtin_elementwise_abs(a);
  both(a + b, a - b, a * b, a / b, b / c, c / a, 1 / a, -magnitude * b, a * T(0.3), a + T(4));
  both(__builtin_elementwise_floor(a), __builtin_elementwise_ceil(a),
       __builtin_elementwise_trunc(a), __builtin_elementwise_roundeven(a),
       __builtin_elementwise_copysign(a, b), least(a, b));
  out(u8((a < b) | (a <= b) << 1 | (a == c) << 2 | (a != c) << 3 | !(b > c) << 4 | !(b >= a) << 5));
  out(u8(__builtin_isnan(a) | __builtin_isinf(b) << 1 | __builtin_isnormal(c) << 2));
  out(float(a), double(a), f16(float(a)));
  if (a == a && b == b && a != b) {
    T low = __builtin_elementwise_min(a, b);
    both(low, __builtin_elementwise_max(a, b), __builtin_elementwise_max(low, T(1)));
  }
  if (magnitude < T(100)) out((signed char)a, u8(magnitude), short(a), u16(magnitude));
  if (double(magnitude) < 2e9) out(int(a), u32(magnitude));
  if (double(magnitude) < 9e18) out((long long)a, u64(magnitude));
}

CASE(ops_f16, 0, float_ops(in.halves[0], in.halves[1], in.halves[2], out))
CASE(ops_f32, 0, float_ops(in.floats[0], in.floats[1], in.floats[2], out))
CASE(ops_f64, 0, float_ops(in.doubles[0], in.doubles[1], in.doubles[2], out))

INLINE void exact_functions(const In& in, Results& out) {
  auto [a, b, c] = in.floats;
  auto [x, y, z] = in.doubles;
  int exponent = short(in.integers[0]) % 2200;
  out(__builtin_sqrtf(a), __builtin_fmaf(a, b, c), __builtin_fmaf(a, 1.7f, c),
      __builtin_fmaf(a, b, 1.7f), __builtin_ldexpf(a, exponent), __builtin_roundf(a));
  out(__builtin_sqrt(x), __builtin_fma(x, y, z), __builtin_ldexp(x, exponent), __builtin_round(x));
  out(__builtin_fmaf(in.halves[0], in.halves[1], c),
      f16(__builtin_fmaf(in.halves[0], b, in.halves[3])));
  out(f16(__builtin_sqrtf(in.halves[0])));

  // bf16, as 16 bits that compute through f32.
  auto widen = [](u16 bits) { return __builtin_bit_cast(float, u32(bits) << 16); };
  float sum = widen(in.integers[0]) + widen(in.integers[0] >> 16);
  u32 bits = __builtin_bit_cast(u32, sum);
  out(u16(sum != sum ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16));
}
CASE(exact, 0, exact_functions(in, out))

template <class T, int N>
INLINE void packed_ops(const void* from, Results& out) {
  Vector<T, N> pair[2];
  __builtin_memcpy(pair, from, sizeof pair);
  auto [a, b] = pair;
  auto each = [&](auto... vectors) {
    for (int i = 0; i < N; i++) out(T(vectors[i])...);
  };
  each(a + b, a - b, a * b, -a * b[0], a * T(2), a + b[N - 1], a * b + a, a - T(1));
  if constexpr (!__is_floating_point(T)) {
    each(__builtin_elementwise_min(a, b), __builtin_elementwise_max(a, b), a >> (b & 7), a << 2,
         __builtin_elementwise_add_sat(a, b), __builtin_elementwise_sub_sat(a, b));
    u32 dot = 0, distance = 0;
    for (int i = 0; i < N; i++)
      dot += u32(a[i]) * b[i], distance += greatest(a[i], b[i]) - least(a[i], b[i]);
    out(dot, distance, __builtin_shufflevector(a, b, N + 1, 0, N, 1), float(a[1]));
  }
}

CASE(packed_u8, 0, packed_ops<u8, 4>(in.integers, out))
CASE(packed_i8, 0, packed_ops<signed char, 4>(in.integers, out))
CASE(packed_u16, 0, packed_ops<u16, 4>(in.integers, out))
CASE(packed_i16, 0, packed_ops<short, 2>(in.integers, out))
CASE(packed_f16, 0, packed_ops<f16, 2>(in.halves, out))
CASE(packed_f32, 0, packed_ops<float, 2>(in.floats, out))

__attribute__((host, device, noinline)) inline u64 called(u64* cell, u64 value) {
  return *cell = *cell * 3 + value;
}

// Arrays indexed at run time live in registers when small and in scratch when large.
template <class T, int N>
INLINE void private_array(const In& in, u32 uniform, Results& out) {
  T items[N];
  for (int i = 0; i < N; i++) items[i] = T(in.integers[0] >> (i % 100));
  items[u32(in.integers[1]) % N] = 1;
  items[uniform % N] += 2;
  out(items[u32(in.integers[2]) % N], items[(uniform + 1) % N]);
  if constexpr (sizeof(T) == 8) out(called(items + uniform % N, items[0]), items[1]);
}

CASE(arrays, 0, private_array<u32, 16>(in, BLOCK, out), private_array<short, 200>(in, BLOCK, out),
     private_array<u8, 300>(in, BLOCK, out), private_array<u64, 40>(in, BLOCK, out))

// Only hipRTC links AMD's maths library. The host computes at a higher precision.
#if defined(__HIPCC_RTC__)
#define MATHS(name, ...) \
  __ocml_##name##_f32(FLOATS(__VA_ARGS__)), __ocml_##name##_f64(DOUBLES(__VA_ARGS__))
#elif !defined(__HIP_DEVICE_COMPILE__)
#define MATHS(name, ...) \
  float(__builtin_##name(FLOATS(__VA_ARGS__))), double(__builtin_##name##l(DOUBLES(__VA_ARGS__)))
#endif
#ifdef MATHS
#define FLOATS(...) in.floats[0] __VA_OPT__(, in.floats[1])
#define DOUBLES(...) in.doubles[0] __VA_OPT__(, in.doubles[1])
CASE(maths_exact, 0, out(MATHS(fmod, 2), MATHS(rint), MATHS(remainder, 2)))
CASE(maths_powers, 2,
     out(MATHS(exp), MATHS(exp2), MATHS(expm1), MATHS(log), MATHS(log2), MATHS(log10), MATHS(log1p),
         MATHS(pow, 2), MATHS(cbrt), MATHS(hypot, 2), MATHS(erf)))
CASE(maths_angles, 2,
     out(MATHS(sin), MATHS(cos), MATHS(tan), MATHS(asin), MATHS(acos), MATHS(atan), MATHS(atan2, 2),
         MATHS(sinh), MATHS(cosh), MATHS(tanh), MATHS(asinh), MATHS(acosh), MATHS(atanh)))
#endif
