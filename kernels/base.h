// What every kernel header starts from: the target, and small arithmetic.
#pragma once

#include "target.h"
#include "types.h"

// Marks for the simulator's checker, which hold to the end of their scope: see
// kernels-sim/machine.h.
#ifndef AW_SIM_TRACED
#define AW_ACCESSES_OF(author)
#define AW_UPDATES_ONLY(at)
#endif

namespace anywarp {

using target::LaneMask;
using target::sync_block;
using target::warp_size;

inline constexpr LaneMask all_lanes = ~LaneMask(0);

template <class T>
AW_HOST_DEVICE constexpr T lesser(T a, Exactly<T> b) {
  return b < a ? b : a;
}
template <class T>
AW_HOST_DEVICE constexpr T greater(T a, Exactly<T> b) {
  return a < b ? b : a;
}
template <class... Rest>
AW_HOST_DEVICE constexpr int greatest(int most, Rest... rest) {
  ((most = greater(most, int(rest))), ...);
  return most;
}
template <class T>
AW_HOST_DEVICE constexpr T clamp(T x, Exactly<T> low, Exactly<T> high) {
  return lesser(greater(x, low), high);
}
template <class T>
AW_HOST_DEVICE constexpr T div_ceil(T a, Exactly<T> b) {
  return a / b + (a % b != 0);
}

// The largest power of two that is at most `x`, or 1.
AW_HOST_DEVICE constexpr int floor_power_of_two(int x) {
  return x < 2 ? 1 : 2 * floor_power_of_two(x / 2);
}

// `Indices<0, 1, ..., Count - 1>`. A fold over these is straight code from the start, which
// compiles sooner than a short loop that the optimiser has to unroll.
template <int... I>
struct Indices {};

namespace detail {
template <int Count, int... I>
struct CountDown : CountDown<Count - 1, Count - 1, I...> {};
template <int... I>
struct CountDown<0, I...> {
  using Type = Indices<I...>;
};
}  // namespace detail

template <int Count>
using IndicesBelow = typename detail::CountDown<Count>::Type;

// About how many instructions an operator, a step or a reader takes for an item: its `cost`, if it
// states one. The time to compile follows the length of the code, so what costs much is not
// unrolled.
template <class T, class = void>
inline constexpr int cost_of = 0;
template <class T>
inline constexpr int cost_of<T, decltype(void(T::cost))> = T::cost;

template <class To, class From>
AW_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast keeps the size");
  To to;
  target::copy_bytes<sizeof(To)>(&to, &from);
  return to;
}

// `first ? a : b`. On variables that chooses an address, which can force both onto the stack.
template <class T>
AW_HOST_DEVICE constexpr T choose(bool first, const T& a, T b) {
  if (first) b = a;
  return b;
}

}  // namespace anywarp
