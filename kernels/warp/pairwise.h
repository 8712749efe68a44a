// A warp's parts of a pairwise sum: the sum of the largest power of two of items, plus that of the
// rest. The grouping follows the items' indices alone, so it is the same at any warp width.
#pragma once

#include "bits.h"
#include "functional.h"
#include "warp/shuffle.h"

namespace anywarp {

// Calls `visit` in every lane with the `value` of each of `lanes`, from the lowest up. `Batch`
// shuffles are in flight at once.
template <int Batch, class T, class Visit>
AW_DEVICE void for_each_lane(u32 lanes, const T& value, Visit visit) {
  AW_NO_UNROLL
  while (lanes != 0) {
    T values[Batch];
    u32 rest = lanes;
    AW_UNROLL
    for (int i = 0; i < Batch; ++i, rest &= rest - 1) {
      values[i] = shuffle(value, target::trailing_zeros(rest) % warp_size);
    }
    AW_UNROLL
    for (int i = 0; i < Batch; ++i, lanes &= lanes - 1) {
      if (lanes != 0) visit(values[i]);
    }
  }
}

// Adds the caller's item and that of the lane whose id differs in `bit`, the lower lane's first.
template <class T, class Op>
AW_DEVICE T add_across_lanes(const T& own, const T& other, int bit, const Op& op) {
  if constexpr (is_commutative<Op>) return op(own, other);
  const bool is_upper = lane_id() & bit;
  return op(choose(is_upper, other, own), choose(is_upper, own, other));
}

// The sum of `Rounds` rounds of items, in every lane. `get(r)` is the caller's item of round `r`,
// and a round's items lie in the order of the lanes. `Rounds` is a power of two.
//
// Two lanes that add their items of one round would both do the same work. So the lower lane takes
// both items of one round and the upper both of the next, for one shuffle. Eight rounds then take
// 12 shuffles and not 40.
template <int Rounds>
struct WarpPairwise {
  static_assert(Rounds <= warp_size, "each round ends up in a lane of its own");

  template <class Get, class Op>
  static AW_DEVICE auto sum(Get get, const Op& op) {
    constexpr int round_bits = detail::doublings(Rounds), lane_bits = detail::doublings(warp_size);
    // Lane `l` now has round `l % Rounds`, summed over the `Rounds` lanes around it.
    auto sum = transposed<Rounds, 0>(get, op);
    detail::repeat<decltype(sum), lane_bits>([&](int step) {
      const int bit = 1 << (step + round_bits) % lane_bits;  // The other lanes, then the rounds.
      sum = add_across_lanes(sum, shuffle_xor(sum, bit), bit, op);
    });
    return sum;
  }

 private:
  template <int Count, int First, class Get, class Op>
  static AW_DEVICE auto transposed(Get& get, const Op& op) -> decltype(get(0)) {
    if constexpr (Count == 1) {
      return get(First);
    } else {
      constexpr int half = Count / 2;
      const auto early = transposed<half, First>(get, op);
      const auto late = transposed<half, First + half>(get, op);
      const bool is_upper = lane_id() & half;
      const auto received = shuffle_xor(choose(is_upper, early, late), half);
      return add_across_lanes(choose(is_upper, late, early), received, half, op);
    }
  }
};

// The same where each lane has `Width` neighbouring items of each round, and `item(k)` is its
// `k`th.
template <int Width, int Rounds, class Item, class Op>
AW_DEVICE auto sum_rounds(Item item, const Op& op) {
  const auto own_sum = [&](int round) {
    return detail::pairwise<Width>([&](int k) { return item(round * Width + k); }, op);
  };
  return WarpPairwise<Rounds>::sum(own_sum, op);
}

// Adds up a stream of sums. Lane `i` keeps the latest block of `2^i` of them that still waits for
// its right-hand neighbour. A whole warp calls, with the same arguments in all its lanes.
template <class T>
struct PairwiseStack {
  Option<T> block = {};
  u32 count = 0;

  // Takes the sum of the next `2^level` items. Their first index is a multiple of that.
  template <class Op>
  AW_DEVICE void push(Option<T> sum, int level, const Op& op) {
    const u32 next = count + (u32(1) << level);
    sum = prepend(count & ~next, sum, op);
    if (lane_id() == target::trailing_zeros(next)) block = sum;
    count = next;
  }

  template <class Op>
  AW_DEVICE Option<T> total(const Op& op) const {
    return prepend(count, {}, op);
  }

 private:
  template <class Op>
  AW_DEVICE Option<T> prepend(u32 levels, Option<T> sum, const Op& op) const {
    for_each_lane<1>(levels, block,
                     [&](const auto& earlier) { sum = OnOptions<Op>{op}(earlier, sum); });
    return sum;
  }
};

}  // namespace anywarp
