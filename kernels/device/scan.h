// Scan in one launch, with one read and one write of each item.
//
// Each warp scans its share of a tile in registers. The first warp then scans the warps' sums,
// looks back for the tile's prefix, and gives each warp the sum of everything before it.
#pragma once

#include "device/halves.h"
#include "device/start.h"
#include "iter/realigned.h"

namespace anywarp {

// What precedes a piece of a longer sequence: its start, and the sums of the look-back's spans
// before the piece, the longest first.
template <class T>
struct Preceding {
  Start<T> initial;
  const T* spans;
  u32 count;
  // Whether there is a start or a span.
  Bool given;

  // Goes on with the look-back, where the piece's own has found `sum`.
  template <class Op>
  AW_DEVICE T prepend(Option<T> sum, const Op& op) const {
    AW_NO_UNROLL
    for (u32 i = count; i-- > 0;) sum = OnOptions<Op>{op}({spans[i], true}, sum);
    return OnOptions<Op>{op}({initial.get(), initial.given}, sum).value;
  }
};

// `Before` is a `Start` or a `Preceding`. An exclusive scan always has a start.
template <class Input, class Output, class Op, bool Exclusive, class Shape,
          class Before = Start<typename Input::Item>>
struct Scan {
  using T = typename Input::Item;
  using Tiling =
      TileOf<Shape, T, greater(Input::bytes, sizeof(T)), greater(Input::widest, Output::widest)>;
  static constexpr int halves = Parked<T, Tiling>::halves, tile = halves * Tiling::size;
  static constexpr int threads = Tiling::threads, blocks = Tiling::blocks;

  struct Storage {
    Parked<T, Tiling> parked;
    Slots<T, halves * Tiling::warps> warp_sums;
    u32 ticket;
  };

  Input input;
  Output output;
  Op op;
  Before start;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = input.open();
    op.open();
    if (len == 0 || !open_for(output, len, too_short)) return;
    take_tile<Tiling, halves>(len, board, storage.ticket,
                              [&](auto block) { scan(storage, block); });
  }

 private:
  template <class BlockTile>
  AW_DEVICE void scan(Storage& storage, const BlockTile& block) const {
    using Share = typename BlockTile::template Share<T>;
    T items[BlockTile::Tiling::items];
    storage.parked.read_each(block, items, [&](int half) {
      block.load(half, input, items);
      if (const int own = block.warp_valid(half); own > 0) {
        const T sum = Share::scan(items, op, own);
        if (lane_id() == 0) storage.warp_sums[block.share(half)] = sum;
      }
    });
    sync_block();  // Shows the warps' sums to the first warp.

    if (block.warp == 0) {
      constexpr bool is_piece = is_same<Before, Preceding<T>>;
      Option<T> first;
      if constexpr (is_piece) {
        first = {start.initial.value, false};
      } else {
        first = {start.get(), start.given};
      }
      const auto look_back = block.template look_back<T>();
      T* const warp_sums = storage.warp_sums.data();
      look_back.write_warp_prefixes(warp_sums, block.shares(), first, op,
                                    look_back.publish_warp_sums(warp_sums, block.shares(), op));
      if constexpr (is_piece) {
        const int warp = lane_id();
        if (warp < block.shares()) {
          warp_sums[warp] = start.prepend({warp_sums[warp], block.index > 0 || warp > 0}, op);
        }
      }
    }
    sync_block();  // Shows each warp its prefix.

    storage.parked.write_each(block, items, [&](int half) { write(storage, block, half, items); });
  }

  // Adds the warp's prefix to its scanned `items` of `half`, and stores them.
  template <class BlockTile, int N>
  AW_DEVICE void write(Storage& storage, const BlockTile& block, int half, T (&items)[N]) const {
    using Share = typename BlockTile::template Share<T>;
    const int own = block.warp_valid(half);
    if (own <= 0) return;
    const T prefix = storage.warp_sums[block.share(half)];
    // An exclusive scan always passes. Without the test ptxas would regroup sums of integers, and
    // spill; with it, it spills a tree's.
    if ((Exclusive && Tiling::is_tree) || block.index > 0 || block.share(half) > 0 || start.given) {
      // A test for each item would cost a whole share 3%.
      own >= Share::size ? Share::prepend(prefix, items, op)
                         : Share::prepend(prefix, items, op, own);
    }
    if (Exclusive) Share::shift(prefix, items);
    // Realigning takes a tenth longer to compile, which only a light scan's whole tiles repay.
    if constexpr (N == Tiling::items && cost_of<Input> + cost_of<Op> <= 40) {
      block.store(half, Realigned<Output>{output}, items);
    } else {
      block.store(half, output, items);
    }
  }
};

}  // namespace anywarp
