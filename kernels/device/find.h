// The first item that is present, reading little beyond it.
//
// The warps take turns at chunks from the front, and lower a shared index by an atomic minimum. A
// warp stops when that lies before its next chunk.
//
// Warps do read past the first item, and a fault there must not count. So the search reports its
// faults in `Found::muted`. If it did, a second launch reads the items up to the one found again,
// and reports theirs for good.
#pragma once

#include "device/tile.h"
#include "warp/vote.h"

namespace anywarp {

// Reads as an `Option<u64>`, and its parts as an index and two `Bool`s.
struct Found {
  // The length, if nothing was found.
  u64 index;
  u32 found, missing;
  Report muted;
};

template <class Input>
struct StartFinding {
  static constexpr int threads = 1, tile = 1, blocks = 1;
  using Storage = NoStorage;

  Input input;
  Found* result;

  AW_DEVICE void run(Storage&) { *result = {input.open(), false, true, {}}; }
};

// `StopsEarly` is false if the input has effects.
template <class Input, bool StopsEarly>
struct Find {
  using T = typename Input::Item;
  static constexpr int bytes = greater(Input::bytes, sizeof(T) / 4);
  using Tiling = Tile<UnrolledShape<tuning::Reduce, Input, bytes>, bytes, Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
  using Storage = NoStorage;

  Input input;
  Found* result;
  Bool is_second_launch;

  AW_DEVICE void run(Storage&) {
    u64 len = input.open();
    if (is_second_launch) len = result->muted.has_fault() ? lesser(result->index + 1, len) : 0;
    for (u64 index = block_id(); index < div_ceil(len, tile); index += blocks_in_grid()) {
      // Asked before the loads and used after them, so that its round trip costs nothing.
      const u64 best = target::peek(&result->index);
      T items[Tiling::items];
      const auto present = Tiling::load(input, index, Tiling::valid(index, len), items);
      const int k = target::trailing_zeros(present);
      const u64 first = index * tile + Tiling::offset() + place<Tiling::width, Tiling::stride>(k);
      if (present && first < best) {
        target::atomic_min(&result->index, first);
        target::post(&result->found, true);
        target::post(&result->missing, false);
      }
      if (StopsEarly && any(present || best < index * tile)) return;
    }
  }
};

}  // namespace anywarp
