// References and slices, and the conversions that Rust makes without being asked.
//
// The borrow checker has been through the host's body, so nothing here is `const`.
#pragma once

#include "item.h"

namespace anywarp::rust {

// `[T]`: the items themselves, as a place.
template <class T>
struct Slice {
  T* items;
  u64 length;
};

// `&T` and `&mut T`.
template <class T>
struct Ref {
  T* at;

  AW_DEVICE T& operator*() const { return *at; }
};
template <class T>
struct Ref<Slice<T>> {
  Slice<T> slice;

  AW_DEVICE Slice<T>& operator*() const { return const_cast<Slice<T>&>(slice); }
};

// Stands for a type that holds a closure.
struct Unnamed {};

template <class T>
inline constexpr bool is_unnamed = is_same<T, Unnamed>;
template <class T>
inline constexpr bool is_unnamed<Ref<T>> = is_unnamed<T>;

// How many references lead to what is no reference.
template <class T>
inline constexpr int depth = 0;
template <class T>
inline constexpr int depth<Ref<T>> = 1 + depth<T>;

template <class T>
AW_DEVICE Ref<T> borrow(const T& place) {
  return {const_cast<T*>(&place)};
}
template <class T>
AW_DEVICE Ref<Slice<T>> borrow(const Slice<T>& slice) {
  return {slice};
}

// What is behind all the references.
template <class T>
AW_DEVICE auto& peel(const T& value) {
  if constexpr (depth<T> == 0) {
    return const_cast<T&>(value);
  } else {
    return peel(*value);
  }
}

template <class T>
AW_DEVICE Slice<T> slice_of(const Slice<T>& slice) {
  return slice;
}
template <class T, u64 N>
AW_DEVICE Slice<T> slice_of(const Array<T, N>& array) {
  return {const_cast<T*>(array.items), N};
}

template <class T>
inline constexpr bool is_slice_reference = false;
template <class T>
inline constexpr bool is_slice_reference<Ref<Slice<T>>> = true;

// `value` where Rust expects a `To`. An expression that never finishes, such as `return`, has every
// type in Rust and is a `Unit` here.
template <class To, class From>
AW_DEVICE auto coerce(const From& value) {
  if constexpr (is_same<To, From>) {
    return value;
  } else if constexpr (is_slice_reference<To> && !is_same<From, Unit>) {
    return To{slice_of(peel(value))};
  } else if constexpr (depth<From> > depth<To>) {
    return coerce<To>(*value);
  } else if constexpr (is_same<From, Unit>) {
    return To{};
  } else if constexpr (depth<From> < depth<To>) {
    return coerce<To>(borrow(value));
  } else if constexpr (is_unnamed<To>) {
    return value;
  } else {
    // An operator that is built in returns C++'s `bool`.
    static_assert(depth<To> == 0, "a device does not follow `Deref`: name the field");
    const To converted = value;
    return converted;
  }
}

template <class T, class From>
AW_DEVICE void assign(T& place, const From& value) {
  if constexpr (!is_same<From, Unit>) place = coerce<T>(value);
}

// What a pattern's variable gets: a reference to `part` if it was reached through one.
template <class T, class... Around>
AW_DEVICE auto bind(const T& part, const Around&...) {
  if constexpr ((depth<Around> + ...) > 0) {
    return borrow(part);
  } else {
    return part;
  }
}

template <class T>
AW_DEVICE T identity(const T& value) {
  return value;
}
template <class T>
AW_DEVICE Unit nothing(const T&) {
  return {};
}

}  // namespace anywarp::rust
