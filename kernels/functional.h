// Function objects with Rust's meaning: integers wrap, and are not promoted.
#pragma once

#include "item.h"

namespace anywarp {

// Whether `a` is strictly more extreme than `b`: a NaN wins, and -0.0 is below +0.0.
template <bool Max, class T>
AW_DEVICE bool beats(T a, Exactly<T> b) {
  const T high = Max ? a : b, low = Max ? b : a;
  if constexpr (is_float<T>) {
    // Equal floats with different bits are the two zeros.
    const bool by_sign = (a == b) & (bit_cast<Signed<T>>(high) > bit_cast<Signed<T>>(low));
    return (!(high <= low) & (b == b)) | by_sign;
  } else {
    return high > low;
  }
}

// What every operator has, for those that capture nothing.
template <bool Commutative>
struct Stateless {
  AW_DEVICE void open() {}
};

// Whether `Op` is known to give the same result with its operands swapped, and to do nothing else.
template <class Op>
inline constexpr bool is_commutative = __is_base_of(Stateless<true>, Op);

#define AW_BINARY_FUNCTION(Name, commutative, Result, expression) \
  struct Name : Stateless<commutative> {                          \
    template <class T>                                            \
    AW_DEVICE Result operator()(T a, Exactly<T> b) const {        \
      return Result(expression);                                  \
    }                                                             \
  }

AW_BINARY_FUNCTION(Plus, true, T, Wrapping<T>(a) + Wrapping<T>(b));
AW_BINARY_FUNCTION(Minus, false, T, Wrapping<T>(a) - Wrapping<T>(b));
AW_BINARY_FUNCTION(Times, true, T, (Wrapping<T>(a)) * Wrapping<T>(b));
AW_BINARY_FUNCTION(Min, true, T, beats<false>(b, a) ? b : a);
AW_BINARY_FUNCTION(Max, true, T, beats<true>(b, a) ? b : a);
AW_BINARY_FUNCTION(BitAnd, true, T, (a & b));
AW_BINARY_FUNCTION(BitOr, true, T, a | b);
AW_BINARY_FUNCTION(BitXor, true, T, a ^ b);
AW_BINARY_FUNCTION(Less, false, bool, a < b);
AW_BINARY_FUNCTION(Greater, false, bool, a > b);
AW_BINARY_FUNCTION(LessEqual, false, bool, a <= b);
AW_BINARY_FUNCTION(GreaterEqual, false, bool, a >= b);
AW_BINARY_FUNCTION(Equal, true, bool, a == b);
AW_BINARY_FUNCTION(NotEqual, true, bool, a != b);
AW_BINARY_FUNCTION(First, false, T, a);
AW_BINARY_FUNCTION(Second, false, T, b);

#undef AW_BINARY_FUNCTION

struct Negate : Stateless<false> {
  template <class T>
  AW_DEVICE T operator()(T a) const {
    return T(-Wrapping<T>(a));
  }
};

struct Not : Stateless<false> {
  template <class T>
  AW_DEVICE T operator()(T a) const {
    return T(~a);
  }
  AW_DEVICE Bool operator()(Bool a) const { return !a; }
};

struct Square : Stateless<false> {
  template <class T>
  AW_DEVICE T operator()(T a) const {
    return Times{}(a, a);
  }
};

struct Identity : Stateless<false> {
  template <class T>
  AW_DEVICE T operator()(const T& a) const {
    return a;
  }
};

// A built-in operator of two operands that takes them as one pair.
template <class Op>
struct OnPair {
  using Output = typename Op::Output;

  Op op;

  AW_DEVICE void open() {}
  template <class Pair>
  AW_DEVICE Output operator()(const Pair& pair) const {
    return op(pair.f0, pair.f1);
  }
};

// Field `K` of a pair.
template <int K>
struct PairHalf : Stateless<false> {
  template <class Pair>
  AW_DEVICE auto operator()(const Pair& pair) const {
    if constexpr (K == 0) {
      return pair.f0;
    } else {
      return pair.f1;
    }
  }
};

// A function object as one of Rust's built-in operators, whose result has a known type.
template <class Function, class Result>
struct Builtin : Function {
  using Output = Result;
};

// `op` on options, which passes over those that are empty.
template <class Op>
struct OnOptions {
  const Op& op;

  template <class T>
  AW_DEVICE Option<T> operator()(Option<T> a, Option<T> b) const {
    if (a.present && b.present) a.value = op(a.value, b.value);
    if (!a.present) a = b;
    return a;
  }
};

}  // namespace anywarp
