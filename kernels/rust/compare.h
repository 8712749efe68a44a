// Comparisons, and the methods of `Ordering`, which is an `i8`.
#pragma once

#include "keys.h"
#include "rust/number.h"
#include "rust/reference.h"

namespace anywarp::rust {

template <class T>
inline constexpr bool is_scalar = is_integer<T> || is_float<T> || is_same<T, Bool>;

// Compares parts until two differ. `order` is then -1, 1, or `unordered` for a NaN.
struct Lexical {
  static constexpr i8 unordered = 2;
  i8 order = 0;

  template <class T>
  AW_DEVICE bool operator()(const T& a, const T& b) {
    if constexpr (is_scalar<T>) {
      order = a < b ? -1 : a > b ? 1 : a == b ? 0 : unordered;
      return order == 0;
    } else {
      return a.all_pairs(b, *this);
    }
  }
  template <class T, u64 N>
  AW_DEVICE bool operator()(const Array<T, N>& a, const Array<T, N>& b) {
    for (u64 i = 0; i < N; ++i) {
      if (!(*this)(a.items[i], b.items[i])) return false;
    }
    return true;
  }
  template <class T>
  AW_DEVICE bool operator()(const Slice<T>& a, const Slice<T>& b) {
    for (u64 i = 0; i < lesser(a.length, b.length); ++i) {
      if (!(*this)(a.items[i], b.items[i])) return false;
    }
    return (*this)(a.length, b.length);
  }
  template <class T>
  AW_DEVICE bool operator()(const Ref<T>& a, const Ref<T>& b) {
    return (*this)(*a, *b);
  }
  AW_DEVICE bool operator()(const Unit&, const Unit&) { return true; }
  template <class T>
  AW_DEVICE bool operator()(const Option<T>& a, const Option<T>& b) {
    return (*this)(a.present, b.present) && (!a.present || (*this)(a.value, b.value));
  }
};

template <class T>
AW_DEVICE i8 cmp(const T& a, const T& b) {
  Lexical lexical;
  lexical(a, b);
  return lexical.order;
}
template <class T>
AW_DEVICE Option<i8> partial_cmp(const T& a, const T& b) {
  const i8 order = cmp(a, b);
  return {order, order != Lexical::unordered};
}

#define AW_COMPARISON(name, symbol, if_unordered)                 \
  template <class T>                                              \
  AW_DEVICE Bool name(const T& a, const T& b) {                   \
    if constexpr (is_scalar<T>) {                                 \
      return a symbol b;                                          \
    } else {                                                      \
      const Option<i8> order = partial_cmp(a, b);                 \
      return order.present ? order.value symbol 0 : if_unordered; \
    }                                                             \
  }                                                               \
  AW_DEVICE Bool is_##name(i8 order) { return order symbol 0; }

AW_COMPARISON(eq, ==, false)
AW_COMPARISON(ne, !=, true)
AW_COMPARISON(lt, <, false)
AW_COMPARISON(le, <=, false)
AW_COMPARISON(gt, >, false)
AW_COMPARISON(ge, >=, false)

#undef AW_COMPARISON

template <class A, class B>
AW_DEVICE Bool same_items(const A& a, const B& b) {
  return slice_of(a).length == slice_of(b).length && cmp(slice_of(a), slice_of(b)) == 0;
}
template <class T>
AW_DEVICE Bool eq(const Slice<T>& a, const Slice<T>& b) {
  return same_items(a, b);
}

template <class Key>
AW_DEVICE Bool ties(const Key& a, const Key& b) {
  return keys_tie(a, b);
}
template <class Key>
AW_DEVICE u64 hash_of(const Key& key, u64 seed) {
  return hash_key(key, seed);
}

// A lone name in a pattern is a constant, or a new `Variable`, which every value fits.
struct Variable {};

template <class T, class Name>
AW_DEVICE bool fits(const T& value, const Name& name) {
  if constexpr (is_same<Name, Variable>) {
    return true;
  } else {
    return eq(peel(value), peel(name));
  }
}
// What the name stands for once it fits. A constant 0.0 stays that, though -0.0 fits it.
template <class T, class Name>
AW_DEVICE auto named(const T& value, const Name& name) {
  if constexpr (is_same<Name, Variable>) {
    return value;
  } else {
    return name;
  }
}

AW_DEVICE i8 reverse(i8 order) { return -order; }
AW_DEVICE i8 then(i8 order, i8 next) { return order ? order : next; }

template <class T>
AW_DEVICE Option<T> some(const T& value) {
  return {value, true};
}
template <class Truth, class T>
AW_DEVICE Option<T> then_some(const Truth& present, const T& value) {
  return {value, peel(present)};
}

template <class T>
AW_DEVICE Option<T> only_if(const Option<T>& option, Bool is_kept) {
  return {option.value, bool(option.present & is_kept)};
}
template <class Pair, class A, class B>
AW_DEVICE Option<Pair> both(const Option<A>& a, const Option<B>& b) {
  Pair pair{};
  assign(pair.f0, a.value);
  assign(pair.f1, b.value);
  return {pair, bool(a.present & b.present)};
}

}  // namespace anywarp::rust
