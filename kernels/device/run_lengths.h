// Run-length encoding, in one launch.
//
// A run's length is the distance from its head to the next, so no item needs a sum. A block packs
// its heads and their places as `Compact` packs items, and looks back for the number of earlier
// heads and the place of the last.
#pragma once

#include "block/scan.h"
#include "device/block_tile.h"
#include "device/ranks.h"

namespace anywarp {

// How many heads a range of items has, and the place of the last, or zero.
template <class T>
struct HeadsSeen {
  T count, last;
};

struct JoinHeads {
  template <class T>
  AW_DEVICE HeadsSeen<T> operator()(const HeadsSeen<T>& a, const HeadsSeen<T>& b) const {
    return {a.count + b.count, greater(a.last, b.last)};
  }
};

// `Heads` is a filtering reader that yields the first key of each run. Head number `r` writes key
// `r` and length `r - 1`, and the last tile writes the last length.
template <class Heads, class Keys, class Lengths>
struct RunLengths {
  using Key = typename Heads::Item;
  using Place = u16;
  using Tiling =
      Tile<tuning::RunLengths, greater(Heads::bytes, sizeof(Key)) + sizeof(Place), Heads::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
  static constexpr bool packs = is_packed<Tiling, sizeof(Key)>;
  static_assert(tile <= 1 << 8 * sizeof(Place));

  struct Storage {
    Slots<Key, packs ? tile : 1> keys;
    Slots<Place, tile> places;
    typename BlockScan<HeadsSeen<int>, threads>::Storage scan;
    HeadsSeen<u64> earlier;
    u32 ticket;
  };

  Heads heads;
  Keys keys;
  Lengths lengths;
  u64* count;
  Fault too_short, too_long;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = heads.open(), room = lesser(keys.open(), lengths.open());
    take_tile<Tiling, 1>(len, board, storage.ticket,
                         [&](auto block) { encode(storage, block, len, room); });
  }

 private:
  template <class BlockTile>
  AW_DEVICE void encode(Storage& storage, const BlockTile& block, u64 len, u64 room) const {
    using Arranged = typename BlockTile::Tiling;
    const auto look_back = block.template look_back<HeadsSeen<u64>>();
    const auto place_of = [offset = Arranged::offset()](int k) {
      return offset + place<Arranged::width, Arranged::stride>(k);
    };

    Key items[Arranged::items];
    const auto flags = packed_flags(block.load(0, heads, items));
    const HeadsSeen<int> own = {int(target::count_ones(flags)),
                                flags ? place_of(bit_length(flags) - 1) : 0};
    const auto ranks =
        BlockScan<HeadsSeen<int>, threads>::exclusive(storage.scan, own, {}, JoinHeads{});
    const int found = ranks.aggregate.count, base = shuffle(ranks.value.count, 0);
    const HeadsSeen<u64> total = {u64(found), found ? block.first + ranks.aggregate.last : 0};
    if (block.warp == 0) look_back.publish(total);

    WarpRanks<Arranged>::each(flags, base, [&](int k, int rank) {
      storage.places[rank] = place_of(k);
      if constexpr (packs) storage.keys[rank] = items[k];
    });
    if (block.warp == 0) {
      const auto earlier = look_back.prepend_prefix(total, {{}, true}, JoinHeads{}).value;
      if (lane_id() == 0) storage.earlier = earlier;
    }
    sync_block();  // Shows the packed heads, and what precedes them, to every thread.

    const HeadsSeen<u64> earlier = storage.earlier, through = JoinHeads{}(earlier, total);
    if (block.is_last() && thread_id() == 0) {
      *count = lesser(through.count, room);
      if (len > 0 && through.count <= room) put_length(through.count - 1, len - through.last);
    }
    if (through.count > room) return too_short.raise(FaultKind::output_too_short);
    AW_NO_UNROLL
    for (int rank = thread_id(); rank < found; rank += threads) {
      const u64 run = earlier.count + rank;
      const u64 before = rank > 0 ? block.first + storage.places[rank - 1] : earlier.last;
      if constexpr (packs) keys.put(run, storage.keys[rank]);
      if (run > 0) put_length(run - 1, block.first + storage.places[rank] - before);
    }
    if constexpr (!packs) {
      WarpRanks<Arranged>::each(flags, base,
                                [&](int k, int rank) { keys.put(earlier.count + rank, items[k]); });
    }
  }

  AW_DEVICE void put_length(u64 run, u64 length) const {
    const auto cut = typename Lengths::Item(length);
    if (u64(cut) != length) too_long.raise(FaultKind::run_too_long);
    lengths.put(run, cut);
  }
};

}  // namespace anywarp
