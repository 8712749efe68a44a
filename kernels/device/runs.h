// Scan by key and reduce by key, each in one launch.
//
// A *head* is the first item of a run. `Heads` is a filtering reader of the keys that yields only
// the heads. A thread keeps their flags as a bit mask beside its values, so a warp's segmented scan
// costs what a plain scan does. Only the sums that pass between warps and tiles are pairs, of a
// count of heads and the sum since the last head:
//
//     values   1 2 3 4 | 5 6 7 8 | 1 1 1 1
//     heads    ^     ^ |         |     ^
//     RunSum   {2, 4}  | {0, 26} | {1, 2}
//     prefix   none    | {2, 4}  | {2, 30}
#pragma once

#include "device/halves.h"
#include "device/ranks.h"
#include "device/start.h"
#include "warp/reduce.h"

namespace anywarp {

// A `u64` that is aligned as a `u32`. A `RunSum` then has no padding to shuffle and to post.
struct WideCount {
  u32 low, high;

  WideCount() = default;
  AW_DEVICE WideCount(u64 count) : low(u32(count)), high(u32(count >> 32)) {}
  AW_DEVICE operator u64() const { return u64(high) << 32 | low; }
};

// The heads in a range of items, and the sum from the last of them on, or of the whole range if it
// has none. A scan needs no count of heads, and uses a `u32` that is 0 or 1.
template <class T, class Count = WideCount>
struct RunSum {
  Count heads;
  T sum;
};

// `op` on the `RunSum`s of two neighbouring ranges.
template <class Op>
struct OnRuns {
  const Op& op;

  template <class Sum>
  AW_DEVICE Sum operator()(const Sum& a, const Sum& b) const {
    using T = decltype(a.sum);
    const auto heads = sizeof(a.heads) == sizeof(u64) ? a.heads + b.heads : a.heads | b.heads;
    return {heads, b.heads > 0 ? b.sum : T(op(a.sum, b.sum))};
  }
};

// The arguments and the steps that `ScanRuns` and `ReduceRuns` share.
template <class Heads, class Values, class Op, class Shape, class Count>
struct RunTile {
  using Key = typename Heads::Item;
  using T = typename Values::Item;
  using Summary = RunSum<T, Count>;
  using Tiling =
      TileOf<Shape, T, greater(Heads::bytes, sizeof(Key)) + greater(Values::bytes, sizeof(T)),
             greater(Heads::widest, Values::widest)>;
  template <class BlockTile>
  using Share = typename BlockTile::template Share<T>;

  struct Storage {
    Slots<Summary, halves_of<Tiling, true> * Tiling::warps> warp_sums;
    u32 ticket;
  };

  Heads heads;
  Values values;
  Op op;
  // Raised if the keys and the values differ in length. If it has no `word`, the shorter decides.
  Fault unequal;

  AW_DEVICE u64 open() {
    op.open();
    const u64 len = heads.open(), other = values.open();
    if (len != other && unequal.report) unequal.raise(FaultKind::lengths_differ);
    return lesser(len, other);
  }

  // Returns the flags of the heads.
  template <class BlockTile, int N>
  AW_DEVICE Present<N> load(const BlockTile& block, int half, Key (&keys)[N], T (&items)[N]) const {
    block.load(half, values, items);
    return packed_flags(block.load(half, heads, keys));
  }

  // Scans each run within the warp's items, and stores their `RunSum` for `publish`. Only a warp
  // that has items calls.
  template <class BlockTile, int N>
  AW_DEVICE Summary scan(Storage& storage, const BlockTile& block, int half, T (&items)[N],
                         Present<N> flags) const {
    const T sum = Share<BlockTile>::segmented(items, flags, op, block.warp_valid(half));
    const u32 count = WarpReduce<u32>::all_reduce(target::count_ones(flags), Plus{});
    const Summary summary = {is_same<Count, WideCount> ? count : count > 0, sum};
    if (lane_id() == 0) storage.warp_sums[block.share(half)] = summary;
    return summary;
  }

  // Posts the tile's aggregate. Every thread calls, and passes the result to `look_back`. Work
  // between the two hides the wait for the earlier tiles.
  template <class BlockTile>
  AW_DEVICE Scans<Summary> publish(Storage& storage, const BlockTile& block) const {
    sync_block();  // Shows the shares' summaries to the first warp.
    Scans<Summary> sums;
    if (block.warp == 0) {
      sums = block.template look_back<Summary>().publish_warp_sums(storage.warp_sums.data(),
                                                                   block.shares(), OnRuns<Op>{op});
    }
    return sums;
  }

  // Replaces each share's summary by that of all the items before it, which for the input's first
  // is unspecified.
  template <class BlockTile>
  AW_DEVICE void look_back(Storage& storage, const BlockTile& block,
                           const Scans<Summary>& sums) const {
    if (block.warp == 0) {
      block.template look_back<Summary>().write_warp_prefixes(
          storage.warp_sums.data(), block.shares(), {}, OnRuns<Op>{op}, sums);
    }
    sync_block();  // Shows each warp its prefixes.
  }

  // How many of the warp's items come before its first head, and so continue an earlier run.
  template <class BlockTile, class Flags>
  static AW_DEVICE int before_first_head(const BlockTile& block, int half, Flags flags) {
    const int first = place<Tiling::width, Tiling::stride>(target::trailing_zeros(flags));
    const u32 own = flags ? first + lane_id() * Tiling::width : Share<BlockTile>::size;
    return lesser(int(WarpReduce<u32>::all_reduce(own, Min{})), block.warp_valid(half));
  }
};

// Each run starts from `start`, if there is one; an exclusive scan always has one.
template <class Heads, class Values, class Op, class Output, bool Exclusive, class Shape>
struct ScanRuns {
  using Runs = RunTile<Heads, Values, Op, Shape, u32>;
  using Tiling = typename Runs::Tiling;
  using T = typename Runs::T;
  static constexpr int halves = Parked<T, Tiling>::halves, tile = halves * Tiling::size;
  static constexpr int threads = Tiling::threads, blocks = Tiling::blocks;

  struct Storage {
    Parked<T, Tiling> parked;
    typename Runs::Storage runs;
  };

  Runs runs;
  Output output;
  Start<T> start;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = runs.open();
    if (len == 0 || !open_for(output, len, too_short)) return;
    take_tile<Tiling, halves>(len, board, storage.runs.ticket,
                              [&](auto block) { scan(storage, block); });
  }

 private:
  template <class BlockTile>
  AW_DEVICE void scan(Storage& storage, const BlockTile& block) const {
    using Share = typename Runs::template Share<BlockTile>;
    constexpr int count = BlockTile::Tiling::items;
    T items[count];
    Present<count> flags = 0, parked_flags;
    const auto at_heads = [&](auto change) {
      const auto heads = packed_flags(flags);
      AW_UNROLL
      for (int k = 0; k < count; ++k) {
        if (heads >> k & 1) items[k] = change(items[k]);
      }
    };
    const T first = start.get();
    storage.parked.read_each(block, items, [&](int half) {
      typename Runs::Key keys[count];
      parked_flags = flags, flags = runs.load(block, half, keys, items);
      if (start.given) at_heads([&](const T& item) { return runs.op(first, item); });
      if (block.warp_valid(half) > 0) runs.scan(storage.runs, block, half, items, flags);
    });
    runs.look_back(storage.runs, block, runs.publish(storage.runs, block));

    storage.parked.write_each(block, items, [&](int half) {
      if (half < block.last_half()) flags = parked_flags;
      if (block.warp_valid(half) <= 0) return;
      const int continuing = Runs::before_first_head(block, half, flags);
      const T before = storage.runs.warp_sums[block.share(half)].sum;
      if (continuing > 0) Share::prepend(before, items, runs.op, continuing);
      if (Exclusive) {
        Share::shift(before, items);
        at_heads([&](const T&) { return first; });
      }
      block.store(half, output, items);
    });
  }
};

// Head number `r` writes key `r` and sum `r - 1`, since a run is known to end only where the next
// starts. The input's last warp writes the last sum.
template <class Heads, class Values, class Op, class Keys, class Sums, class Shape>
struct ReduceRuns {
  using Runs = RunTile<Heads, Values, Op, Shape, WideCount>;
  using Tiling = typename Runs::Tiling;
  using Key = typename Runs::Key;
  using T = typename Runs::T;
  static constexpr bool packs = is_packed<Tiling, sizeof(Key) + sizeof(T)>;
  static constexpr int threads = Tiling::threads, blocks = Tiling::blocks;
  // A second half may stay in the registers, and must leave enough of them for the look-back.
  static constexpr int spare = (64 << 10) / (threads * blocks) - Tiling::items * Tiling::bytes / 4;
  static constexpr int halves = halves_of<Tiling, (packs && spare >= 3 * int(sizeof(RunSum<T>)))>;
  static constexpr int tile = halves * Tiling::size;

  // What a warp remembers of a share.
  struct Found {
    RunSum<T> own;
    bool starts_a_run;
  };

  struct Storage {
    Slots<Key, packs ? Tiling::size : 1> keys;
    Slots<T, packs ? Tiling::size : 1> sums;
    Slots<Found, halves * Tiling::warps> found;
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
    if (len == 0) {
      if (block_id() == 0 && thread_id() == 0) *count = 0;
      return;
    }
    take_tile<Tiling, halves>(len, board, storage.runs.ticket,
                              [&](auto block) { reduce(storage, block, room); });
  }

 private:
  template <class BlockTile>
  AW_DEVICE void reduce(Storage& storage, const BlockTile& block, u64 room) const {
    using Arranged = typename BlockTile::Tiling;
    Key keys[Arranged::items];
    T items[Arranged::items];
    Present<Arranged::items> flags;

    // Each warp packs and flushes its heads by itself: `packed` of them, from the halves
    // `begin..end`.
    const int base = block.warp * Arranged::warp_items;
    int packed = 0, begin = 0, end = 0;
    Found latest;
    Scans<RunSum<T>> sums;

    const auto read = [&](int half) {
      flags = runs.load(block, half, keys, items);
      latest = {{0}, bool(shuffle(u32(flags), 0) & 1)};
      if (block.warp_valid(half) > 0) {
        latest.own = runs.scan(storage.runs, block, half, items, flags);
      }
      if (BlockTile::may_double && lane_id() == 0) storage.found[block.share(half)] = latest;
      if (half == block.last_half()) sums = runs.publish(storage.runs, block);
      return packed + int(latest.own.heads) <= Arranged::warp_items;
    };
    const auto pack = [&] {
      // After this shift a head holds what its share has of the sum of the run before it.
      Runs::template Share<BlockTile>::shift(T(items[0]), items);
      if constexpr (packs) {
        WarpRanks<Arranged>::each(packed_flags(flags), base + packed, [&](int k, int at) {
          storage.keys[at] = keys[k];
          storage.sums[at] = items[k];
        });
      }
      packed += latest.own.heads, ++end;
    };
    const auto flush = [&](bool is_first) {
      // Each warp meets the look-back's barrier once, with or without a half in hand. Either
      // barrier shows the packed heads to the other lanes.
      is_first ? runs.look_back(storage.runs, block, sums) : Warp<>::sync();
      AW_NO_UNROLL
      for (int at = base; begin < end && block.warp_valid(begin) > 0; ++begin) {
        const Found found = BlockTile::may_double ? storage.found[block.share(begin)] : latest;
        const int count = found.own.heads;
        write(storage, block, block.share(begin), found, room, [&](auto put) {
          if constexpr (packs) {
            AW_NO_UNROLL
            for (int rank = lane_id(); rank < count; rank += warp_size) {
              put(rank, storage.keys[at + rank], storage.sums[at + rank]);
            }
          } else {
            WarpRanks<Arranged>::each(flags, 0,
                                      [&](int k, int rank) { put(rank, keys[k], items[k]); });
          }
        });
        at += count;
      }
      packed = 0;
    };
    read_pack_and_flush<Warp<>>(block, read, pack, flush);
  }

  // Writes the heads of a `share`. `each_head(put)` gives the rank, key and shifted sum of each.
  template <class BlockTile, class EachHead>
  AW_DEVICE void write(Storage& storage, const BlockTile& block, int share, const Found& found,
                       u64 room, EachHead each_head) const {
    const RunSum<T> before = storage.runs.warp_sums[share];
    const bool is_first = block.index == 0 && share == 0;
    const u64 earlier = is_first ? 0 : u64(before.heads), end = earlier + found.own.heads;
    if (block.is_last() && share == block.shares() - 1 && lane_id() == 0) {
      *count = lesser(end, room);
      const RunSum<T> through = is_first ? found.own : OnRuns<Op>{runs.op}(before, found.own);
      if (end <= room) sum_output.put(end - 1, through.sum);
    }
    if (end > room) return too_short.raise(FaultKind::output_too_short);

    // The run before the share's first head began in an earlier share.
    each_head([&](int rank, const Key& key, T sum) {
      key_output.put(earlier + rank, key);
      if (earlier + rank == 0) return;
      if (rank == 0) sum = found.starts_a_run ? before.sum : T(runs.op(before.sum, sum));
      sum_output.put(earlier + rank - 1, sum);
    });
  }
};

}  // namespace anywarp
