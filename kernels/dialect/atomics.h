// `atomicAdd` and its kin, for compilers that lack them.
#pragma once

#include "target.h"

namespace anywarp::dialect {

// The word that the target's atomics take for a `T`: `Summand` keeps floats, `Ordered` keeps signs,
// and refuses floats.
template <class T>
using Word = Conditional<sizeof(T) == sizeof(u32), u32, u64>;
template <class T>
using Summand = Conditional<is_same<T, f32> || is_same<T, f64>, T, Word<T>>;
template <class T>
using Ordered =
    Conditional<(T(-1) >> 1 < 0), Conditional<sizeof(T) == sizeof(u32), i32, i64>, Word<T>>;

template <class Step>
AW_DEVICE u32 update(u32* at, Step step) {
  for (u32 expected = 0;;) {
    const u32 old = target::atomic_compare_swap(at, expected, step(expected));
    if (old == expected) return old;
    expected = old;
  }
}

}  // namespace anywarp::dialect

#define AW_ATOMIC(name, operation, As)                                                         \
  template <class T>                                                                           \
  AW_DEVICE T name(T* at, anywarp::Exactly<T> value) {                                         \
    using Word = anywarp::dialect::As<T>;                                                      \
    return __builtin_bit_cast(T, anywarp::target::operation(reinterpret_cast<Word*>(at),       \
                                                            __builtin_bit_cast(Word, value))); \
  }
AW_ATOMIC(atomicAdd, atomic_add, Summand)
AW_ATOMIC(atomicExch, atomic_swap, Word)
AW_ATOMIC(atomicMin, atomic_min, Ordered)
AW_ATOMIC(atomicMax, atomic_max, Ordered)
AW_ATOMIC(atomicAnd, atomic_and, Word)
AW_ATOMIC(atomicOr, atomic_or, Word)
AW_ATOMIC(atomicXor, atomic_xor, Word)
#undef AW_ATOMIC

template <class T>
AW_DEVICE T atomicSub(T* at, anywarp::Exactly<T> value) {
  return atomicAdd(at, T(0 - anywarp::dialect::Summand<T>(value)));
}
template <class T>
AW_DEVICE T atomicCAS(T* at, anywarp::Exactly<T> expected, anywarp::Exactly<T> value) {
  using Word = anywarp::dialect::Word<T>;
  return __builtin_bit_cast(T, anywarp::target::atomic_compare_swap(
                                   reinterpret_cast<Word*>(at), __builtin_bit_cast(Word, expected),
                                   __builtin_bit_cast(Word, value)));
}
AW_DEVICE unsigned atomicInc(unsigned* at, unsigned last) {
  return anywarp::dialect::update(at, [=](unsigned old) { return old >= last ? 0 : old + 1; });
}
AW_DEVICE unsigned atomicDec(unsigned* at, unsigned last) {
  return anywarp::dialect::update(at,
                                  [=](unsigned old) { return old - 1 >= last ? last : old - 1; });
}
