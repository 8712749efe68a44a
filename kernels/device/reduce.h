// Reduction as a pairwise sum, in one launch, reading each item once.
//
// Each warp sums a run of chunks, and each block its warps' runs. A run is a power of two of items,
// so all these are nodes of the one tree, whatever the tuning. Each block posts its sum, and the
// last block to start adds those up. What a filter rejected leaves a gap, and never meets the
// operator.
#pragma once

#include "block/storage.h"
#include "device/board.h"
#include "device/start.h"
#include "device/tile.h"
#include "tuning/one_pass.h"
#include "warp/pairwise.h"

namespace anywarp {

template <class Input, class Op, bool Filters>
struct Reduce {
  using T = typename Input::Item;
  using Sum = Option<T>;
  // Items are added as they are made, so only what is loaded has to wait in registers.
  static constexpr int bytes = greater(Input::bytes, sizeof(T) / 4);
  using Tiling = Tile<PowerOfTwoShape<tuning::Reduce, bytes>, bytes, Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size;
  static constexpr int blocks = sizeof(T) > 16 ? 1 : Tiling::blocks;
  static_assert(threads == floor_power_of_two(threads), "a block's sum is a node of the tree");

  // How many blocks' sums each thread of the last block reads. That bounds the grid.
  static constexpr int batch = floor_power_of_two(tuning::reduce_batch / Board::words<T>);
  static constexpr int most_blocks = threads * batch;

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
    const u32 grid = blocks_in_grid(), asked = board.ask(grid);
    const u64 len = input.open();
    op.open();
    Sum sum = sum_run(len);
    // Once for the block's own items, and in the last block again for all the blocks' sums.
    AW_NO_UNROLL
    for (bool is_total = grid == 1;; is_total = true) {
      if (lane_id() == 0) storage.warp_sums[warp_id()] = sum;
      sync_block();  // Shows the warps' sums to the first warp.
      if (warp_id() == 0) {
        sum = sum_lanes(lane_id() < Tiling::warps ? storage.warp_sums[lane_id()] : Sum{});
      }
      if (is_total) break;
      if (thread_id() == 0) board.post(block_id(), sum.present ? some : none, sum.value);
      // The ticket's barrier also frees the storage for its second use.
      if (board.collect(asked, grid, storage.ticket) != grid - 1) return;
      sum = sum_lanes(sum_posted(grid));
    }
    if (thread_id() != 0) return;
    const Sum first = {start.get(), start.given};
    *result = sum.present ? add()(first, sum) : Sum(first);
  }

 private:
  static constexpr u32 none = 1, some = 2;
  static constexpr int width = Tiling::width, rounds = Tiling::rounds, stride = Tiling::stride;
  static constexpr int chunk = Tiling::warp_items;

  AW_DEVICE OnOptions<Op> add() const { return {op}; }

  // The sum of this warp's run, in every lane.
  AW_DEVICE Sum sum_run(u64 len) const {
    u64 run = chunk;
    while (run * (blocks_in_grid() * Tiling::warps) < len) run *= 2;
    u64 at = (block_id() * Tiling::warps + warp_id()) * run;
    const u64 end = lesser(at + run, len);
    PairwiseStack<T> stack;
    AW_NO_UNROLL
    while (at < end) {
      // What is left after the whole chunks goes a round at a time, in little code.
      const bool is_whole = end - at >= chunk;
      const Sum sum = is_whole ? sum_chunk(at) : sum_round(at, int(end - at));
      stack.push(sum, is_whole ? detail::doublings(rounds) : 0, op);
      at += is_whole ? chunk : stride;
    }
    return stack.total(op);
  }

  AW_DEVICE Sum sum_chunk(u64 first) const {
    T items[Tiling::items];
    const auto present = input.template load<width, stride>(first + lane_id() * width, items);
    if constexpr (Filters) {
      const auto item = [&](int k) { return Sum{items[k], bool(present >> k & 1)}; };
      return sum_rounds<width, rounds>(item, add());
    } else {
      return {sum_rounds<width, rounds>([&](int k) { return items[k]; }, op), true};
    }
  }

  // The sum of one round, as far as it lies within `valid` items.
  AW_DEVICE Sum sum_round(u64 first, int valid) const {
    const int own = lane_id() * width;
    T items[width];
    const auto present = load_each<width, stride>(input, first + own, items, valid - own);
    const auto item = [&](int k) { return Sum{items[k], bool(present >> k & 1)}; };
    return sum_lanes(detail::pairwise<width>(item, add()));
  }

  AW_DEVICE Sum sum_lanes(const Sum& own) const {
    return WarpPairwise<1>::sum([&](int) { return own; }, add());
  }

  // Waits for this thread's batch of the blocks' sums, and adds them.
  AW_DEVICE Sum sum_posted(u32 grid) const {
    const u32 first = thread_id() * batch;
    Board::Words<T> words[batch] = {};
    for (bool is_missing = first < grid; is_missing; target::pause()) {
      is_missing = false;
      detail::repeat<T, batch>([&](int i) { board.fetch(lesser(first + i, grid - 1), words[i]); });
      detail::repeat<T, batch>([&](int i) { is_missing |= board.decode(words[i]).state == 0; });
    }
    const auto posted = [&](int i) {
      const TileStatus<T> status = board.decode(words[i]);
      return Sum{status.value, first + i < grid && status.state == some};
    };
    return detail::pairwise<batch>(posted, add());
  }
};

}  // namespace anywarp
