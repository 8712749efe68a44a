// Reduction in one launch, reading each item once.
//
// A fixed number of warps share the input. Each block posts its sum, and the last to start adds
// them all in the order of the blocks, so floats repeat bit for bit. Sums are options throughout:
// no identity is needed, and what a filter rejected never meets the operator.
#pragma once

#include "block/reduce.h"
#include "device/board.h"
#include "device/start.h"
#include "device/tile.h"
#include "functional.h"
#include "tuning/one_pass.h"

namespace anywarp {

// `op`, for one thread's items: those come in order even where `op` commutes.
template <class Op, class T>
AW_DEVICE T append(const Op& op, T earlier, T later) {
  return op(earlier, later);
}

template <class Input, class Op>
struct Reduce {
  using T = typename Input::Item;
  using Sum = Option<T>;
  // Items are folded as they are made, so only what is loaded has to wait in registers.
  using Tiling = Tile<tuning::Reduce, greater(Input::bytes, sizeof(T) / 4), Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size;
  static constexpr int blocks = sizeof(T) > 16 ? 1 : Tiling::blocks;

  struct Storage {
    typename BlockReduce<Sum, threads>::Storage reduce;
    u32 ticket;
  };

  Input input;
  Op op;
  Start<T> start;
  Sum* result;
  Board board;

  // The grid has at most `threads` blocks.
  AW_DEVICE void run(Storage& storage) {
    const u32 grid = blocks_in_grid(), asked = board.ask(grid);
    const u64 len = input.open();
    op.open();
    Sum sum = BlockReduce<Sum, threads>::reduce(storage.reduce, sum_share(len), OnOptions<Op>{op});

    if (grid > 1) {
      if (thread_id() == 0) board.post(block_id(), sum.present ? some : none, sum.value);
      // The ticket's barrier also frees the storage for its second use.
      if (board.collect(asked, grid, storage.ticket) != grid - 1) return;
      sum.present = false;
      if (thread_id() < grid) {
        const Notice<T> notice = board.await<T>(thread_id());
        sum = {notice.value, notice.state == some};
      }
      sum = BlockReduce<Sum, threads>::reduce(storage.reduce, sum, OnOptions<Op>{op});
    }
    if (thread_id() != 0) return;
    Sum total = {start.get(), start.given};
    if (sum.present) total = OnOptions<Op>{op}(total, sum);
    *result = total;
  }

 private:
  static constexpr u32 none = 1, some = 2;
  static constexpr int items = Tiling::items, width = Tiling::width, chunk = Tiling::warp_items;

  // This thread's part of the sum. Where the operator commutes, the warps take turns at chunks and
  // each lane keeps its own sum. Otherwise a warp takes a run of chunks, a lane a run of items in
  // each, and the first lane keeps the warp's sum.
  AW_DEVICE Sum sum_share(u64 len) const {
    const u64 warp = block_id() * Tiling::warps + warp_id();
    const u64 warps = blocks_in_grid() * Tiling::warps, chunks = div_ceil(len, chunk);
    Sum sum = {};
    if constexpr (Op::commutative) {
      for (u64 index = warp; index < chunks; index += warps) {
        fold<Tiling::stride>(sum, index, lane_id() * width, len);
      }
    } else {
      const u64 share = div_ceil(chunks, warps), end = lesser((warp + 1) * share, chunks);
      for (u64 index = warp * share; index < end; ++index) {
        fold<width>(sum, index, lane_id() * items, len);
        sum = WarpReduce<Sum>::reduce(sum, OnOptions<Op>{op});
        if (lane_id() != 0) sum.present = false;
      }
    }
    return sum;
  }

  // Adds to `sum` this lane's items of a chunk, which start at `offset`.
  template <int Stride>
  AW_DEVICE void fold(Sum& sum, u64 index, int offset, u64 len) const {
    const u64 first = index * chunk + offset;
    const auto add = [&](Sum& to, const T& item) {
      to = {to.present ? append(op, to.value, item) : T(item), true};
    };
    if (len - index * chunk >= chunk) {
      T loaded[items];
      const Present<items> present = input.template load<width, Stride>(first, loaded);
      // Summed apart first: the compiler then knows what is present, and floats lose less.
      Sum part = {};
      AW_UNROLL
      for (int k = 0; k < items; ++k) {
        if (present >> k & 1) add(part, loaded[k]);
      }
      if (part.present) add(sum, part.value);
    } else {
      AW_NO_UNROLL
      for (int k = 0; k < items && first + place<width, Stride>(k) < len; ++k) {
        T item;
        if (input.get(first + place<width, Stride>(k), item)) add(sum, item);
      }
    }
  }
};

}  // namespace anywarp
