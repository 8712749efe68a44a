// Where a tile's flagged items go when they are packed together.
#pragma once

#include "bits.h"
#include "device/tile.h"
#include "functional.h"
#include "warp/scan.h"

namespace anywarp {

// Whether a tile with `Bytes` for each item is packed in shared memory before it is written. Items
// too large for that are wide enough to be written straight from where they are.
template <class Tiling, int Bytes>
inline constexpr bool is_packed = Bytes * Tiling::size <= target::shared_bytes / 2;

// The ranks of a warp's flagged items, which lie as in `Tiling`. A round's count needs few bits, so
// several rounds share one warp scan, each in its own bit field: four, if a round has 128 items.
template <class Tiling>
struct WarpRanks {
  using Flags = Present<Tiling::items>;

  // Calls `visit(k, rank)` for each of the caller's flagged items: `rank` is `base` plus the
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
          if (flags >> k & 1) visit(k, rank++);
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

}  // namespace anywarp
