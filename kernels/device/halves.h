// How a block gets through a *double* tile: the first half waits in shared memory while the second
// is in the registers. Fast memory needs that many items in flight to stay busy while blocks wait
// for their look-backs. The halves go through one copy of each step, which keeps compiles short.
#pragma once

#include "block/storage.h"
#include "device/block_tile.h"

namespace anywarp {

// The most halves in a kernel's tile, if it `may_double`. One warp scans the sums of all the
// shares, and a tile of one round has only the code with bounds.
template <class Tiling, bool may_double>
inline constexpr int halves_of =
    may_double && 2 * Tiling::warps <= warp_size && (Tiling::rounds > 1 || Tiling::is_tree) ? 2 : 1;

// Where the first half of a scan waits. Each thread reads only what it wrote, an item at a time:
// vectors would tie the items to registers side by side, and spill.
template <class T, class Tiling>
struct Parked {
  static constexpr int bytes = sizeof(T) * Tiling::size, other_bytes = 4 << 10;
  static constexpr bool fits = Tiling::blocks * (bytes + other_bytes) <= target::shared_bytes;
  static constexpr int halves = halves_of<Tiling, fits>;

  Slots<T, (halves > 1 ? Tiling::size : 1)> slots;

  // Has `read(half)` fill `items` with each half, and leaves the last there.
  template <class BlockTile, class Read>
  AW_DEVICE void read_each(const BlockTile& block, T* items, Read read) {
    if constexpr (BlockTile::may_double) {
      AW_NO_UNROLL
      for (int half = opaque(0); half <= block.last_half(); ++half) {
        read(half);
        if (half < block.last_half()) each_slot([&](T& slot, int k) { slot = items[k]; });
      }
    } else {
      read(0);
    }
  }

  // Calls `write(half)` with each half in `items`, the last first.
  template <class BlockTile, class Write>
  AW_DEVICE void write_each(const BlockTile& block, T* items, Write write) {
    AW_NO_UNROLL
    for (int half = block.last_half();; half = 0) {
      write(half);
      if (!BlockTile::may_double || opaque(half) == 0) return;
      if constexpr (BlockTile::may_double) each_slot([&](T& slot, int k) { items[k] = slot; });
    }
  }

 private:
  template <class Visit>
  AW_DEVICE void each_slot(Visit visit) {
    detail::repeat<T, Tiling::items>(
        [&](int k) { visit(slots[k * Tiling::threads + thread_id()], k); });
  }
};

// The steps of a kernel in which a `Team` packs some of its items in shared memory.
//
// - `read(half)` loads a half, and says whether its items fit after those that are packed.
// - `pack()` packs them.
// - `flush(is_first)` writes what is packed. The first time, it looks back for the place.
template <class Team, class BlockTile, class Read, class Pack, class Flush>
AW_DEVICE void read_pack_and_flush(const BlockTile& block, Read read, Pack pack, Flush flush) {
  if constexpr (BlockTile::may_double) {
    bool is_first = true;
    AW_NO_UNROLL
    for (int half = 0;; ++half) {
      const bool has_ended = half > block.last_half();
      if (has_ended || !read(half)) {
        flush(is_first), is_first = false;
        if (has_ended) return;
        Team::sync();  // The first half has left.
      }
      pack();
    }
  } else {
    read(0), pack(), flush(true);
  }
}

}  // namespace anywarp
