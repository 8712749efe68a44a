// Relaxed atomics on shared or global memory, for types of 4 and 8 bytes. Each returns the old
// value, and orders no other access.
#pragma once

#include "base.h"

namespace anywarp {
namespace detail {

template <class T>
struct AtomicWord {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "an atomic is 4 or 8 bytes wide");
  static_assert(alignof(T) == sizeof(T), "an atomic is aligned to its size");
  using Unsigned = Conditional<sizeof(T) == 4, u32, u64>;
  using Signed = Conditional<sizeof(T) == 4, i32, i64>;
};

template <class T>
inline constexpr bool is_hardware_float = is_same<T, f32> || is_same<T, f64>;

template <class T>
AW_DEVICE auto* as_word(T* at) {
  return reinterpret_cast<typename AtomicWord<T>::Unsigned*>(at);
}

// The target's integer type that orders as `T` does.
template <class T>
using OrderedWord =
    Conditional<(T(-1) < T(0)), typename AtomicWord<T>::Signed, typename AtomicWord<T>::Unsigned>;

}  // namespace detail

template <class T>
AW_DEVICE T atomic_swap(T* at, Exactly<T> value) {
  using Word = typename detail::AtomicWord<T>::Unsigned;
  return bit_cast<T>(target::atomic_swap(detail::as_word(at), bit_cast<Word>(value)));
}

// Stores `value` if the old value has the bits of `expected`.
template <class T>
AW_DEVICE T atomic_compare_swap(T* at, Exactly<T> expected, Exactly<T> value) {
  using Word = typename detail::AtomicWord<T>::Unsigned;
  return bit_cast<T>(target::atomic_compare_swap(detail::as_word(at), bit_cast<Word>(expected),
                                                 bit_cast<Word>(value)));
}

// Replaces the old value with `change(old)`. Under contention `change` runs more than once.
//
// `T` may also have 1 or 2 bytes. Targets swap nothing narrower than 4, so the aligned word around
// it is swapped, with the other bytes as they were.
template <class T, class Change>
AW_DEVICE T atomic_update(T* at, Change change) {
  static_assert(sizeof(T) <= 8 && alignof(T) == sizeof(T), "an atomic is an aligned word");
  using Word = Conditional<sizeof(T) == 8, u64, u32>;
  using Bits = Conditional<sizeof(T) == 1, u8, Conditional<sizeof(T) == 2, u16, Word>>;
  const u32 offset = sizeof(T) < 4 ? reinterpret_cast<u64>(at) % 4 : 0;
  Word* const word = reinterpret_cast<Word*>(reinterpret_cast<u8*>(at) - offset);
  AW_UPDATES_ONLY(at);
  Word seen = target::peek(word);
  while (true) {
    const Word expected = seen;
    const Bits old = Bits(expected >> 8 * offset);
    const T changed = change(bit_cast<T>(old));
    const Word flips = Word(old ^ bit_cast<Bits>(changed)) << 8 * offset;
    if (flips) seen = target::atomic_compare_swap(word, expected, expected ^ flips);
    if (seen == expected) break;
  }
#ifdef AW_HIDE_LOOP_RESULT
  AW_HIDE_LOOP_RESULT(seen);
#endif
  return bit_cast<T>(Bits(seen >> 8 * offset));
}

// Replaces the old value with `op(old, value)`, as `atomic_update` does.
template <class T, class Op>
AW_DEVICE T atomic_combine(T* at, Exactly<T> value, Op op) {
  return atomic_update(at, [&](T old) { return op(old, value); });
}

// Integers wrap. A sum of floats depends on the order of arrival, and keeps denormals.
template <class T>
AW_DEVICE T atomic_add(T* at, Exactly<T> value) {
  if constexpr (is_same<T, f32>) {
    // NVIDIA's instruction takes a denormal operand or sum for zero. From this size of `value` up
    // that changes nothing: a denormal is under half its last place, and no sum is denormal.
    constexpr f32 small = 0x1p-101f;
    if (value < small && value > -small) {
      return atomic_update(at, [value](f32 old) { return old + value; });
    }
  }
  if constexpr (detail::is_hardware_float<T>) {
    return target::atomic_add(at, value);
  } else {
    return target::atomic_add(detail::as_word(at), value);
  }
}

// For floats, these two store `value` only if it compares as less, or as greater.
template <class T>
AW_DEVICE T atomic_min(T* at, Exactly<T> value) {
  if constexpr (detail::is_hardware_float<T>) {
    return atomic_combine(at, value, [](T a, T b) { return lesser(a, b); });
  } else {
    return target::atomic_min(reinterpret_cast<detail::OrderedWord<T>*>(at), value);
  }
}
template <class T>
AW_DEVICE T atomic_max(T* at, Exactly<T> value) {
  if constexpr (detail::is_hardware_float<T>) {
    return atomic_combine(at, value, [](T a, T b) { return greater(a, b); });
  } else {
    return target::atomic_max(reinterpret_cast<detail::OrderedWord<T>*>(at), value);
  }
}

template <class T>
AW_DEVICE T atomic_and(T* at, Exactly<T> value) {
  return target::atomic_and(detail::as_word(at), value);
}
template <class T>
AW_DEVICE T atomic_or(T* at, Exactly<T> value) {
  return target::atomic_or(detail::as_word(at), value);
}
template <class T>
AW_DEVICE T atomic_xor(T* at, Exactly<T> value) {
  return target::atomic_xor(detail::as_word(at), value);
}

}  // namespace anywarp
