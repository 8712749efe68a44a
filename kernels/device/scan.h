// Scan in one launch, with one read and one write of each item.
//
// Each warp scans its share of a tile in registers. The first warp then scans the warps' sums,
// looks back for the tile's prefix, and hands each warp the sum of everything before it.
#pragma once

#include "device/look_back.h"
#include "device/start.h"
#include "device/tile.h"
#include "warp/striped_scan.h"

namespace anywarp {

// An exclusive scan always has a start.
template <class Input, class Output, class Op, bool Exclusive, class Shape>
struct Scan {
  using T = typename Input::Item;
  using Tiling =
      Tile<Shape, greater(Input::bytes, sizeof(T)), greater(Input::widest, Output::widest)>;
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
    const u32 tiles = div_ceil(len, tile);
    if (block_id() >= tiles || !open_for(output, len, too_short)) return;
    const u32 index = board.block_ticket(tiles, storage.ticket);
    const int valid = Tiling::valid(index, len), own = valid - warp_id() * Tiling::warp_items;

    T items[Tiling::items];
    const auto scan_share = [&](int valid, int own) {
      Tiling::load(input, index, valid, items);
      if (own <= 0) return;
      const T sum = Share::template scan<Exclusive>(items, op, own);
      if (lane_id() == 0) storage.warp_sums[warp_id()] = sum;
    };
    // A full tile gets code of its own, with no bounds in it.
    valid == tile ? scan_share(tile, Share::size) : scan_share(valid, own);
    sync_block();  // Shows the warps' sums to the first warp.

    if (warp_id() == 0) {
      const Option<T> first = {start.get(), start.given};
      const LookBack<T> look_back{board, index, tiles};
      look_back.hand_out(storage.warp_sums.data(), div_ceil(valid, Tiling::warp_items), first, op);
    }
    sync_block();  // Shows each warp its prefix.

    const auto finish_share = [&](int valid, int own) {
      if (own <= 0) return;
      if (index > 0 || warp_id() > 0 || start.given) {
        Share::template prepend<Exclusive>(T(storage.warp_sums[warp_id()]), items, op, own);
      }
      Tiling::store(output, index, valid, items);
    };
    valid == tile ? finish_share(tile, Share::size) : finish_share(valid, own);
  }

 private:
  using Share = WarpStripedScan<T, Tiling::width, Tiling::rounds>;
};

}  // namespace anywarp
