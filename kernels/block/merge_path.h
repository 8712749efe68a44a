// Binary search, and merge path (Odeh, Green, Mwassi, Shmueli and Birk, 2012).
//
// The first `count` items of a merge are a prefix of each input, and one binary search finds how
// long each is. So a merge splits into equal parts that need nothing from each other.
//
// Whatever a comparator says, these functions stay inside the ranges they are given.
#pragma once

#include "warp/shuffle.h"

namespace anywarp {

// The first index in `low..high` for which `holds` is false, or `high`. Those for which it is true
// come first.
template <class Index, class Holds>
AW_DEVICE Index partition_point(Index low, Exactly<Index> high, Holds holds) {
  while (low < high) {
    const Index middle = low + ((high - low) >> 1);
    if (holds(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// How many of a merge's first `count` items come from its left input. `right_first(l, r)` says
// whether right item `r` goes before left item `l`.
template <class Index, class RightFirst>
AW_DEVICE Index merge_path(Index left_length, Exactly<Index> right_length, Exactly<Index> count,
                           RightFirst right_first) {
  return partition_point(count - lesser(count, right_length), lesser(count, left_length),
                         [&](Index left) { return !right_first(left, count - 1 - left); });
}

// Two neighbouring sorted runs of an array: `begin..middle` and `middle..end`.
struct RunPair {
  int begin, middle, end;
};

// Where one thread's part of a merge starts and ends in the left run.
struct Walk {
  u32 first_left, end_left;
};

// The view of an item that is the item.
struct Itself {
  template <class T>
  AW_DEVICE const T& operator()(const T& item) const {
    return item;
  }
};

// Calls `take(i, item, is_right)` for `Items` items of the stable merge of `runs`, after its first
// `skip`.
//
// Calls past the merge's end get unspecified items, which `less` never sees. To spare a check on
// each read, `items` must be readable through `runs.end + Items`. `less` and `take` get the `view`
// of each item.
template <int Items, class T, class Less, class Take, class View = Itself>
AW_DEVICE Walk walk_merge(const T* items, RunPair runs, int skip, Less& less, Take take,
                          View view = {}) {
  const T* lefts = items + runs.begin;
  const T* rights = items + runs.middle;
  const int from_left =
      merge_path(runs.middle - runs.begin, runs.end - runs.middle, skip,
                 [&](int l, int r) { return less(view(rights[r]), view(lefts[l])); });

  // Positions are in bytes, which saves a multiplication in each step.
  constexpr u32 size = sizeof(T);
  const auto at = [&](u32 position) -> decltype(auto) {
    return view(*reinterpret_cast<const T*>(reinterpret_cast<const u8*>(items) + position));
  };
  const u32 middle = runs.middle * size, end = runs.end * size;
  u32 left = (runs.begin + from_left) * size, right = middle + (skip - from_left) * size;
  const u32 both = left + right;
  auto left_item = at(left), right_item = at(right);
  detail::repeat<T, Items>([&](int i) {
    // Written without `&&`, of which NVIDIA's compiler makes branches.
    const bool has_left = left < middle, has_both = has_left & (right < end);
    bool overtakes = false;
    if (has_both) overtakes = less(right_item, left_item);
    const bool is_right = overtakes | !has_left;
    take(i, is_right ? right_item : left_item, is_right);

    const auto item = at((is_right ? right : left) + size);
    if (is_right) right += size;
    left = both + (i + 1) * size - right;
    left_item = is_right ? left_item : item;
    right_item = is_right ? item : right_item;
  });
  return {u32(runs.begin + from_left), left / size};
}

// As `walk_merge`, keeping the items.
template <int Items, class T, class Less>
AW_DEVICE Walk merge_runs(const T* items, RunPair runs, int skip, Less& less, T (&merged)[Items]) {
  return walk_merge<Items>(items, runs, skip, less,
                           [&](int i, const T& item, bool) { merged[i] = item; });
}

// Notices when a block's merges lose items, as a comparator that is no order can make them: some
// thread's part then does not start where its neighbour's ended.
template <int Threads>
struct LossCheck {
  u32 ends[Threads];
  u32 failed;

  // A barrier must come between any two of these, and before `failed` is read.
  AW_DEVICE void clear() {
    if (thread_id() == 0) failed = 0;
  }
  AW_DEVICE void record(Walk walk) { ends[thread_id()] = walk.end_left; }
  // For each thread whose part is not the first of its merge.
  AW_DEVICE void check(Walk walk) {
    if (ends[thread_id() - 1] != walk.first_left) target::atomic_or(&failed, 1);
  }
};

}  // namespace anywarp
