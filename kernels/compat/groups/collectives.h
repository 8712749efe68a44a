// What the threads of a cooperative group do together: reduce, scan and copy.
#pragma once

#include "compat/groups/groups.h"

namespace cooperative_groups {

// `less` and `greater` give the value, not a `bool`.
#define AW_OPERATOR(name, ...)                                     \
  template <class T>                                               \
  struct name {                                                    \
    AW_DEVICE T operator()(T a, T b) const { return __VA_ARGS__; } \
  };
AW_OPERATOR(plus, a + b)
AW_OPERATOR(less, b < a ? b : a)
AW_OPERATOR(greater, a < b ? b : a)
AW_OPERATOR(bit_and, a& b)
AW_OPERATOR(bit_or, a | b)
AW_OPERATOR(bit_xor, a ^ b)
#undef AW_OPERATOR

template <unsigned Size, class T, class Op = plus<T>>
AW_DEVICE auto inclusive_scan(
    const detail::Exchanging<Size>& group, T value, Op op = {} AW_CALLER) {
  auto sum = static_cast<decltype(op(value, value))>(value);
  for (unsigned distance = 1; distance < (Size ? Size : group.size()); distance *= 2) {
    const auto earlier = group.shfl_up(sum, distance AW_PASS_CALLER);
    if (distance <= group.thread_rank()) sum = op(earlier, sum);
  }
  return sum;
}

// The first thread gets `T()`, whatever the operator.
template <unsigned Size, class T, class Op = plus<T>>
AW_DEVICE auto exclusive_scan(
    const detail::Exchanging<Size>& group, T value, Op op = {} AW_CALLER) {
  const auto sum = group.shfl_up(inclusive_scan(group, value, op AW_PASS_CALLER), 1 AW_PASS_CALLER);
  return group.thread_rank() == 0 ? decltype(sum)() : sum;
}

// Every thread gets the result. A tile adds in the order that CUDA's does.
template <unsigned Size, class T, class Op>
AW_DEVICE auto reduce(const detail::Exchanging<Size>& group, T value, Op op AW_CALLER) {
  if constexpr (Size == 0) {
    return group.shfl(inclusive_scan(group, value, op AW_PASS_CALLER),
                      group.size() - 1 AW_PASS_CALLER);
  } else {
    auto sum = static_cast<decltype(op(value, value))>(value);
    AW_UNROLL
    for (unsigned bit = Size / 2; bit > 0; bit /= 2)
      sum = op(sum, group.shfl_xor(sum, bit AW_PASS_CALLER));
    return sum;
  }
}

template <class Group, class Function, class... Args>
AW_DEVICE void invoke_one(const Group& group, Function&& function, Args&&... args) {
  if (group.thread_rank() == 0) function(static_cast<Args&&>(args)...);
}
template <class Group, class Function, class... Args>
AW_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Args&&... args) {
  decltype(function(static_cast<Args&&>(args)...)) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Args&&>(args)...);
  return group.shfl(result, 0);
}

// Each thread copies its share at once, so `wait` is only the barrier.
template <class Group, class T>
AW_DEVICE void memcpy_async(const Group& group, T* to, size_t room, const T* from, size_t count) {
  for (size_t i = group.thread_rank(); i < room && i < count; i += group.size()) to[i] = from[i];
}
template <class Group, class T>
AW_DEVICE void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
  const size_t count = bytes / sizeof(T), rest = bytes % sizeof(T);
  memcpy_async(group, to, count, from, count);
  memcpy_async(group, reinterpret_cast<char*>(to + count), rest,
               reinterpret_cast<const char*>(from + count), rest);
}
template <class Group>
AW_DEVICE void memcpy_async(const Group& group, void* to, const void* from, size_t bytes) {
  memcpy_async(group, static_cast<char*>(to), bytes, static_cast<const char*>(from), bytes);
}
template <class Group>
AW_DEVICE void wait(const Group& group AW_CALLER) {
  group.sync(AW_PASS_ONLY_CALLER);
}
template <unsigned Stages, class Group>
AW_DEVICE void wait_prior(const Group& group AW_CALLER) {
  group.sync(AW_PASS_ONLY_CALLER);
}

}  // namespace cooperative_groups
