// Defines a 16-bit float of CUDA's, its pair, and their functions. It is included once for each
// type, with these macros, which it undefines:
//
//   AW_T, AW_T2, AW_RAW, AW_RAW2   the type, its pair, and their plain bits
//   AW_FORMAT                      `Binary16` or `Brain16`
//   AW_NAMED(before, after)        pastes the type's name into a function's
//   AW_SPLAT                       the function that makes a pair of one value

#define AW_DIALECT anywarp::dialect
#define AW_WORD(pair) anywarp::bit_cast<unsigned>(pair)

struct alignas(2) AW_RAW {
  unsigned short x;
};
struct alignas(4) AW_RAW2 {
  unsigned short x, y;
};

struct alignas(2) AW_T {
  unsigned short __x;

  AW_T() = default;
  AW_DEVICE constexpr AW_T(AW_RAW raw) : __x(raw.x) {}
  AW_DEVICE AW_T(float x) : __x(AW_DIALECT::narrow<AW_FORMAT>(x)) {}
  AW_DEVICE AW_T(double x) : __x(AW_DIALECT::narrow<AW_FORMAT>(x)) {}
  template <class Integer, class = typename AW_DIALECT::IfInteger<Integer>::Type>
  AW_DEVICE AW_T(Integer x) : __x(AW_DIALECT::narrow<AW_FORMAT>(x)) {}

  AW_DEVICE operator float() const { return AW_FORMAT::widen(__x); }
  AW_DEVICE operator AW_RAW() const { return {__x}; }
  AW_DEVICE operator AW_RAW() const volatile { return {__x}; }
  // A template, so that it loses to the plain assignment where both apply.
  template <class = void>
  AW_DEVICE void operator=(const AW_T& x) volatile {
    __x = x.__x;
  }
};

struct alignas(4) AW_T2 {
  AW_T x, y;

  AW_T2() = default;
  AW_DEVICE constexpr AW_T2(AW_T x, AW_T y) : x(x), y(y) {}
  AW_DEVICE constexpr AW_T2(AW_RAW2 raw) : x(AW_RAW{raw.x}), y(AW_RAW{raw.y}) {}
  AW_DEVICE operator AW_RAW2() const { return {x.__x, y.__x}; }
};

// Conversions.
AW_BUILT_IN float AW_NAMED(__, 2float)(AW_T x) { return x; }
AW_BUILT_IN AW_T AW_NAMED(__float2, )(float x) { return x; }
AW_BUILT_IN AW_T AW_NAMED(__double2, )(double x) { return x; }
AW_BUILT_IN short AW_NAMED(__, _as_short)(AW_T x) { return x.__x; }
AW_BUILT_IN unsigned short AW_NAMED(__, _as_ushort)(AW_T x) { return x.__x; }
AW_BUILT_IN AW_T AW_NAMED(__ushort_as_, )(unsigned short bits) { return AW_RAW{bits}; }
AW_BUILT_IN AW_T AW_NAMED(__short_as_, )(short bits) { return AW_RAW{anywarp::u16(bits)}; }

#define AW_FROM(how, name, From)                                             \
  AW_BUILT_IN AW_T AW_NAMED(__##name##2, _##how)(From x) {                   \
    return AW_RAW{AW_DIALECT::narrow<AW_FORMAT, AW_DIALECT::Round::how>(x)}; \
  }
#define AW_TO(how, name, To)                                             \
  AW_BUILT_IN To AW_NAMED(__, 2##name##_##how)(AW_T x) {                 \
    return AW_DIALECT::to_integer<AW_DIALECT::Round::how, To>(float(x)); \
  }
#define AW_INTEGER(name, Integer) \
  AW_EACH_ROUNDING(AW_FROM, name, Integer) AW_EACH_ROUNDING(AW_TO, name, Integer)
AW_EACH_ROUNDING(AW_FROM, float, float)
AW_INTEGER(short, short)
AW_INTEGER(ushort, unsigned short)
AW_INTEGER(int, int)
AW_INTEGER(uint, unsigned)
AW_INTEGER(ll, long long)
AW_INTEGER(ull, unsigned long long)
AW_TO(rz, char, signed char)
AW_TO(rz, uchar, unsigned char)

// Pairs, made and taken apart.
AW_BUILT_IN AW_T2 AW_NAMED(make_, 2)(AW_T x, AW_T y) { return {x, y}; }
AW_BUILT_IN AW_T2 AW_NAMED(__halves2, 2)(AW_T x, AW_T y) { return {x, y}; }
AW_BUILT_IN AW_T2 AW_SPLAT(AW_T x) { return {x, x}; }
AW_BUILT_IN AW_T2 AW_NAMED(__float2, 2_rn)(float x) { return AW_SPLAT(AW_T(x)); }
AW_BUILT_IN AW_T2 AW_NAMED(__floats2, 2_rn)(float x, float y) { return {x, y}; }
AW_BUILT_IN AW_T2 AW_NAMED(__float22, 2_rn)(float2 v) { return {v.x, v.y}; }
AW_BUILT_IN float2 AW_NAMED(__, 22float2)(AW_T2 v) { return make_float2(v.x, v.y); }
AW_BUILT_IN float __low2float(AW_T2 v) { return v.x; }
AW_BUILT_IN float __high2float(AW_T2 v) { return v.y; }
AW_BUILT_IN AW_T AW_NAMED(__low2, )(AW_T2 v) { return v.x; }
AW_BUILT_IN AW_T AW_NAMED(__high2, )(AW_T2 v) { return v.y; }
AW_BUILT_IN AW_T2 AW_NAMED(__low2, 2)(AW_T2 v) { return {v.x, v.x}; }
AW_BUILT_IN AW_T2 AW_NAMED(__high2, 2)(AW_T2 v) { return {v.y, v.y}; }
AW_BUILT_IN AW_T2 AW_NAMED(__lows2, 2)(AW_T2 a, AW_T2 b) { return {a.x, b.x}; }
AW_BUILT_IN AW_T2 AW_NAMED(__highs2, 2)(AW_T2 a, AW_T2 b) { return {a.y, b.y}; }
AW_BUILT_IN AW_T2 __lowhigh2highlow(AW_T2 v) { return {v.y, v.x}; }

// Each defines `name` for the type, and `name2` for its pairs.
#define AW_OF_ONE(name, name2, ...)                     \
  AW_BUILT_IN AW_T name(AW_T a) { return __VA_ARGS__; } \
  AW_BUILT_IN AW_T2 name2(AW_T2 a) { return {name(a.x), name(a.y)}; }
#define AW_OF_TWO(name, name2, ...)                             \
  AW_BUILT_IN AW_T name(AW_T a, AW_T b) { return __VA_ARGS__; } \
  AW_BUILT_IN AW_T2 name2(AW_T2 a, AW_T2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define AW_OF_THREE(name, name2, ...)                                   \
  AW_BUILT_IN AW_T name(AW_T a, AW_T b, AW_T c) { return __VA_ARGS__; } \
  AW_BUILT_IN AW_T2 name2(AW_T2 a, AW_T2 b, AW_T2 c) {                  \
    return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};                  \
  }

// Arithmetic.
#define AW_OPERATION(name, name2, operation)                                  \
  AW_BUILT_IN AW_T name(AW_T a, AW_T b) {                                     \
    return AW_RAW{AW_DIALECT::narrow_##operation(AW_FORMAT(), a.__x, b.__x)}; \
  }                                                                           \
  AW_BUILT_IN AW_T2 name2(AW_T2 a, AW_T2 b) {                                 \
    return anywarp::bit_cast<AW_T2>(                                          \
        AW_DIALECT::pair_##operation(AW_FORMAT(), AW_WORD(a), AW_WORD(b)));   \
  }
#define AW_OPERATIONS(name)                           \
  AW_OPERATION(__h##name, __h##name##2, name)         \
  AW_OPERATION(__h##name##_rn, __h##name##2_rn, name) \
  AW_OF_TWO(__h##name##_sat, __h##name##2_sat, __saturatef(__h##name(a, b)))
AW_OPERATIONS(add)
AW_OPERATIONS(sub)
AW_OPERATIONS(mul)
AW_OPERATION(__hdiv, __h2div, div)

AW_BUILT_IN AW_T __hfma(AW_T a, AW_T b, AW_T c) {
  return AW_RAW{AW_DIALECT::narrow_fma(AW_FORMAT(), a.__x, b.__x, c.__x)};
}
AW_BUILT_IN AW_T2 __hfma2(AW_T2 a, AW_T2 b, AW_T2 c) {
  return anywarp::bit_cast<AW_T2>(
      AW_DIALECT::pair_fma(AW_FORMAT(), AW_WORD(a), AW_WORD(b), AW_WORD(c)));
}

AW_BUILT_IN bool __hisnan(AW_T a) { return isnan(float(a)); }
AW_BUILT_IN AW_T2 __hisnan2(AW_T2 a) { return {__hisnan(a.x), __hisnan(a.y)}; }
AW_BUILT_IN int __hisinf(AW_T a) { return isinf(float(a)) ? AW_DIALECT::compare<float>(a, 0) : 0; }

AW_OF_ONE(__hneg, __hneg2, AW_RAW{anywarp::u16(a.__x ^ 0x8000)})
AW_OF_ONE(__habs, __habs2, AW_RAW{anywarp::u16(a.__x & 0x7fff)})
AW_OF_TWO(__hmin, __hmin2, AW_DIALECT::extreme(a, b, false))
AW_OF_TWO(__hmax, __hmax2, AW_DIALECT::extreme(a, b, true))
AW_OF_TWO(__hmin_nan, __hmin2_nan, __hisnan(a) ? a : __hisnan(b) ? b : __hmin(a, b))
AW_OF_TWO(__hmax_nan, __hmax2_nan, __hisnan(a) ? a : __hisnan(b) ? b : __hmax(a, b))
AW_OF_THREE(__hfma_sat, __hfma2_sat, __saturatef(__hfma(a, b, c)))
AW_OF_THREE(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(a, b, c), AW_T(AW_RAW{0})))

// `a * b + c`, of complex numbers.
AW_BUILT_IN AW_T2 __hcmadd(AW_T2 a, AW_T2 b, AW_T2 c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define AW_MATHS(name) AW_OF_ONE(h##name, h2##name, name##f(float(a)))
// clang-format off
AW_MATHS(ceil) AW_MATHS(floor) AW_MATHS(rint) AW_MATHS(trunc) AW_MATHS(sqrt) AW_MATHS(rsqrt)
AW_MATHS(exp) AW_MATHS(exp2) AW_MATHS(exp10) AW_MATHS(log) AW_MATHS(log2) AW_MATHS(log10)
AW_MATHS(sin) AW_MATHS(cos) AW_MATHS(tanh)
AW_OF_ONE(htanh_approx, h2tanh_approx, htanh(a))
AW_OF_ONE(hrcp, h2rcp, 1 / float(a))
// clang-format on

// Comparisons. Those with a `u` hold of a NaN too. Of pairs there are three forms: 1.0 or 0.0 in
// each half, all ones or zeros in each half, and whether it holds of both.
#define AW_COMPARISON(name, ...)                                              \
  AW_BUILT_IN bool __h##name(AW_T x, AW_T y) {                                \
    const float a = x, b = y;                                                 \
    return __VA_ARGS__;                                                       \
  }                                                                           \
  AW_BUILT_IN AW_T2 __h##name##2(AW_T2 a, AW_T2 b) {                          \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                        \
  }                                                                           \
  AW_BUILT_IN unsigned __h##name##2_mask(AW_T2 a, AW_T2 b) {                  \
    return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; \
  }                                                                           \
  AW_BUILT_IN bool __hb##name##2(AW_T2 a, AW_T2 b) { return !~__h##name##2_mask(a, b); }
#define AW_COMPARISONS(name, op, test)                                     \
  AW_COMPARISON(name, a == a && b == b && a op b)                          \
  AW_COMPARISON(name##u, a != a || b != b || a op b)                       \
  AW_BUILT_IN bool operator op(AW_T a, AW_T b) { return __h##test(a, b); } \
  AW_BUILT_IN bool operator op(AW_T2 a, AW_T2 b) { return __hb##test##2(a, b); }
    // clang-format off
AW_COMPARISONS(eq, ==, eq) AW_COMPARISONS(ne, !=, neu)
AW_COMPARISONS(lt, <, lt) AW_COMPARISONS(le, <=, le) AW_COMPARISONS(gt, >, gt) AW_COMPARISONS(ge, >=, ge)
// clang-format on

#define AW_OPERATOR(T, op, function)                             \
  AW_BUILT_IN T operator op(T a, T b) { return function(a, b); } \
  AW_BUILT_IN T& operator op## = (T & a, T b) { return a = function(a, b); }
#define AW_STEP(T, op, assign, one)                         \
  AW_BUILT_IN T& operator op(T& a) { return a assign one; } \
  AW_BUILT_IN T operator op(T& a, int) {                    \
    const T old = a;                                        \
    op a;                                                   \
    return old;                                             \
  }
#define AW_OPERATORS(T, suffix, divide, one) \
  AW_OPERATOR(T, +, __hadd##suffix)          \
  AW_OPERATOR(T, -, __hsub##suffix)          \
  AW_OPERATOR(T, *, __hmul##suffix)          \
  AW_OPERATOR(T, /, divide)                  \
  AW_STEP(T, ++, +=, one)                    \
  AW_STEP(T, --, -=, one)                    \
  AW_BUILT_IN T operator+(T a) { return a; } \
  AW_BUILT_IN T operator-(T a) { return __hneg##suffix(a); }
            AW_OPERATORS(AW_T, , __hdiv, AW_T(1.0f))
                AW_OPERATORS(AW_T2, 2, __h2div, AW_T2(1.0f, 1.0f))

                    AW_BUILT_IN AW_T atomicAdd(AW_T* at, AW_T value) {
  return AW_RAW{AW_DIALECT::narrow_atomic_add(AW_FORMAT(), &at->__x, value.__x)};
}
AW_BUILT_IN AW_T2 atomicAdd(AW_T2* at, AW_T2 value) {
  auto* word = reinterpret_cast<unsigned*>(at);
  return anywarp::bit_cast<AW_T2>(AW_DIALECT::pair_atomic_add(AW_FORMAT(), word, AW_WORD(value)));
}

// The compiler's own shuffles take only its own types. The dialect's, which are macros, take any.
#if defined(AW_HAS_CUDA_NAMES)
#define AW_SHUFFLE(T, name, Lane)                                                              \
  AW_BUILT_IN T __shfl##name##_sync(unsigned mask, T value, Lane lane, int width = warpSize) { \
    return AW_DIALECT::shfl##name(mask, value, lane, width);                                   \
  }
#elif defined(AW_HAS_HIP_NAMES)
#define AW_SHUFFLE(T, name, Lane)                                                  \
  AW_BUILT_IN T __shfl##name(T value, Lane lane, int width = anywarp::warp_size) { \
    return AW_DIALECT::shfl##name(AW_DIALECT::active_lanes(), value, lane, width); \
  }
#else
#define AW_SHUFFLE(T, name, Lane)
#endif
#define AW_SHUFFLES(T) \
  AW_SHUFFLE(T, , int) \
  AW_SHUFFLE(T, _up, unsigned) AW_SHUFFLE(T, _down, unsigned) AW_SHUFFLE(T, _xor, int)
AW_SHUFFLES(AW_T)
AW_SHUFFLES(AW_T2)

// For `std::numeric_limits`.
template <>
struct anywarp::dialect::Limits<AW_T> : anywarp::dialect::NarrowLimits<AW_T, AW_RAW, AW_FORMAT> {};

#undef AW_DIALECT
#undef AW_WORD
#undef AW_FROM
#undef AW_TO
#undef AW_INTEGER
#undef AW_OF_ONE
#undef AW_OF_TWO
#undef AW_OF_THREE
#undef AW_OPERATION
#undef AW_OPERATIONS
#undef AW_MATHS
#undef AW_COMPARISON
#undef AW_COMPARISONS
#undef AW_OPERATOR
#undef AW_STEP
#undef AW_OPERATORS
#undef AW_SHUFFLE
#undef AW_SHUFFLES
#undef AW_T
#undef AW_T2
#undef AW_RAW
#undef AW_RAW2
#undef AW_FORMAT
#undef AW_NAMED
#undef AW_SPLAT
