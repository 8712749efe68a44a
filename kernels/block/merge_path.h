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

// Calls `take(i, item, left, right, is_right)` for `Items` items of the stable merge of `runs`,
// from its `skip`th on. `left` and `right` index each run's next item, one of which is `item`.
//
// Calls past the merge's end get unspecified items, which `less` never sees. To spare a check on
// each read, `items` must be readable up to `runs.end + Items`.
template <int Items, class T, class Less, class Take>
AW_DEVICE void walk_merge(const T* items, RunPair runs, int skip, Less& less, Take take) {
  const T* lefts = items + runs.begin;
  const T* rights = items + runs.middle;
  const int from_left = merge_path(runs.middle - runs.begin, runs.end - runs.middle, skip,
                                   [&](int l, int r) { return less(rights[r], lefts[l]); });
  int left = runs.begin + from_left, right = runs.middle + skip - from_left;
  T left_item = items[left], right_item = items[right];
  detail::repeat<T, Items>([&](int i) {
    const bool is_right = right < runs.end && (left >= runs.middle || less(right_item, left_item));
    take(i, is_right ? right_item : left_item, left, right, is_right);
    if (i == Items - 1) return;
    if (is_right) {
      right_item = items[++right];
    } else {
      left_item = items[++left];
    }
  });
}

// As `walk_merge`, keeping the items.
template <int Items, class T, class Less>
AW_DEVICE void merge_runs(const T* items, RunPair runs, int skip, Less& less, T (&merged)[Items]) {
  walk_merge<Items>(items, runs, skip, less,
                    [&](int i, const T& item, int, int, bool) { merged[i] = item; });
}

}  // namespace anywarp
