// Scan and reduction of each run of values, in one launch.
//
// `Heads` is a filtering reader that is present where a run starts. The flags stay a bit mask
// beside the values, so a warp's scan costs what a plain one does. What warps and tiles pass on is
// the number of heads and the sum since the last.
#pragma once

#include "device/look_back.h"
#include "device/ranks.h"
#include "device/start.h"
#include "warp/reduce.h"
#include "warp/striped_scan.h"

namespace anywarp {

template <class T>
struct RunSum {
  u64 heads;
  T sum;
};

template <class Op>
struct OnRuns {
  const Op& op;

  template <class T>
  AW_DEVICE RunSum<T> operator()(const RunSum<T>& a, const RunSum<T>& b) const {
    return {a.heads + b.heads, b.heads > 0 ? b.sum : T(op(a.sum, b.sum))};
  }
};

// The inputs and steps that the two kernels share.
template <class Heads, class Values, class Op, class Shape>
struct RunTile {
  using Key = typename Heads::Item;
  using T = typename Values::Item;
  using Tiling = Tile<Shape, greater(Heads::bytes, sizeof(Key)) + greater(Values::bytes, sizeof(T)),
                      greater(Heads::widest, Values::widest)>;
  using Share = WarpStripedScan<T, Tiling::width, Tiling::rounds>;
  using Flags = Present<Tiling::items>;

  struct Storage {
    Slots<RunSum<T>, Tiling::warps> warp_sums;
    u32 ticket;
  };

  Heads heads;
  Values values;
  Op op;
  // Without a word to report in, the shorter input decides.
  Fault unequal;

  AW_DEVICE u64 open() {
    op.open();
    const u64 len = heads.open(), other = values.open();
    if (len != other && unequal.word) unequal.raise(FaultKind::lengths_differ);
    return lesser(len, other);
  }

  // Scans this warp's `own` items, and leaves their summary for `look_back`.
  template <bool Exclusive>
  AW_DEVICE RunSum<T> scan(Storage& storage, T (&items)[Tiling::items], Flags flags,
                           int own) const {
    const T sum = own >= Share::size ? Share::template segmented<Exclusive>(items, flags, op)
                                     : Share::template segmented<Exclusive>(items, flags, op, own);
    const RunSum<T> summary = {WarpReduce<u32>::all_reduce(target::count_ones(flags), Plus{}), sum};
    if (lane_id() == 0) storage.warp_sums[warp_id()] = summary;
    return summary;
  }

  // Every thread calls, and gets the summary of all before its warp; the very first warp gets none.
  AW_DEVICE RunSum<T> look_back(Storage& storage, LookBack<RunSum<T>> chain, int valid) const {
    sync_block();  // Shows the warps' summaries to the first warp.
    if (warp_id() == 0) {
      const int warps = div_ceil(valid, Tiling::warp_items);
      chain.hand_out(storage.warp_sums.data(), warps, {}, OnRuns<Op>{op});
    }
    sync_block();  // Shows each warp its prefix.
    return storage.warp_sums[warp_id()];
  }

  // How many of this warp's items come before its first head.
  static AW_DEVICE int leading(Flags flags) {
    const int first = place<Tiling::width, Tiling::stride>(target::trailing_zeros(flags));
    return WarpReduce<u32>::all_reduce(flags ? first + lane_id() * Tiling::width : Share::size,
                                       Min{});
  }
};

// Each run starts from `start`, if there is one; an exclusive scan always has one.
template <class Heads, class Values, class Op, class Output, bool Exclusive, class Shape>
struct ScanRuns {
  using Runs = RunTile<Heads, Values, Op, Shape>;
  using Tiling = typename Runs::Tiling;
  using T = typename Runs::T;
  using Storage = typename Runs::Storage;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;

  Runs runs;
  Output output;
  Start<T> start;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = runs.open();
    const u32 tiles = div_ceil(len, tile);
    if (block_id() >= tiles || !open_for(output, len, too_short)) return;
    const u32 index = board.block_ticket(tiles, storage.ticket);
    const int valid = Tiling::valid(index, len), own = valid - warp_id() * Tiling::warp_items;

    typename Runs::Key keys[Tiling::items];
    T items[Tiling::items];
    Tiling::load(runs.values, index, valid, items);
    const auto flags = Tiling::load(runs.heads, index, valid, keys);
    const T first = start.get();
    const auto at_heads = [&](auto change) {
      AW_UNROLL
      for (int k = 0; k < Tiling::items; ++k) {
        if (flags >> k & 1) items[k] = change(items[k]);
      }
    };
    if (start.given) at_heads([&](const T& item) { return runs.op(first, item); });
    if (own > 0) runs.template scan<Exclusive>(storage, items, flags, own);
    const int open = lesser(Runs::leading(flags), own);

    const RunSum<T> before = runs.look_back(storage, {board, index, tiles}, valid);
    if (open > 0) Runs::Share::template prepend<Exclusive>(before.sum, items, runs.op, open);
    if (Exclusive) at_heads([&](const T&) { return first; });
    Tiling::store(output, index, valid, items);
  }
};

// Each head writes its own key, and the sum of the run before it. The last warp writes the last
// sum.
template <class Heads, class Values, class Op, class Keys, class Sums, class Shape>
struct ReduceRuns {
  using Runs = RunTile<Heads, Values, Op, Shape>;
  using Tiling = typename Runs::Tiling;
  using Key = typename Runs::Key;
  using T = typename Runs::T;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
  static constexpr bool packs = is_packed<Tiling, sizeof(Key) + sizeof(T)>;

  struct Storage {
    Slots<Key, packs ? tile : 1> keys;
    Slots<T, packs ? tile : 1> sums;
    typename Runs::Storage runs;
  };

  Runs runs;
  Keys key_output;
  Sums sum_output;
  u64* count;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = runs.open(), room = lesser(key_output.open(), sum_output.open());
    const u32 tiles = div_ceil(len, tile);
    if (len == 0 && block_id() == 0 && thread_id() == 0) *count = 0;
    if (block_id() >= tiles) return;
    const u32 index = board.block_ticket(tiles, storage.runs.ticket);
    const int valid = Tiling::valid(index, len), base = warp_id() * Tiling::warp_items;

    Key keys[Tiling::items];
    T items[Tiling::items];
    Tiling::load(runs.values, index, valid, items);
    const auto flags = Tiling::load(runs.heads, index, valid, keys);
    RunSum<T> own;
    if (valid > base) own = runs.template scan<true>(storage.runs, items, flags, valid - base);
    const bool starts_a_run = shuffle(u32(flags), 0) & 1;
    if constexpr (packs) {
      WarpRanks<Tiling>::each(flags, base, [&](int k, int at) {
        storage.keys[at] = keys[k];
        storage.sums[at] = items[k];
      });
    }

    // Its barriers also show the packed heads to the other lanes.
    const RunSum<T> before = runs.look_back(storage.runs, {board, index, tiles}, valid);
    if (valid <= base) return;
    const bool is_first = index == 0 && base == 0;
    const u64 earlier = is_first ? 0 : before.heads, end = earlier + own.heads;
    if (index == tiles - 1 && valid - base <= Tiling::warp_items && lane_id() == 0) {
      *count = lesser(end, room);
      if (end <= room)
        sum_output.put(end - 1, is_first ? own.sum : OnRuns<Op>{runs.op}(before, own).sum);
    }
    if (end > room) return too_short.raise(FaultKind::output_too_short);

    const auto put = [&](int rank, const Key& key, T sum) {
      key_output.put(earlier + rank, key);
      if (earlier + rank == 0) return;
      if (rank == 0) sum = starts_a_run ? before.sum : T(runs.op(before.sum, sum));
      sum_output.put(earlier + rank - 1, sum);
    };
    if constexpr (packs) {
      for (int rank = lane_id(); rank < int(own.heads); rank += warp_size) {
        put(rank, storage.keys[base + rank], storage.sums[base + rank]);
      }
    } else {
      WarpRanks<Tiling>::each(flags, 0, [&](int k, int rank) { put(rank, keys[k], items[k]); });
    }
  }
};

}  // namespace anywarp
