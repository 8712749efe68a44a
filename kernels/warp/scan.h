// Scans across a logical warp, by doubling: after step `s` a lane holds the sum of the `2^s` items
// that end with its own.
#pragma once

#include "block/storage.h"
#include "warp/shuffle.h"

namespace anywarp {

// One thread's part of a scan, and the sum of all the valid items.
template <class T>
struct Scanned {
  T value;
  T aggregate;
};

// Both scans at once. The first thread has nothing before it: its `exclusive` is unspecified.
template <class T>
struct Scans {
  T inclusive;
  T exclusive;
  T aggregate;
};

namespace detail {

// Sums the caller's item and those of the `reach` lanes before it, where `reach < Width`.
template <int Width, class T, class Op>
AW_DEVICE T scan_lanes(T item, Op& op, int reach, LaneMask members) {
  repeat<T, doublings(Width)>([&](int step) {
    const T earlier = shuffle_up(item, 1 << step, members);
    if (reach < 1 << step) return;
    item = op(earlier, item);
#ifdef AW_OPAQUE
    // Else the condition becomes a choice of operand, which is one more instruction.
    if constexpr (is_same<T, u32> || is_same<T, i32>) AW_OPAQUE(item);
#endif
  });
  return item;
}

}  // namespace detail

// Every lane of the logical warp calls. Only the first `valid_lanes`, at least one, hold items;
// the others get unspecified values, and the true aggregate.
template <class T, int Width = warp_size>
struct WarpScan {
  struct Storage {};

  template <class Op>
  static AW_DEVICE T inclusive(const T& item, Op op) {
    return detail::scan_lanes<Width>(item, op, Team::rank(), Team::members());
  }
  template <class Op>
  static AW_DEVICE T inclusive(const T& item, Op op, int valid_lanes) {
    const int reach = Team::rank() < valid_lanes ? Team::rank() : 0;
    return detail::scan_lanes<Width>(item, op, reach, Team::members());
  }

  // The sum of `initial` and the items before the caller's.
  template <class Op>
  static AW_DEVICE T exclusive(const T& item, T initial, Op op, int valid_lanes = Width) {
    const T before = shuffle_up(inclusive(item, op, valid_lanes), 1, Team::members());
    return Team::rank() > 0 && Team::rank() < valid_lanes ? T(op(initial, before)) : initial;
  }

  template <class Op>
  static AW_DEVICE Scans<T> scan(const T& item, Op op, int valid_lanes = Width) {
    const T through = inclusive(item, op, valid_lanes);
    return {through, shuffle_up(through, 1, Team::members()),
            broadcast<Width>(through, lesser(valid_lanes, Width) - 1)};
  }

  // An inclusive scan that starts again at each lane whose `head` is true.
  template <class Op>
  static AW_DEVICE T segmented_inclusive(const T& item, bool head, Op op) {
    const LaneMask heads = target::ballot(Team::members(), head || Team::rank() == 0);
    const int reach = lane_id() - highest_lane(heads & lanes_through());
    return detail::scan_lanes<Width>(item, op, reach, Team::members());
  }

  AW_IGNORING_STORAGE(inclusive, 1)
  AW_IGNORING_STORAGE(exclusive, 1)
  AW_IGNORING_STORAGE(scan, 1)
  AW_IGNORING_STORAGE(segmented_inclusive, 1)

 private:
  using Team = Warp<Width>;
};

}  // namespace anywarp
