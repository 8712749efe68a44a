// Stands in for `<utility>`, and for what a kernel can use of `<algorithm>`, `<functional>` and
// `<array>`.
#pragma once

#include "compat/std/initializer_list.h"
#include "compat/std/type_traits.h"

namespace std {

#ifndef __CUDACC_RTC__  // NVRTC has these two.
template <class T>
AW_HOST_DEVICE constexpr remove_reference_t<T>&& move(T&& x) {
  return static_cast<remove_reference_t<T>&&>(x);
}
template <class T>
AW_HOST_DEVICE constexpr T&& forward(remove_reference_t<T>& x) {
  return static_cast<T&&>(x);
}
#endif

template <class T, class U = T>
AW_HOST_DEVICE constexpr T exchange(T& x, U&& value) {
  T old = static_cast<T&&>(x);
  x = static_cast<U&&>(value);
  return old;
}
template <class T>
AW_HOST_DEVICE constexpr void swap(T& a, T& b) {
  b = std::exchange(a, static_cast<T&&>(b));
}

template <class T, T... Values>
struct integer_sequence {
  using value_type = T;
  AW_HOST_DEVICE static constexpr size_t size() { return sizeof...(Values); }
};
namespace detail {
template <class T, int... I>
AW_HOST_DEVICE integer_sequence<T, T(I)...> sequence_of(anywarp::Indices<I...>);
}
template <class T, T Count>
using make_integer_sequence = decltype(detail::sequence_of<T>(anywarp::IndicesBelow<Count>()));
template <size_t... Values>
using index_sequence = integer_sequence<size_t, Values...>;
template <size_t Count>
using make_index_sequence = make_integer_sequence<size_t, Count>;
template <class... Types>
using index_sequence_for = make_index_sequence<sizeof...(Types)>;

template <class A, class B>
struct pair {
  using first_type = A;
  using second_type = B;
  A first;
  B second;

  pair() = default;
  AW_HOST_DEVICE constexpr pair(const A& first, const B& second) : first(first), second(second) {}
  template <class C, class D>
  AW_HOST_DEVICE constexpr pair(const pair<C, D>& other)
      : first(other.first), second(other.second) {}

  AW_HOST_DEVICE constexpr bool operator==(const pair& b) const {
    return first == b.first && second == b.second;
  }
  AW_HOST_DEVICE constexpr bool operator!=(const pair& b) const { return !(*this == b); }
  AW_HOST_DEVICE constexpr bool operator<(const pair& b) const {
    return first < b.first || (!(b.first < first) && second < b.second);
  }
  AW_HOST_DEVICE constexpr bool operator>(const pair& b) const { return b < *this; }
};
template <class A, class B>
AW_HOST_DEVICE constexpr pair<A, B> make_pair(A first, B second) {
  return {first, second};
}

template <class T, size_t N>
struct array {
  using value_type = T;
  T items[N ? N : 1];

  AW_HOST_DEVICE constexpr size_t size() const { return N; }
  AW_HOST_DEVICE constexpr bool empty() const { return N == 0; }
  AW_HOST_DEVICE constexpr void fill(const T& value) {
    for (T& item : items) item = value;
  }
#define AW_ACCESS(qualifier)                                                                \
  AW_HOST_DEVICE constexpr qualifier T& operator[](size_t i) qualifier { return items[i]; } \
  AW_HOST_DEVICE constexpr qualifier T& front() qualifier { return items[0]; }              \
  AW_HOST_DEVICE constexpr qualifier T& back() qualifier { return items[N - 1]; }           \
  AW_HOST_DEVICE constexpr qualifier T* data() qualifier { return items; }                  \
  AW_HOST_DEVICE constexpr qualifier T* begin() qualifier { return items; }                 \
  AW_HOST_DEVICE constexpr qualifier T* end() qualifier { return items + N; }
  AW_ACCESS()
  AW_ACCESS(const)
#undef AW_ACCESS
};

// A function object for two `T`, or with no `T` for any two values.
#define AW_FUNCTION_OBJECT(name, Result, ...)                                  \
  template <class T = void>                                                    \
  struct name {                                                                \
    AW_HOST_DEVICE constexpr Result operator()(const T& a, const T& b) const { \
      return __VA_ARGS__;                                                      \
    }                                                                          \
  };                                                                           \
  template <>                                                                  \
  struct name<void> {                                                          \
    template <class A, class B>                                                \
    AW_HOST_DEVICE constexpr auto operator()(const A& a, const B& b) const {   \
      return __VA_ARGS__;                                                      \
    }                                                                          \
  };
AW_FUNCTION_OBJECT(plus, T, a + b)
AW_FUNCTION_OBJECT(minus, T, a - b)
AW_FUNCTION_OBJECT(multiplies, T, a* b)
AW_FUNCTION_OBJECT(divides, T, a / b)
AW_FUNCTION_OBJECT(modulus, T, a % b)
AW_FUNCTION_OBJECT(bit_and, T, a& b)
AW_FUNCTION_OBJECT(bit_or, T, a | b)
AW_FUNCTION_OBJECT(bit_xor, T, a ^ b)
AW_FUNCTION_OBJECT(logical_and, bool, a&& b)
AW_FUNCTION_OBJECT(logical_or, bool, a || b)
AW_FUNCTION_OBJECT(equal_to, bool, a == b)
AW_FUNCTION_OBJECT(not_equal_to, bool, a != b)
AW_FUNCTION_OBJECT(less, bool, a < b)
AW_FUNCTION_OBJECT(less_equal, bool, a <= b)
AW_FUNCTION_OBJECT(greater, bool, a > b)
AW_FUNCTION_OBJECT(greater_equal, bool, a >= b)

#define AW_EXTREME(name, left, right)                                            \
  template <class T, class Less>                                                 \
  AW_HOST_DEVICE constexpr const T& name(const T& a, const T& b, Less is_less) { \
    return is_less(left, right) ? b : a;                                         \
  }                                                                              \
  template <class T>                                                             \
  AW_HOST_DEVICE constexpr const T& name(const T& a, const T& b) {               \
    return left < right ? b : a;                                                 \
  }                                                                              \
  template <class T>                                                             \
  AW_HOST_DEVICE constexpr T name(initializer_list<T> values) {                  \
    T best = *values.begin();                                                    \
    for (const T& value : values) best = std::name(best, value);                 \
    return best;                                                                 \
  }
AW_EXTREME(min, b, a)
AW_EXTREME(max, a, b)
#undef AW_EXTREME

template <class T>
AW_HOST_DEVICE constexpr const T& clamp(const T& x, const T& low, const T& high) {
  return x < low ? low : high < x ? high : x;
}

}  // namespace std

#undef AW_FUNCTION_OBJECT
