// CUDA's reductions of one word over the lanes of a mask, at any warp width.
#pragma once

#include "dialect/warp.h"

#ifndef AW_HAS_WARP_REDUCE

namespace anywarp::dialect {

template <class T, class Op>
AW_DEVICE T reduce_lanes(Mask mask, T value, Op op AW_CALLER) {
  target::LaneMask left = target::ballot(mask.lanes, true AW_PASS_CALLER);
  if (!~left) {
    for (int bit = 1; bit < target::warp_size; bit *= 2) {
      value = op(value, shfl_xor(mask, value, bit, target::warp_size AW_PASS_CALLER));
    }
    return value;
  }
  T total = read_lane(mask, value, target::trailing_zeros(left) AW_PASS_CALLER);
  while (left &= left - 1) {
    total = op(total, read_lane(mask, value, target::trailing_zeros(left) AW_PASS_CALLER));
  }
  return total;
}

#define AW_REDUCE(name, result)                                                                    \
  template <class T>                                                                               \
  AW_DEVICE auto reduce_##name(Mask mask, T value AW_CALLER) {                                     \
    using Word = decltype(+value);                                                                 \
    static_assert(sizeof(Word) == 4 && Word(1) / 2 == 0, "it reduces 32-bit integers");            \
    return reduce_lanes(mask, +value, [](Word a, Word b) { return Word(result); } AW_PASS_CALLER); \
  }
AW_REDUCE(add, u32(a) + b)
AW_REDUCE(min, b < a ? b : a)
AW_REDUCE(max, a < b ? b : a)
AW_REDUCE(bit_and, a& b)
AW_REDUCE(bit_or, a | b)
AW_REDUCE(bit_xor, a ^ b)
#undef AW_REDUCE

}  // namespace anywarp::dialect

#define __reduce_add_sync anywarp::dialect::reduce_add
#define __reduce_min_sync anywarp::dialect::reduce_min
#define __reduce_max_sync anywarp::dialect::reduce_max
#define __reduce_and_sync anywarp::dialect::reduce_bit_and
#define __reduce_or_sync anywarp::dialect::reduce_bit_or
#define __reduce_xor_sync anywarp::dialect::reduce_bit_xor

#endif
