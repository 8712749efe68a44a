// Structs and enums. The macros cannot tell a struct's name from a variant's, so both go through a
// type that `Value::variant` names: it `matches` a value, `select`s its variant in one that is
// zero, and finds its `fields`, or its `first` if they have no names.
#pragma once

#include "rust/reference.h"

namespace anywarp::rust {

// Any struct.
struct Whole {
  template <class T>
  AW_DEVICE static bool matches(const T&) {
    return true;
  }
  template <class T>
  AW_DEVICE static void select(T&) {}
  template <class T>
  AW_DEVICE static T& fields(T& record) {
    return record;
  }
  template <class T>
  AW_DEVICE static auto& first(T& record) {
    return record.f0;
  }
};

// One variant of an enum that `src/item/layout.rs` has defined.
template <class Fields>
struct Variant {
  template <class Enum>
  AW_DEVICE static bool matches(const Enum& item) {
    return item.known_tag() == Fields::own_tag();
  }
  template <class Enum>
  AW_DEVICE static void select(Enum& item) {
    item.tag = Fields::own_tag();
  }
  template <class Enum>
  AW_DEVICE static Fields& fields(Enum& item) {
    return Fields::in(item);
  }
  template <class Enum>
  AW_DEVICE static auto& first(Enum& item) {
    return fields(item).f0;
  }
  template <class Enum>
  AW_DEVICE static Enum make(const Fields& given) {
    Enum item{};
    target::copy_bytes<sizeof(Fields)>(&item, &given);
    return item;
  }
};

// `Result`, with the names that `Option` has.
template <class T, class E>
struct Either {
  T value;
  E error;
  Bool present;

  template <class Visit>
  AW_DEVICE bool all_pairs(const Either& other, Visit&& visit) const {
    return visit(other.present, present) &&
           (present ? visit(value, other.value) : visit(error, other.error));
  }
};

// `Some` and `Ok`, or else `None` and `Err`.
template <bool Is>
struct Present {
  template <class T>
  AW_DEVICE static bool matches(const T& option) {
    return bool(option.present) == Is;
  }
  template <class T>
  AW_DEVICE static void select(T& option) {
    option.present = Is;
  }
  template <class T>
  AW_DEVICE static auto& first(T& option) {
    if constexpr (Is) {
      return option.value;
    } else {
      return option.error;
    }
  }
};

template <class T>
struct Range {
  T f_start, f_end;
};

template <class T>
AW_DEVICE Range<T> range(const T& start, const T& end) {
  return {start, end};
}

// Every iterator that wraps another.
template <class Inner, class With, class State>
struct Adaptor {
  Inner f_inner;
  With f_with;
  State f_state;
};

template <class Inner, class With, class State>
AW_DEVICE Adaptor<Inner, With, State> adapt(const Inner& inner, const With& with,
                                            const State& state) {
  return {inner, with, state};
}

}  // namespace anywarp::rust
