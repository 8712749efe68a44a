// Uses the standard library's headers, and HIP's vectors.
#include <hip/hip_math_constants.h>
#include <hip/hip_runtime.h>
#include <math_constants.h>
#include <stdbool.h>
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cuda/std/limits>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "hip/hip_bfloat16.h"

template <class T>
using Limits = cuda::std::numeric_limits<T>;
static_assert(Limits<int8_t>::min() == INT8_MIN && Limits<uint64_t>::max() == UINT64_MAX);
static_assert(Limits<long>::lowest() == LONG_MIN && Limits<size_t>::max() == SIZE_MAX);
static_assert(Limits<float>::digits == FLT_MANT_DIG && Limits<double>::digits10 == DBL_DIG);
static_assert(Limits<float>::infinity() > FLT_MAX && Limits<const bool>::max());
#if UINTPTR_MAX != UINT64_C(0xffffffffffffffff)
#error "the preprocessor can compare the limits"
#endif

enum class Small : uint8_t {};
struct Two {
  char first;
  double second;
};
static_assert(std::is_same_v<std::decay_t<const int (&)[3]>, const int*>);
static_assert(std::is_same_v<std::make_unsigned_t<long>, unsigned long>);
static_assert(std::is_same_v<std::common_type_t<char, float, int>, float>);
static_assert(std::is_same_v<std::underlying_type_t<Small>, unsigned char>);
static_assert(std::is_same_v<std::make_index_sequence<2>, std::index_sequence<0, 1>>);
static_assert(std::is_convertible_v<int, float> && !std::is_convertible<Small, int>::value);
static_assert(std::is_signed_v<float> && std::is_unsigned_v<bool> && !std::is_arithmetic_v<Small>);
static_assert(std::is_trivially_copyable_v<__half2> && sizeof(pow(1.0f, 2)) == sizeof(float));
static_assert(offsetof(Two, second) == 8);

template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0>
__device__ int kind(T) {
  return 1;
}
template <class T, typename std::enable_if<std::is_integral<T>::value, int>::type = 0>
__device__ int kind(T) {
  return 2;
}

#define CHECK(...) \
  if (!(__VA_ARGS__)) return __LINE__

__device__ int first_failure(int two) {
  assert(two == 2);
  CHECK(kind(1.0) == 1 && kind(two) == 2);
  CHECK(std::max(two, 3) == 3 && std::min({5, two, 4}) == 2 && std::clamp(9, 0, two) == 2);
  CHECK(std::abs(std::sqrt(float(two)) - M_SQRT2) < 1e-6 && std::isinf(CUDART_INF_F * two));
  CHECK(max(1ll * two, (1ull << 60) + 1) % 2 == 1 && min(3u, two) << 1 == 4);
  CHECK(HIP_PI_F == float(M_PI) && std::ldexp(1.5f, two) == 6);

  std::array<int, 3> items = {1, two, 3};
  std::swap(items[0], items.back());
  const auto [first, last] = std::make_pair(items.front(), std::move(items[2]));
  CHECK(first == 3 && last == 1 && std::plus<>()(first, 0.5) == 3.5);

  CHECK(*new (&items[1]) int(7) == 7 && items[1] == 7);

  CHECK(float(Limits<__half>::max()) == 65504 && float(Limits<__half>::epsilon()) == 0x1p-10);
  CHECK(float(Limits<__hip_bfloat16>::min()) == FLT_MIN);
  CHECK(hip_bfloat16(1.5f) * hip_bfloat16(two) == 3);

  __shared__ float one, four[4], another;
  one = another = two;
  *reinterpret_cast<float4*>(four) = make_float4(1, one, 3, 2 * another);
  float4 v = *reinterpret_cast<float4*>(four);
  v += 2.0f * v - make_float4(0, 0, 0, two);
  CHECK(v == make_float4(3, 6, 9, 10) && -(make_int2(4, 6) / two) == make_int2(-2, -3));
  return 0;
}

__global__ void check(int* line, int two) { *line = first_failure(two); }
