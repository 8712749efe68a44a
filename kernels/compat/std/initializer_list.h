// Stands in for `<initializer_list>`, which NVRTC has built in.
#pragma once

#include "compat/std/base.h"

#ifndef __CUDACC_RTC__
// The compiler looks for it in the real `std`, which on AMD a macro hides.
#pragma push_macro("std")
#undef std
namespace std {

template <class T>
class initializer_list {
  const T* first = nullptr;
  decltype(sizeof 0) count = 0;

  AW_HOST_DEVICE constexpr initializer_list(const T* first, decltype(count) count)
      : first(first), count(count) {}

 public:
  using value_type = T;
  initializer_list() = default;
  AW_HOST_DEVICE constexpr auto size() const { return count; }
  AW_HOST_DEVICE constexpr const T* begin() const { return first; }
  AW_HOST_DEVICE constexpr const T* end() const { return first + count; }
};

}  // namespace std
#pragma pop_macro("std")
#endif
