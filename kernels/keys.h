// Sort keys as a hash table sees them. Two keys *tie* if a sort puts neither first: the zeros of a
// float tie, and so do its NaNs.
#pragma once

#include "radix_key.h"
#include "warp/thread.h"

namespace anywarp {
namespace detail {

// Calls `visit` on the matching numbers of two keys, while it returns true.
template <class Visit>
struct EachNumber {
  Visit visit;

  template <class T>
  AW_DEVICE bool operator()(const T& a, const T& b) {
    if constexpr (is_integer<T> || is_float<T> || is_same<T, Bool>) {
      return visit(a, b);
    } else {
      return a.all_pairs(b, *this);
    }
  }
  template <class T, u64 N>
  AW_DEVICE bool operator()(const Array<T, N>& a, const Array<T, N>& b) {
    bool goes_on = true;
    repeat<Array<T, N>, N>([&](int i) { goes_on = goes_on && (*this)(a.items[i], b.items[i]); });
    return goes_on;
  }
};

template <class Key, class Visit>
AW_DEVICE bool each_number(const Key& a, const Key& b, Visit visit) {
  return EachNumber<Visit>{visit}(a, b);
}

// The bits that stand for all the numbers that tie with `x`: +0.0, or the usual quiet NaN.
template <class T>
AW_DEVICE Unsigned<T> canonical_bits(T x) {
  using Raw = Unsigned<T>;
  if constexpr (is_float<T>) {
    constexpr Raw magnitude = Raw(~Raw(0)) >> 1, payload = (Raw(1) << (mantissa_bits<T> - 1)) - 1;
    return x != x ? Raw(magnitude & ~payload) : x == T(0.0f) ? Raw(0) : bit_cast<Raw>(x);
  } else {
    return Raw(x);
  }
}

}  // namespace detail

template <class Key>
AW_DEVICE bool keys_tie(const Key& a, const Key& b) {
  return detail::each_number(a, b, [](auto a, auto b) { return a == b || (a != a && b != b); });
}

// Whether `a` comes first in a sort, for keys that have no NaN.
template <class Key>
AW_DEVICE bool key_precedes(const Key& a, const Key& b) {
  bool precedes = false;
  detail::each_number(a, b, [&](auto a, auto b) { return precedes = a < b, a == b; });
  return precedes;
}

// The same bits for keys that tie. The high ones are the best mixed.
template <class Key>
AW_DEVICE u64 hash_key(const Key& key, u64 seed) {
  u64 hash = seed;
  const auto take = [&](u64 word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  };
  detail::each_number(key, key, [&](auto number, auto) {
    const auto bits = detail::canonical_bits(number);
    take(u64(bits));
    if constexpr (sizeof(bits) > sizeof(u64)) take(u64(bits >> 64));
    return true;
  });
  return hash * 0xd6e8feb86659fd93;
}

// The one key that stands for all those that tie with `key`.
template <class Key>
struct Canonical {
  using Output = Key;

  AW_DEVICE void open() {}
  AW_DEVICE Key operator()(Key key) const {
    detail::each_number(key, key, [](const auto& number, auto copy) {
      using T = decltype(copy);
      if constexpr (is_float<T>) const_cast<T&>(number) = bit_cast<T>(detail::canonical_bits(copy));
      return true;
    });
    return key;
  }
};

}  // namespace anywarp
