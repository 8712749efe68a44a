// A reader of the copies that some counts ask for.
#pragma once

#include "block/merge_path.h"
#include "iter/slice.h"

namespace anywarp {

// For each of `len` copies, the index of its count and its rank. A copy finds its count among the
// counts' running totals, `ends`. `marks` has the answer for every `Spacing`th copy, so it only
// looks between two of those.
template <class Pair, int Spacing>
struct Copies {
  using Item = Pair;
  static constexpr int widest = 1, bytes = 0, cost = 90;

  Length len;
  Slice<u64> ends, marks;
  u64 host_only[4];

  AW_DEVICE u64 open() {
    ends.open();
    return len.get();
  }

  AW_DEVICE bool get(u64 i, Pair& pair) const {
    pair = owner_of(i).copy(i);
    return true;
  }

  // Within a run, a copy tries the next few counts before it searches.
  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Pair (&pairs)[N]) const {
    Owner owner = {};
    AW_UNROLL
    for (int k = 0; k < N; ++k) {
      const u64 i = first + place<Width, Stride>(k);
      AW_NO_UNROLL
      for (int left = k % Width > 0 ? tries : 0; left > 0 && i >= owner.end; --left) {
        owner = {owner.index + 1, owner.end, end_of(owner.index + 1)};
      }
      if (i >= owner.end) owner = owner_of(i);
      pairs[k] = owner.copy(i);
    }
    return all_present<N>;
  }

 private:
  static constexpr int tries = 8;

  struct Owner {
    u64 index, begin, end;

    AW_DEVICE Pair copy(u64 i) const {
      Pair pair;
      pair.f0 = index, pair.f1 = i - begin;
      return pair;
    }
  };

  AW_DEVICE u64 end_of(u64 index) const {
    return index < ends.length.bound ? read(ends, index) : ~u64(0);
  }

  AW_DEVICE Owner owner_of(u64 i) const {
    const u64 high = lesser(read(marks, i / Spacing + 1), ends.length.bound);
    const u64 low = lesser(read(marks, i / Spacing), high);
    const u64 index = partition_point(low, high, [&](u64 at) { return read(ends, at) <= i; });
    return {index, index > 0 ? read(ends, index - 1) : 0, end_of(index)};
  }
};

}  // namespace anywarp
