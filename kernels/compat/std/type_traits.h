// Stands in for `<type_traits>`.
#pragma once

#include "compat/std/base.h"
#include "item.h"

// clang-format off
namespace std {

template <class T, T Value>
struct integral_constant {
  static constexpr T value = Value;
  using value_type = T;
  using type = integral_constant;
  AW_HOST_DEVICE constexpr operator T() const { return Value; }
  AW_HOST_DEVICE constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;

template <class T> struct type_identity { using type = T; };
template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> : type_identity<T> {};
template <bool Is, class T = void> using enable_if_t = typename enable_if<Is, T>::type;
template <bool Is, class A, class B> struct conditional : type_identity<anywarp::Conditional<Is, A, B>> {};
template <bool Is, class A, class B> using conditional_t = anywarp::Conditional<Is, A, B>;

template <class T> AW_HOST_DEVICE T&& declval();

// A change of type that gives this result unless a specialisation follows.
#define AW_CHANGE(name, ...)                                           \
  template <class T> struct name : type_identity<__VA_ARGS__> {};      \
  template <class T> using name##_t = typename name<T>::type;
#define AW_WHEN(name, Pattern, ...) template <class T> struct name<Pattern> : type_identity<__VA_ARGS__> {};
// A test of one type, or of several.
#define AW_TEST(name, ...)                                             \
  template <class T> struct name : bool_constant<(__VA_ARGS__)> {};    \
  template <class T> inline constexpr bool name##_v = name<T>::value;
#define AW_RELATION(name, ...)                                                     \
  template <class T, class... More> struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class T, class... More> inline constexpr bool name##_v = name<T, More...>::value;

template <class A, class B> struct is_same : bool_constant<anywarp::is_same<A, B>> {};
template <class A, class B> inline constexpr bool is_same_v = is_same<A, B>::value;

AW_CHANGE(remove_const, T) AW_WHEN(remove_const, const T, T)
AW_CHANGE(remove_volatile, T) AW_WHEN(remove_volatile, volatile T, T)
AW_CHANGE(remove_cv, remove_const_t<remove_volatile_t<T>>)
AW_CHANGE(remove_reference, T) AW_WHEN(remove_reference, T&, T) AW_WHEN(remove_reference, T&&, T)
AW_CHANGE(remove_cvref, remove_cv_t<remove_reference_t<T>>)
AW_CHANGE(remove_pointer, T) AW_WHEN(remove_pointer, T*, T) AW_WHEN(remove_pointer, T* const, T)
AW_CHANGE(remove_extent, T) AW_WHEN(remove_extent, T[], T)
template <class T, size_t N> struct remove_extent<T[N]> : type_identity<T> {};
AW_CHANGE(add_const, const T)
AW_CHANGE(add_pointer, remove_reference_t<T>*)
AW_CHANGE(add_lvalue_reference, T&)
AW_CHANGE(add_rvalue_reference, T&&)
AW_CHANGE(underlying_type, __underlying_type(T))

AW_TEST(is_const, !is_same_v<T, remove_const_t<T>>)
AW_TEST(is_volatile, !is_same_v<T, remove_volatile_t<T>>)
AW_TEST(is_reference, !is_same_v<T, remove_reference_t<T>>)
AW_TEST(is_lvalue_reference, false) template <class T> struct is_lvalue_reference<T&> : true_type {};
AW_TEST(is_rvalue_reference, is_reference_v<T> && !is_lvalue_reference_v<T>)
AW_TEST(is_pointer, !is_same_v<T, remove_pointer_t<T>>)
AW_TEST(is_array, !is_same_v<T, remove_extent_t<T>>)
AW_TEST(is_function, !is_const_v<const T> && !is_reference_v<T>)
AW_TEST(is_void, is_same_v<remove_cv_t<T>, void>)
AW_TEST(is_null_pointer, is_same_v<remove_cv_t<T>, nullptr_t>)
AW_TEST(is_integral, anywarp::is_integer<remove_cv_t<T>> || is_same_v<remove_cv_t<T>, bool>)
AW_TEST(is_floating_point, is_same_v<remove_cv_t<T>, float> || is_same_v<remove_cv_t<T>, double> ||
                           is_same_v<remove_cv_t<T>, long double>)
AW_TEST(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
AW_TEST(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
AW_TEST(is_signed, anywarp::is_signed_integer<remove_cv_t<T>> || is_floating_point_v<T>)
AW_TEST(is_unsigned, is_arithmetic_v<T> && !is_signed_v<T>)
AW_TEST(is_enum, __is_enum(T))
AW_TEST(is_class, __is_class(T))
AW_TEST(is_union, __is_union(T))
AW_TEST(is_empty, __is_empty(T))
AW_TEST(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> || is_null_pointer_v<T>)
AW_TEST(is_pod, __is_pod(T))
AW_TEST(is_trivial, __is_trivial(T))
AW_TEST(is_trivially_copyable, __is_trivially_copyable(T))
AW_TEST(is_standard_layout, __is_standard_layout(T))
AW_TEST(is_default_constructible, __is_constructible(T))
AW_TEST(is_copy_constructible, __is_constructible(T, const T&))
AW_TEST(is_move_constructible, __is_constructible(T, T&&))
AW_TEST(is_copy_assignable, __is_assignable(T&, const T&))
AW_TEST(is_trivially_default_constructible, __is_trivially_constructible(T))
AW_TEST(is_trivially_copy_constructible, __is_trivially_constructible(T, const T&))
AW_TEST(is_trivially_copy_assignable, __is_trivially_assignable(T&, const T&))
AW_RELATION(is_constructible, __is_constructible(T, More...))
AW_RELATION(is_trivially_constructible, __is_trivially_constructible(T, More...))
AW_RELATION(is_assignable, __is_assignable(T, More) && ...)
AW_RELATION(is_base_of, __is_base_of(T, More) && ...)
AW_TEST(negation, !T::value)
template <class... Tests> struct conjunction : bool_constant<(Tests::value && ...)> {};
template <class... Tests> struct disjunction : bool_constant<(Tests::value || ...)> {};
template <class... Tests> inline constexpr bool conjunction_v = conjunction<Tests...>::value;
template <class... Tests> inline constexpr bool disjunction_v = disjunction<Tests...>::value;
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> inline constexpr size_t alignment_of_v = alignof(T);

namespace detail {
template <class To> AW_HOST_DEVICE void accept(To);
template <class From, class To, class = void> inline constexpr bool converts = is_void_v<From> && is_void_v<To>;
template <class From, class To>
inline constexpr bool converts<From, To, decltype(detail::accept<To>(std::declval<From>()))> = true;

template <class T, class Long, class Other>
using SameRank = conditional_t<is_same_v<T, long> || is_same_v<T, unsigned long>, Long, Other>;
template <class T>
using Decayed = conditional_t<is_array_v<T> || is_function_v<T>, remove_extent_t<T>*, remove_cv_t<T>>;
}  // namespace detail

AW_RELATION(is_convertible, detail::converts<T, More> && ...)
AW_CHANGE(make_signed, detail::SameRank<T, long, anywarp::Signed<T>>)
AW_CHANGE(make_unsigned, detail::SameRank<T, unsigned long, anywarp::Unsigned<T>>)
AW_CHANGE(decay, detail::Decayed<remove_reference_t<T>>)

template <class T, class... More> struct common_type : decay<T> {};
template <class A, class B, class... More>
struct common_type<A, B, More...> : common_type<decltype(true ? std::declval<A>() : std::declval<B>()), More...> {};
template <class... Types> using common_type_t = typename common_type<Types...>::type;

template <class F, class... Args> using invoke_result_t = decltype(std::declval<F>()(std::declval<Args>()...));
template <class F, class... Args> struct invoke_result : type_identity<invoke_result_t<F, Args...>> {};

#undef AW_CHANGE
#undef AW_WHEN
#undef AW_TEST
#undef AW_RELATION

}  // namespace std
