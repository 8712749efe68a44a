// Reduction as a pairwise sum, in one launch. What a filter rejected leaves a gap in the tree.
//
// A block sums one tile, and leaves unless it closes a group of them or is the last of all.
#pragma once

#include "device/piece.h"
#include "device/start.h"

namespace anywarp {

template <class Input, class Op>
struct TreeReduce {
  using T = typename Input::Item;
  using Sum = Option<T>;
  using Tiling = TileOf<Tree, T, greater(Input::bytes, sizeof(T)), Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;

  struct Storage {
    Slots<Sum, Tiling::warps> warp_sums;
    u32 ticket;
  };

  Input input;
  Op op;
  Start<T> start;
  Sum* result;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    op.open();
    take_piece<Tiling>(input.open(), board, storage.ticket,
                       [&](auto piece) { reduce(storage, piece); });
  }

 private:
  template <class Piece>
  AW_DEVICE void reduce(Storage& storage, const Piece& piece) const {
    const OnOptions<Op> add{op};
    T items[Tiling::items];
    const auto present = piece.load(input, items);
    const auto sum_round = [&](int round) {
      const auto item = [&](int at) {
        const int k = round * Tiling::width + at;
        return Sum{items[k], bool(present >> k & 1)};
      };
      return across_lanes(detail::pairwise<Tiling::width>(item, add));
    };
    const Sum share = detail::pairwise<Tiling::rounds>(sum_round, add);
    if (lane_id() == 0) storage.warp_sums[piece.warp] = share;
    sync_block();  // Shows the warps' sums to the first warp.
    if (piece.warp > 0) return;

    Sum total = {};
    if (lane_id() < Tiling::warps) total = storage.warp_sums[lane_id()];
    total = shuffle(across_lanes(total), 0);
    const auto chain = piece.template look_back<Sum>();
    chain.publish(total);
    chain.climb(total, add, piece.is_last(), [&](const Sum& block) { total = add(block, total); });
    if (!piece.is_last() || lane_id() > 0) return;
    const Sum first = {start.get(), start.given};
    *result = total.present ? add(first, total) : Sum(first);
  }

  // The warp's sum, in the first lane. The other lanes get none.
  AW_DEVICE Sum across_lanes(Sum sum) const {
    detail::repeat<T, detail::doublings(warp_size)>([&](int level) {
      const Sum later = shuffle_down(sum, 1 << level);
      if (lane_id() >> level & 1)
        sum.present = false;
      else
        sum = OnOptions<Op>{op}(sum, later);
    });
    return sum;
  }
};

}  // namespace anywarp
