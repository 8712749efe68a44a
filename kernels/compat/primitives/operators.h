// The function objects of CUB and rocPRIM. They have C++'s meaning, where ours have Rust's.
#pragma once

#include "functional.h"

namespace anywarp::compat {

// `Name<T>` takes two `T`s, and `Name<>` any two operands. It derives from `Ours`, by which a warp
// knows to reduce integers in one instruction.
#define AW_VENDOR_OPERATOR(Name, Ours, Result, expression)                          \
  template <class T = void>                                                         \
  struct Name : Ours {                                                              \
    AW_HOST_DEVICE constexpr Result operator()(const T& a, const T& b) const {      \
      return expression;                                                            \
    }                                                                               \
  };                                                                                \
  template <>                                                                       \
  struct Name<void> : Ours {                                                        \
    template <class Left, class Right>                                              \
    AW_HOST_DEVICE constexpr auto operator()(const Left& a, const Right& b) const { \
      return expression;                                                            \
    }                                                                               \
  }

namespace operators {
AW_VENDOR_OPERATOR(plus, Plus, T, a + b);
AW_VENDOR_OPERATOR(minus, Unit, T, a - b);
AW_VENDOR_OPERATOR(multiplies, Unit, T, (a) * (b));
AW_VENDOR_OPERATOR(minimum, Min, T, b < a ? b : a);
AW_VENDOR_OPERATOR(maximum, Max, T, a < b ? b : a);
AW_VENDOR_OPERATOR(equal_to, Unit, bool, a == b);
AW_VENDOR_OPERATOR(not_equal_to, Unit, bool, a != b);
AW_VENDOR_OPERATOR(less, Unit, bool, a < b);
AW_VENDOR_OPERATOR(less_equal, Unit, bool, a <= b);
AW_VENDOR_OPERATOR(greater, Unit, bool, a > b);
AW_VENDOR_OPERATOR(greater_equal, Unit, bool, a >= b);
}  // namespace operators

#undef AW_VENDOR_OPERATOR

template <class KeyType, class ValueType>
struct KeyValuePair {
  using Key = KeyType;
  using Value = ValueType;
  using key_type = KeyType;
  using value_type = ValueType;

  KeyType key;
  ValueType value;

  KeyValuePair() = default;
  AW_HOST_DEVICE constexpr KeyValuePair(const KeyType& key, const ValueType& value)
      : key(key), value(value) {}
  AW_HOST_DEVICE bool operator!=(const KeyValuePair& b) const {
    return key != b.key || value != b.value;
  }
};

// The pair whose value goes first by `Before`, or of two equal ones that with the lesser key.
template <class Before>
struct ArgExtreme {
  template <class Pair>
  AW_HOST_DEVICE Pair operator()(const Pair& a, const Pair& b) const {
    return choose(Before{}(b.value, a.value) || (a.value == b.value && b.key < a.key), b, a);
  }
};

}  // namespace anywarp::compat
