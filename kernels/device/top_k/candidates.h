// The first kernel of a top-k, and the only one that reads every key. See `device/top_k/select.h`.
//
// It stores the least code of each *chunk*, which is what a warp loads at once. It also divides
// each row into a few times `k` disjoint parts, and stores each part's least code as a *candidate*.
// The work is that of a reduction, whatever the keys are.
#pragma once

#include "device/tile.h"
#include "device/top_k/words.h"
#include "functional.h"
#include "warp/reduce.h"

namespace anywarp::top_k {

// What the blocks of `Select` that share a row have published. `FindCandidates` resets it, each of
// those blocks updates it, and the last of them reads it.
struct RowState {
  // The top 64 bits of the least of the blocks' thresholds. No greater word can be in the result.
  u64 threshold;
  // How many words are in the row's `results`, and how many blocks have finished.
  u32 words, blocks;
};

// The input, as `count` rows of equal length, and what `FindCandidates` stores about each row.
template <class Order, class Input, class Index>
struct Rows : Words<Order, Index> {
  using Key = typename Input::Item;
  using Code = typename Order::Code;
  using Word = typename Words<Order, Index>::Word;

  using Tiling = Tile<tuning::TopK, greater(int(sizeof(Key)), Input::bytes), Input::widest>;
  static constexpr int chunk = Tiling::warp_items, items = Tiling::items;

  Input input;
  Order order;
  u32 count;

  // `finders` blocks of `FindCandidates` read each row, and each stores `per_finder` candidates.
  // Rows of one tile have no finders.
  u32 finders, per_finder;
  Code* chunk_minima;
  Word* candidates;
  RowState* states;

  // The length of a row.
  AW_DEVICE u64 open() { return input.open() / count; }

  // Where a lane's item `i` lies in a chunk.
  static AW_DEVICE int place_of(int i) {
    return lane_id() * Tiling::width + place<Tiling::width, Tiling::stride>(i);
  }

  // Calls `use(keys, present)` with this lane's keys of the chunk that starts at `first` in its
  // row.
  template <class Use>
  AW_DEVICE auto with_chunk(u32 row, u64 first, u64 length, Use use) const {
    constexpr int width = Tiling::width, stride = Tiling::stride;
    const u64 own = row * length + first + place_of(0);
    Key keys[items] = {};
    if (length - first >= chunk) return use(keys, load_all<width, stride>(input, own, keys));
    const int valid = int(length - first) - place_of(0);
    return use(keys, packed_flags(load_each<width, stride>(input, own, keys, valid)));
  }
};

template <class Rows>
struct FindCandidates {
 private:
  using Code = typename Rows::Code;
  using Word = typename Rows::Word;
  using Tiling = typename Rows::Tiling;

 public:
  static constexpr int threads = Tiling::threads, tile = Rows::chunk, blocks = Tiling::blocks;

  struct Storage {
    Word candidates[threads];
  };

  Rows rows;

  AW_DEVICE void run(Storage& storage) {
    const u64 length = rows.open();
    AW_NO_UNROLL
    for (u64 task = block_id(); task < u64(rows.count) * rows.finders; task += blocks_in_grid()) {
      const u32 row = task / rows.finders, finder = task % rows.finders;
      if (finder == 0 && thread_id() == 0) rows.states[row] = {~u64(0), 0, 0};
      const Word candidate = fold(storage, read_chunks(row, finder, length));
      if (thread_id() < rows.per_finder) {
        rows.candidates[task * rows.per_finder + thread_id()] = candidate;
      }
    }
  }

 private:
  // Returns the thread's candidate. Its index is that of its chunk's last item, which is no less
  // than the key's own, so the threshold is safe. Neighbouring chunks go to different blocks, so
  // that sorted input still gives many good candidates.
  AW_DEVICE Word read_chunks(u32 row, u32 finder, u64 length) const {
    const u64 chunks = div_ceil(length, tile);
    Word candidate = ~Word(0);
    AW_NO_UNROLL
    for (u64 at = warp_id() * rows.finders + finder; at < chunks;
         at += Tiling::warps * rows.finders) {
      const u64 first = at * tile, last = lesser(first + tile, length) - 1;
      Code minimum = rows.with_chunk(row, first, length, [&](const auto& keys, auto present) {
        Code least = ~Code(0);
        AW_UNROLL
        for (int i = 0; i < Rows::items; ++i) {
          if (present >> i & 1) least = lesser(least, rows.order.encode(keys[i]));
        }
        return least;
      });
      if (first + Rows::place_of(0) <= last) {
        candidate = lesser(candidate, Rows::word(minimum, last));
      }
      minimum = WarpReduce<Code>::reduce(minimum, Min{});
      if (lane_id() == 0) rows.chunk_minima[row * chunks + at] = minimum;
    }
    return candidate;
  }

  // Joins the threads' parts in pairs, until the first `per_finder` threads have them all.
  AW_DEVICE Word fold(Storage& storage, Word candidate) const {
    const u32 thread = thread_id();
    AW_NO_UNROLL
    for (u32 count = threads, kept; count > rows.per_finder; count = kept) {
      kept = greater(div_ceil(count, 2u), rows.per_finder);
      if (kept <= thread && thread < count) storage.candidates[thread] = candidate;
      sync_block();  // Shows the candidates of the threads that drop out.
      if (thread + kept < count) candidate = lesser(candidate, storage.candidates[thread + kept]);
    }
    sync_block();  // The storage is free again.
    return candidate;
  }
};

}  // namespace anywarp::top_k
