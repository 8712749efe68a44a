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

// Replaces the old value with `op(old, value)`. Under contention `op` runs more than once.
template <class T, class Op>
AW_DEVICE T atomic_combine(T* at, Exactly<T> value, Op op) {
  auto seen = target::atomic_or(detail::as_word(at), 0);
  while (true) {
    const auto expected = seen;
    const T old = bit_cast<T>(expected);
    const T combined = op(old, value);
    seen = target::atomic_compare_swap(detail::as_word(at), expected,
                                       bit_cast<decltype(seen)>(combined));
    if (seen == expected) return old;
  }
}

// Integers wrap. A sum of floats depends on the order of arrival, and may flush denormals.
template <class T>
AW_DEVICE T atomic_add(T* at, Exactly<T> value) {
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
