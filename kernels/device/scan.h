// Scan in one launch, with one read and one write of each item.
//
// Each warp scans its share of a tile in registers. The first warp then scans the warps' sums,
// looks back for the tile's prefix, and hands each warp the sum of everything before it.
#pragma once

#include "device/piece.h"
#include "device/start.h"

namespace anywarp {

// An exclusive scan always has a start.
template <class Input, class Output, class Op, bool Exclusive, class Shape>
struct Scan {
  using T = typename Input::Item;
  using Tiling =
      TileOf<Shape, T, greater(Input::bytes, sizeof(T)), greater(Input::widest, Output::widest)>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;

  struct Storage {
    Slots<T, Tiling::warps> warp_sums;
    u32 ticket;
  };

  Input input;
  Output output;
  Op op;
  Start<T> start;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = input.open();
    op.open();
    if (len == 0 || !open_for(output, len, too_short)) return;
    take_piece<Tiling>(len, board, storage.ticket, [&](auto piece) { scan(storage, piece); });
  }

 private:
  template <class Piece>
  AW_DEVICE void scan(Storage& storage, const Piece& piece) const {
    using Share = typename Piece::template Share<T>;
    const int own = piece.own();

    T items[Piece::Tiling::items];
    piece.load(input, items);
    if (own > 0) {
      const T sum = Share::scan(items, op, own);
      if (lane_id() == 0) storage.warp_sums[piece.warp] = sum;
    }
    sync_block();  // Shows the warps' sums to the first warp.

    if (piece.warp == 0) {
      const Option<T> first = {start.get(), start.given};
      const auto look_back = piece.template look_back<T>();
      T* const parts = storage.warp_sums.data();
      look_back.hand_out(parts, piece.warps(), first, op,
                         look_back.announce(parts, piece.warps(), op));
    }
    sync_block();  // Shows each warp its prefix.

    if (own <= 0) return;
    const T prefix = storage.warp_sums[piece.warp];
    // Were this test left out where it always passes, ptxas would regroup the sums and spill.
    if (piece.index > 0 || piece.warp > 0 || start.given) {
      // A test for each item would cost a whole share 3%.
      own >= Share::size ? Share::prepend(prefix, items, op)
                         : Share::prepend(prefix, items, op, own);
    }
    if (Exclusive) Share::shift(prefix, items);
    piece.store(output, items);
  }
};

}  // namespace anywarp
