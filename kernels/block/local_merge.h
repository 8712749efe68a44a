// A merge sort in shared memory, whose cost follows how far the items are from their places.
#pragma once

#include "block/merge_sort.h"
#include "functional.h"

namespace anywarp {

// Sorts `valid` items that lie in ordered *bins*: ranges of at most `reach` items, each of which
// holds the right ones. `Items + 1` more follow them, all greatest. Every thread calls, and can see
// the items before and after. They are ordered by their `view`, which converts back to the item.
//
// Each thread sorts `Items` neighbours, and then runs merge in pairs, as in `BlockMergeSort`. Once
// a run is as long as a bin, a bin lies in at most two, so two more rounds finish: one across the
// even boundaries and one across the odd. A thread whose items are in place sits a round out.
template <int Items, class T, class View = Itself>
AW_DEVICE void sort_within_bins(T* items, int valid, int reach, View view = {}) {
  const int thread = thread_id(), first = thread * Items;
  auto& home = reinterpret_cast<AlignedItems<T, Items>*>(items)[thread];
  AlignedItems<T, Items> own = home;
  using Viewed = decltype(choose(true, view(*items), view(*items)));
  Less less;

  // Wide views would overflow the registers, so they are sorted in halves, and the first round
  // merges those.
  constexpr bool halves = sizeof(Viewed) > sizeof(u64) && Items % 2 == 0;
  constexpr int part = halves ? Items / 2 : Items;
  bool moves = false;
  if (first < valid) {
    AW_UNROLL
    for (int start = 0; start < Items; start += part) {
      Viewed viewed[part];
      AW_UNROLL
      for (int i = 0; i < part; ++i) viewed[i] = view(own.items[start + i]);
      bool descends = false;
      AW_UNROLL
      for (int i = 1; i < part; ++i) descends |= viewed[i] < viewed[i - 1];
      if (descends) sort_own_items(viewed, less);
      AW_UNROLL
      for (int i = 0; i < part; ++i) own.items[start + i] = T(viewed[i]);
      moves |= descends;
    }
  }

  // A run is `width` threads' items, and the pairs start `shift` threads early. A round that
  // `joins_halves` comes before those.
  int width = 1, shift = 0;
  AW_NO_UNROLL
  for (bool done = false, joins_halves = halves;; joins_halves = false) {
    if (moves) home = own;
    sync_block();  // Shows the runs.
    if (done || (!joins_halves && width * Items >= valid)) return;

    const int pair = ((thread + shift) & -(2 * width)) - shift;
    int begin = greater(pair, 0) * Items, middle = (pair + width) * Items, run = width * Items;
    if (joins_halves) begin = first, middle = first + part, run = part;
    const int end = lesser(middle + run, valid);
    moves = first < valid && begin < middle && middle < end;
    if (moves) {
      moves = view(items[greater(first, middle)]) < view(items[lesser(first + Items, middle) - 1]);
    }
    const auto keep = [&](int i, const auto& viewed, bool) { own.items[i] = T(viewed); };
    if (moves) walk_merge<Items>(items, {begin, middle, end}, first - begin, less, keep, view);
    sync_block();  // Every thread has read the shorter runs.

    if (joins_halves) continue;
    done = shift > 0;
    if (width * Items >= reach && 2 * width * Items < valid) {
      shift = width;
    } else {
      width *= 2;
    }
  }
}

}  // namespace anywarp
