// Combines each window of neighbouring items, after van Herk (1992).
//
// A thread takes the `Size` windows that start in one *group* of items. They share all but their
// ends, so each costs three operations:
//
//     | group |   middle    | rest | next  |
//        [ ------- one window -------- ]
//
// The middle is whole groups. Its sum comes from the same kernel, run on the groups' totals.
#pragma once

#include "iter/slice.h"
#include "tuning/chosen.h"
#include "warp/vote.h"

namespace anywarp {

template <class Input, class Output, class Op, int Size>
struct Rolling {
  using T = typename Input::Item;
  static constexpr int threads = tuning::Copy::threads, tile = threads * Size, blocks = 1;
  using Storage = NoStorage;

  Input input;
  Output output;
  Op op;
  u64 window;
  // The groups in a middle, which may be none, and the sum of so many from each group on.
  u64 middle;
  Slice<T> middles;
  Fault too_short;

  AW_DEVICE void run(Storage&) {
    const u64 len = input.open(), count = len - lesser(len, window - 1);
    op.open();
    if (!open_for(output, count, too_short)) return;
    const u32 own = lane_id() * Size;
    for (u64 start = block_id() * tile + warp_id() * warp_size * Size; start < count;
         start += blocks_in_grid() * tile) {
      const u64 first = start + own;
      const int valid = lesser(count - lesser(count, first), Size);
      T sums[Size], next[Size];
      load(first, len, sums);
      load(first + greater(window, Size), len, next);
      if (window < Size) {
        add_one_by_one(sums, next, valid);
      } else {
        add_shared(sums[Size - 1], first, len, valid > 0);
        if (valid > 0) add_ends(sums, next, valid);
      }
      if (valid == Size) {
        output.template store<Size, Size>(first, sums);
      } else {
        store_each<Size, Size>(output, first, sums, valid);
      }
    }
  }

 private:
  // The items from `first` on, as far as there are any.
  AW_DEVICE void load(u64 first, u64 len, T (&items)[Size]) const {
    if constexpr (Size * cost_of<Input> <= ragged_cost) {
      if (all(first + Size <= len)) return void(load_all<Size, Size>(input, first, items));
    }
    load_each<Size, Size>(input, first, items, lesser(len - lesser(len, first), Size));
  }

  // For windows that are shorter than a group, and so share nothing.
  AW_DEVICE void add_one_by_one(T (&sums)[Size], const T (&next)[Size], int valid) const {
    T items[2 * Size];
    detail::repeat<T, Size>([&](int k) { items[k] = sums[k], items[Size + k] = next[k]; });
    AW_NO_UNROLL
    for (int added = 1; added < int(window); ++added) {
      detail::repeat<T, 2 * Size - 1>([&](int k) { items[k] = items[k + 1]; });
      detail::repeat<T, Size>([&](int k) {
        if (k < valid) sums[k] = op(sums[k], items[k]);
      });
    }
  }

  // Adds the middle and the rest to the group's last item.
  AW_DEVICE void add_shared(T& sum, u64 first, u64 len, bool is_wanted) const {
    if (is_wanted && middle > 0) sum = op(sum, read(middles, first / Size + 1));
    AW_NO_UNROLL
    for (u64 done = (1 + middle) * Size; done < window; done += Size) {
      T rest[Size];
      load(first + done, len, rest);
      const int wanted = is_wanted ? lesser(window - done, Size) : 0;
      detail::repeat<T, Size>([&](int k) {
        if (k < wanted) sum = op(sum, rest[k]);
      });
    }
  }

  AW_DEVICE void add_ends(T (&sums)[Size], const T (&next)[Size], int valid) const {
    detail::repeat<T, Size - 1>(
        [&](int k) { sums[Size - 2 - k] = op(sums[Size - 2 - k], sums[Size - 1 - k]); });
    T head = next[0];
    detail::repeat<T, Size - 1>([&](int k) {
      if (k + 1 >= valid) return;
      if (k > 0) head = op(head, next[k]);
      sums[k + 1] = op(sums[k + 1], head);
    });
  }
};

}  // namespace anywarp
