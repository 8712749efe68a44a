// Reduces across a logical warp. Neighbours combine first, then pairs, then fours: the usual
// halving order would reorder the operands.
#pragma once

#include "block/storage.h"
#include "functional.h"
#include "warp/shuffle.h"

namespace anywarp {

namespace detail {

// Whether the target reduces a whole warp of `T` by `Op`, a kind of `Function`, in one instruction.
template <class T, class Op, class Function>
inline constexpr bool at_once =
#ifdef AW_HAS_WARP_REDUCE
    (is_same<T, u32> || is_same<T, i32>) && __is_base_of(Function, Op);
#else
    false;
#endif

template <class T, class Op>
inline constexpr bool reduces_at_once =
    at_once<T, Op, Plus> || at_once<T, Op, Min> || at_once<T, Op, Max>;

template <class T, class Op>
AW_DEVICE T reduce_at_once(T item) {
#ifdef AW_HAS_WARP_REDUCE
  if constexpr (at_once<T, Op, Plus>) item = target::warp_sum(all_lanes, item);
  if constexpr (at_once<T, Op, Min>) item = target::warp_min(all_lanes, item);
  if constexpr (at_once<T, Op, Max>) item = target::warp_max(all_lanes, item);
#endif
  return item;
}

// Sums the caller's item and those of the `reach` lanes after it, where `reach < Width`.
template <int Width, class T, class Op>
AW_DEVICE T reduce_lanes(T item, Op& op, int reach, LaneMask members) {
  repeat<T, doublings(Width)>([&](int step) {
    const T later = shuffle_down(item, 1 << step, members);
    if (reach >= 1 << step) item = op(item, later);
  });
  return item;
}

}  // namespace detail

// Every lane of the logical warp calls. Only the first `valid_lanes`, at least one, hold items.
template <class T, int Width = warp_size>
struct WarpReduce {
  struct Storage {};

  // The sum, in the first lane.
  template <class Op>
  static AW_DEVICE T reduce(T item, Op op) {
    if constexpr (Width == warp_size && detail::reduces_at_once<T, Op>) {
      return detail::reduce_at_once<T, Op>(item);
    } else if constexpr (Width == floor_power_of_two(Width) && is_commutative<Op>) {
      // Every partner holds real items, and their order is no matter, so no step needs a condition.
      detail::repeat<T, detail::doublings(Width)>(
          [&](int step) { item = op(item, shuffle_xor(item, 1 << step, Team::members())); });
      return item;
    } else {
      return reduce(item, op, Width);
    }
  }
  template <class Op>
  static AW_DEVICE T reduce(const T& item, Op op, int valid_lanes) {
    const int reach = lesser(valid_lanes, Width) - 1 - Team::rank();
    return detail::reduce_lanes<Width>(item, op, reach, Team::members());
  }

  // The sum, in every lane.
  template <class Op>
  static AW_DEVICE T all_reduce(T item, Op op) {
    const T sum = reduce(item, op);
    return Width == warp_size && detail::reduces_at_once<T, Op> ? sum : broadcast<Width>(sum, 0);
  }
  template <class Op>
  static AW_DEVICE T all_reduce(const T& item, Op op, int valid_lanes) {
    return broadcast<Width>(reduce(item, op, valid_lanes), 0);
  }

  // Each segment's sum, in its first lane. A segment ends at each lane whose `tail` is true.
  template <class Op>
  static AW_DEVICE T tail_segmented(const T& item, bool tail, Op op) {
    return up_to(target::ballot(Team::members(), tail), item, op);
  }

  // The same, where a segment starts at each lane whose `head` is true.
  template <class Op>
  static AW_DEVICE T head_segmented(const T& item, bool head, Op op) {
    return up_to(target::ballot(Team::members(), head) >> 1, item, op);
  }

  AW_IGNORING_STORAGE(reduce, 1)
  AW_IGNORING_STORAGE(all_reduce, 1)
  AW_IGNORING_STORAGE(tail_segmented, 1)
  AW_IGNORING_STORAGE(head_segmented, 1)

 private:
  using Team = Warp<Width>;

  template <class Op>
  static AW_DEVICE T up_to(LaneMask tails, const T& item, Op& op) {
    const int reach = lesser(lowest_lane(tails >> lane_id()), Width - 1 - Team::rank());
    return detail::reduce_lanes<Width>(item, op, reach, Team::members());
  }
};

}  // namespace anywarp
