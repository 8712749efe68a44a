// The pairwise sum of each segment within one warp's chunk of items. A *head* starts a segment.
//
// Each item becomes a node of a Fenwick tree: the sum of the largest aligned span of items that
// ends with it, back to the last head at most. That takes one operation an item, and a segment is
// then the sum of a few nodes. Clearing the lowest bit of `end` in turn finds them: items 3..7 are
// node 3 + (node 5 + node 6). The chunk goes through shared memory, so that each lane gets
// neighbours.
#pragma once

#include "bits.h"
#include "block/storage.h"
#include "device/tile.h"
#include "warp/vote.h"

namespace anywarp::segments {

// A whole warp calls each method: `clear`, then `mark`, then `build`, then `sum` and `tail`.
template <class T, class Tiling>
struct ChunkSums {
 private:
  static constexpr int items = Tiling::items, width = Tiling::width, rounds = Tiling::rounds;
  static_assert(items == floor_power_of_two(items), "a lane's items are a block of the tree");
  using Flags = Present<items>;
  using Run = AlignedItems<T, width>;

  struct Row {
    Run runs[rounds];
    // Keeps the lanes' vectors in different banks.
    u8 gap;
  };

 public:
  struct Storage {
    // A lane that holds just one item keeps it, however large that is.
    Slots<Conditional<(items > 1), Row, u8>, warp_size> rows;
    Flags heads[warp_size];
  };

  Storage& storage;
  // The node of this lane's last item.
  T last;

  // Only the items `begin..end` exist. The others count as heads, so no operator meets them.
  AW_DEVICE void clear(int begin, int end) const {
    const auto below = [](int place) {
      return low_bits<Flags>(greater(place - lane_id() * items, 0));
    };
    storage.heads[lane_id()] = (below(begin + 1) | ~below(end)) & all_present<items>;
    Warp<>::sync();  // Shows the flags. Every lane has also read the last chunk's sums.
  }

  // Makes item `place` a head. Unlike the other methods, any lanes may call this, any number of
  // times.
  AW_DEVICE void mark(u32 place) const {
    target::atomic_or(storage.heads + place / items, Flags(1) << place % items);
  }

  // Builds the tree: first within each lane, then across the lanes. `nodes` starts as the items,
  // which lie as in `Tiling`.
  template <class Op>
  AW_DEVICE void build(T (&nodes)[items], const Op& op) {
    store(nodes, [](int round) { return round * warp_size + lane_id(); });
    Warp<>::sync();  // Shows each lane its neighbouring items and their flags.
    const Flags heads = storage.heads[lane_id()];
    if constexpr (items > 1) {
      AW_UNROLL
      for (int round = 0; round < rounds; ++round) {
        const Run run = storage.rows[lane_id()].runs[round];
        detail::repeat<T, width>([&](int k) { nodes[round * width + k] = run.items[k]; });
      }
    }
    AW_UNROLL
    for (int half = 1; half < items; half *= 2) {
      AW_UNROLL
      for (int k = 0; k < items; ++k) {
        if ((k + 1) % (2 * half) == 0 && !(heads & low_bits<Flags>(half) << (k + 1 - half))) {
          nodes[k] = op(nodes[k - half], nodes[k]);
        }
      }
    }

    const int lane = lane_id();
    const int reach = lane - highest_lane((ballot(heads != 0) | 1) & lanes_through());
    last = nodes[items - 1];
    detail::repeat<T, detail::doublings(warp_size)>([&](int level) {
      const T lower = shuffle_up(last, 1 << level);
      if ((lane + 1) % (2 << level) == 0 && reach >= 1 << level) last = op(lower, last);
    });
    nodes[items - 1] = last;
    store(nodes, [](int round) { return lane_id() * rounds + round; });
    Warp<>::sync();  // Shows the nodes to the lanes that ask for them.
  }

  // The sum of items `begin..end`, unless there are none. `begin` is a head or zero, the range has
  // no other head, and its items exist.
  template <class Op>
  AW_DEVICE Option<T> sum(u32 begin, u32 end, const Op& op) const {
    const bool present = begin < end;
    T sum = node_before(end);
    AW_NO_UNROLL
    for (end &= end - 1; items > 1 ? begin < end : any(begin < end); end &= end - 1) {
      const T earlier = node_before(end);
      if (begin < end) sum = op(earlier, sum);
    }
    return {sum, present};
  }

  // The sum from the last head to the end of the chunk.
  AW_DEVICE T tail() const { return shuffle(last, warp_size - 1); }

 private:
  template <class RunOf>
  AW_DEVICE void store(const T (&own)[items], RunOf run_of) const {
    if constexpr (items > 1) {
      AW_UNROLL
      for (int round = 0; round < rounds; ++round) {
        Run run;
        detail::repeat<T, width>([&](int k) { run.items[k] = own[round * width + k]; });
        const u32 at = run_of(round);
        storage.rows[at / rounds].runs[at % rounds] = run;
      }
    }
  }

  AW_DEVICE T node_before(u32 end) const {
    const u32 place = (end - 1) % Tiling::warp_items;
    if constexpr (items > 1) {
      return reinterpret_cast<const T*>(storage.rows[place / items].runs)[place % items];
    } else {
      return shuffle(last, place);
    }
  }
};

}  // namespace anywarp::segments
