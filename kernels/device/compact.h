// Writes the items that are present, in order, in one launch.
//
// A block counts its tile's items and posts that at once. While the count travels it packs the
// items in shared memory, then looks back for its place, and writes them out as one aligned run.
// A tile writes only where earlier tiles have already read, so the output may be the input.
#pragma once

#include "block/scan.h"
#include "device/look_back.h"
#include "device/tile.h"
#include "functional.h"

namespace anywarp {

// The ranks of a warp's flagged items, which lie as in `Tiling`. Several rounds share one warp
// scan, each in a field of its own.
template <class Tiling>
struct WarpRanks {
  using Flags = Present<Tiling::items>;

  // Calls `visit(k, rank)` for each of the caller's items, in order: `rank` is `base` plus the
  // flagged items before item `k`.
  template <class Visit>
  static AW_DEVICE void each(Flags flags, int base, Visit visit) {
    AW_UNROLL
    for (int first = 0; first < Tiling::rounds; first += fields) {
      u32 counts = 0;
      AW_UNROLL
      for (int field = 0; field < lesser(fields, Tiling::rounds - first); ++field) {
        const u32 run = u32(flags >> (first + field) * width) & all_present<width>;
        counts |= target::count_ones(run) << field * bits;
      }
      const u32 through = WarpScan<u32>::inclusive(counts, Plus{});
      const u32 before = through - counts, totals = shuffle(through, warp_size - 1);
      AW_UNROLL
      for (int field = 0; field < lesser(fields, Tiling::rounds - first); ++field) {
        int rank = base + (before >> field * bits & all_present<bits>);
        AW_UNROLL
        for (int k = (first + field) * width; k < (first + field + 1) * width; ++k) {
          visit(k, rank);
          rank += flags >> k & 1;
        }
        base += totals >> field * bits & all_present<bits>;
      }
    }
  }

 private:
  static constexpr int width = Tiling::width;
  static constexpr int bits = detail::doublings(Tiling::stride + 1);
  static constexpr int fields = 8 * sizeof(u32) / bits;
};

// `Shape`, with no more threads than shared memory has room for an item each.
template <class Wanted, class T>
using Staged = Shape<clamp(floor_power_of_two(target::shared_bytes / 2 / sizeof(T)), warp_size,
                           Wanted::threads),
                     Wanted::bytes, Wanted::blocks>;

template <class Input, class Output, class Shape>
struct Compact {
  using T = typename Input::Item;
  using Tiling = Tile<Staged<Shape, T>, greater(Input::bytes, sizeof(T)), Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;

  // Items too large to pack are wide enough to be written straight from where they are.
  static constexpr bool packs = sizeof(T) * tile <= target::shared_bytes / 2;

  struct Storage {
    Slots<T, packs ? tile : 1> packed;
    typename BlockScan<int, threads>::Storage scan;
    u64 prefix;
    u32 ticket;
  };

  Input input;
  Output output;
  u64* count;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = input.open(), room = output.open();
    const u32 tiles = greater(div_ceil(len, tile), 1);
    if (block_id() >= tiles) return;
    const u32 index = board.block_ticket(tiles, storage.ticket);
    const LookBack<u64> look_back{board, index, tiles};

    T items[Tiling::items];
    const auto present = Tiling::load(input, index, Tiling::valid(index, len), items);
    const Scanned<int> counts =
        BlockScan<int, threads>::exclusive(storage.scan, target::count_ones(present), 0, Plus{});
    const int total = counts.aggregate, warp_base = shuffle(counts.value, 0);
    if (thread_id() == 0) look_back.publish(total);

    const auto place_items = [&](auto put) {
      WarpRanks<Tiling>::each(present, warp_base, [&](int k, int rank) {
        if (present >> k & 1) put(rank, items[k]);
      });
    };
    if constexpr (packs) place_items([&](int rank, const T& item) { storage.packed[rank] = item; });
    if (warp_id() == 0) {
      const u64 prefix = index > 0 ? look_back.prefix(total, Plus{}) : 0;
      if (lane_id() == 0) storage.prefix = prefix;
    }
    sync_block();  // Shows the packed items and the prefix to every thread.

    const u64 prefix = storage.prefix, end = prefix + total;
    if (index == tiles - 1 && thread_id() == 0) *count = lesser(end, room);
    if (end > room) return too_short.raise(FaultKind::output_too_short);
    if constexpr (packs) {
      // Starting before the run puts each warp's stores on a boundary of the output.
      int rank = thread_id() - int(prefix % warp_size);
      for (rank += rank < 0 ? threads : 0; rank < total; rank += threads) {
        output.put(prefix + rank, storage.packed[rank]);
      }
    } else {
      place_items([&](int rank, const T& item) { output.put(prefix + rank, item); });
    }
  }
};

}  // namespace anywarp
