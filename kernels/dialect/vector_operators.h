// HIP's vectors have arithmetic, part by part, with each other and with scalars. As templates,
// these give way to a program's own operators.
#pragma once

#include "target.h"

namespace anywarp::dialect {

// What a vector is made of, if the compiler has given it no operators.
template <class V>
struct Parts {};

#if !defined(AW_HAS_HIP_NAMES) || defined(AW_PLAIN_VECTORS)
#define AW_PARTS_OF(V)           \
  template <>                    \
  struct Parts<V> {              \
    using Part = decltype(V::x); \
  };
#define AW_PARTS_OF_ALL(name) AW_PARTS_OF(name##2) AW_PARTS_OF(name##3) AW_PARTS_OF(name##4)
// clang-format off
AW_PARTS_OF_ALL(int) AW_PARTS_OF_ALL(uint) AW_PARTS_OF_ALL(float) AW_PARTS_OF_ALL(double)
#ifndef AW_PLAIN_VECTORS
AW_PARTS_OF_ALL(char) AW_PARTS_OF_ALL(uchar) AW_PARTS_OF_ALL(short) AW_PARTS_OF_ALL(ushort)
AW_PARTS_OF_ALL(long) AW_PARTS_OF_ALL(ulong) AW_PARTS_OF_ALL(longlong) AW_PARTS_OF_ALL(ulonglong)
#endif
#undef AW_PARTS_OF
#undef AW_PARTS_OF_ALL
#endif

template <class V> using PartOf = typename Parts<V>::Part;
// clang-format on

// Calls `visit` with each part of `a` and the same part of `b`.
template <class V, class Visit>
AW_DEVICE void each_pair(V& a, V b, Visit visit) {
  constexpr int count = sizeof(V) / sizeof(a.x);
  visit(a.x, b.x), visit(a.y, b.y);
  if constexpr (count > 2) visit(a.z, b.z);
  if constexpr (count > 3) visit(a.w, b.w);
}

template <class V>
AW_DEVICE V splat(PartOf<V> x) {
  V all{};
  each_pair(all, all, [x](auto& part, auto) { part = x; });
  return all;
}

}  // namespace anywarp::dialect

#define AW_ON_VECTORS                                          \
  template <class V, class Part = anywarp::dialect::PartOf<V>> \
  AW_DEVICE
#define AW_OPERATOR(op, assign)                                                                   \
  AW_ON_VECTORS V& operator assign(V& a, V b) {                                                   \
    anywarp::dialect::each_pair(a, b, [](Part& x, Part y) { x assign y; });                       \
    return a;                                                                                     \
  }                                                                                               \
  AW_ON_VECTORS V& operator assign(V& a, anywarp::Exactly<Part> b) {                              \
    return operator assign<V>(a, anywarp::dialect::splat<V>(b));                                  \
  }                                                                                               \
  AW_ON_VECTORS V operator op(V a, V b) { return operator assign<V>(a, b); }                      \
  AW_ON_VECTORS V operator op(V a, anywarp::Exactly<Part> b) { return operator assign<V>(a, b); } \
  AW_ON_VECTORS V operator op(anywarp::Exactly<Part> a, V b) {                                    \
    return operator op<V>(anywarp::dialect::splat<V>(a), b);                                      \
  }
// clang-format off
AW_OPERATOR(+, +=) AW_OPERATOR(-, -=) AW_OPERATOR(*, *=) AW_OPERATOR(/, /=) AW_OPERATOR(%, %=)
AW_OPERATOR(&, &=) AW_OPERATOR(|, |=) AW_OPERATOR(^, ^=) AW_OPERATOR(<<, <<=) AW_OPERATOR(>>, >>=)

AW_ON_VECTORS V operator-(V a) {
  // clang-format on
  anywarp::dialect::each_pair(a, a, [](Part& x, Part y) { x = -y; });
  return a;
}
AW_ON_VECTORS bool operator==(V a, V b) {
  bool same = true;
  anywarp::dialect::each_pair(a, b, [&](Part x, Part y) { same &= x == y; });
  return same;
}
AW_ON_VECTORS bool operator!=(V a, V b) { return !(a == b); }

#undef AW_ON_VECTORS
#undef AW_OPERATOR
