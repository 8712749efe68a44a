// The sums of the stretches into which heads divide one warp's chunk of items.
//
// The chunk goes through shared memory, so that each lane scans neighbours and the warp needs one
// scan across its lanes, not one for each round. The two are joined only where a sum is asked for.
// An odd number of rounds keeps the lanes' vectors in different banks.
#pragma once

#include "device/tile.h"
#include "warp/scan.h"

namespace anywarp::segments {

// A whole warp calls each method: `clear`, then `mark`, then `scan`, then `sum`.
template <class T, class Tiling>
struct ChunkSums {
 private:
  static constexpr int items = Tiling::items, width = Tiling::width, rounds = Tiling::rounds;
  using Flags = Present<items>;

  struct alignas(greater(alignof(T), lesser(sizeof(T[width]) & -sizeof(T[width]), 16))) Run {
    T items[width];
  };

 public:
  struct Storage {
    // A lane that holds just one item has nothing to scan, however large that is.
    Slots<Conditional<(items > 1), Run, u8>, rounds * warp_size> runs;
    Flags heads[warp_size];
  };

  Storage& storage;
  // The sum from the last head through this lane's items.
  T through;

  // Only the first `valid` items exist. The others count as heads, so no operator meets them.
  AW_DEVICE void clear(int valid) const {
    const int own = greater(valid - lane_id() * items, 0);
    storage.heads[lane_id()] = own < items ? ~Flags(0) << own : 0;
    Warp<>::sync();  // Shows the flags. Every lane has also read the last chunk's sums.
  }

  // Any lanes may call this one, any number of times.
  AW_DEVICE void mark(u32 place) const {
    target::atomic_or(storage.heads + place / items, Flags(1) << place % items);
  }

  // `loaded` lies as in `Tiling`.
  template <class Op>
  AW_DEVICE void scan(const T (&loaded)[items], const Op& op) {
    if constexpr (items > 1) {
      AW_UNROLL
      for (int round = 0; round < rounds; ++round) {
        Run run;
        detail::repeat<T, width>([&](int k) { run.items[k] = loaded[round * width + k]; });
        storage.runs[round * warp_size + lane_id()] = run;
      }
    }
    Warp<>::sync();  // Shows each lane its neighbouring items and their flags.
    const Flags heads = storage.heads[lane_id()];
    T sum = loaded[0];
    if constexpr (items > 1) {
      AW_UNROLL
      for (int round = 0; round < rounds; ++round) {
        Run run = storage.runs[lane_id() * rounds + round];
        detail::repeat<T, width>([&](int k) {
          const int i = round * width + k;
          if (i > 0 && !(heads >> i & 1)) run.items[k] = op(sum, run.items[k]);
          sum = run.items[k];
        });
        storage.runs[lane_id() * rounds + round] = run;
      }
      Warp<>::sync();  // Shows the sums to the lanes that ask for them.
    }
    through = WarpScan<T>::segmented_inclusive(sum, heads != 0, op);
  }

  // The sum of `begin..end`, if that is not empty. It starts at a head or at zero, has no other,
  // and its items exist.
  template <class Op>
  AW_DEVICE Option<T> sum(u32 begin, u32 end, const Op& op) const {
    const u32 last = lesser(end - 1, Tiling::warp_items - 1), lane = last / items;
    if constexpr (items == 1) {
      return {shuffle(through, lane), begin < end};
    } else {
      const T before = shuffle(through, greater(lane, 1) - 1);
      T own = reinterpret_cast<const T*>(storage.runs.data())[last];
      if (begin < lesser(end, lane * items)) own = op(before, own);
      return {own, begin < end};
    }
  }
};

}  // namespace anywarp::segments
