// Writes the items that are present, in order, to one output or several, in one launch.
//
// A block counts its tile's items for each output and posts that at once. While the counts travel
// it packs the items in shared memory, then looks back for their places, and writes them out as
// aligned runs. A tile writes only where earlier tiles have read, so an output may be the input.
#pragma once

#include "block/scan.h"
#include "device/halves.h"
#include "device/ranks.h"

namespace anywarp {

// The outputs form a list. The last takes all the items that reach it.
template <class Output>
struct LastWay {
  static constexpr int count = 1;

  Output output;

  AW_DEVICE void open(u64* rooms) { *rooms = output.open(); }
  template <class T, int N>
  AW_DEVICE void split(const T (&)[N], Present<N> left, Present<N>* flags) const {
    *flags = left;
  }
  template <class T>
  AW_DEVICE void put(int, u64 rank, const T& item) const {
    output.put(rank, item);
  }
};

// Takes the items that pass `test`, and leaves the others to `next`.
template <class Test, class Output, class Next>
struct Way {
  static constexpr int count = 1 + Next::count;

  Test test;
  Output output;
  Next next;

  AW_DEVICE void open(u64* rooms) {
    test.open();
    *rooms = output.open();
    next.open(rooms + 1);
  }
  template <class T, int N>
  AW_DEVICE void split(const T (&items)[N], Present<N> left, Present<N>* flags) const {
    *flags = 0;
    AW_UNROLL
    for (int k = 0; k < N; ++k) {
      if (left >> k & 1) *flags |= Present<N>(bool(test(items[k]))) << k;
    }
    next.split(items, left & ~*flags, flags + 1);
  }
  template <class T>
  AW_DEVICE void put(int way, u64 rank, const T& item) const {
    way == 0 ? output.put(rank, item) : next.put(way - 1, rank, item);
  }
};

struct PlusEach {
  template <class T, u64 N>
  AW_DEVICE Array<T, N> operator()(Array<T, N> a, const Array<T, N>& b) const {
    AW_UNROLL
    for (int i = 0; i < N; ++i) a.items[i] += b.items[i];
    return a;
  }
};

// `in_place` says that the only output is the input. A tile whose items would all stay is then not
// written, and so the next tile may read its last item.
template <class Input, class Ways, class Shape, bool in_place>
struct Compact {
  using T = typename Input::Item;
  using Tiling = Tile<Shape, greater(Input::bytes, sizeof(T)), Input::widest>;
  static constexpr bool packs = is_packed<Tiling, sizeof(T)>;
  // With several ways a second half would never fit.
  static constexpr int halves = halves_of<Tiling, (packs && Ways::count == 1)>;
  static constexpr int tile = halves * Tiling::size;
  static constexpr int threads = Tiling::threads, blocks = Tiling::blocks;

  using Counts = Array<int, Ways::count>;
  using Places = Array<u64, Ways::count>;

  struct Storage {
    Slots<T, packs ? Tiling::size : 1> packed;
    typename BlockScan<Counts, threads>::Storage scans[halves];
    Places prefix;
    u32 ticket;
  };

  Input input;
  Ways ways;
  u64* counts;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = input.open();
    u64 rooms[Ways::count];
    ways.open(rooms);
    take_tile<Tiling, halves>(len, board, storage.ticket,
                              [&](auto block) { compact(storage, block, rooms); });
  }

 private:
  template <class BlockTile>
  AW_DEVICE void compact(Storage& storage, const BlockTile& block, const u64* rooms) const {
    using Arranged = typename BlockTile::Tiling;
    const auto look_back = block.template look_back<Places>();

    T items[Arranged::items];
    Present<Arranged::items> flags[Ways::count];
    // Of the tile's items: how many have been read, lie before the warp's, and have been packed.
    Counts found = {}, earlier, packed = {};
    // How many have left. Only a tile with one way is flushed twice.
    int written = 0;
    const auto totals = [&] {
      Places sums;
      each_way([&](int way) { sums.items[way] = found.items[way]; });
      return sums;
    };
    const auto each_item = [&](int way, int base, auto put) {
      WarpRanks<Arranged>::each(packed_flags(flags[way]), base + earlier.items[way],
                                [&](int k, int rank) { put(rank, items[k]); });
    };

    const auto read = [&](int half) {
      ways.split(items, block.load(half, input, items), flags);
      Counts own;
      each_way([&](int way) {
        flags[way] = packed_flags(flags[way]);
        own.items[way] = target::count_ones(flags[way]);
      });
      const auto ranks =
          BlockScan<Counts, threads>::exclusive(storage.scans[half], own, found, PlusEach{});
      found = PlusEach{}(found, shuffle(ranks.aggregate, 0));
      if (half == block.last_half() && block.warp == 0) {
        // Later tiles overwrite these items once they see the totals, which depend on only the
        // fields that were tested. The other loads must have ended too.
        if constexpr (in_place) target::fence();
        look_back.publish(totals());
      }
      earlier = shuffle(ranks.value, 0);
      return found.items[0] <= Tiling::size;
    };
    const auto pack = [&] {
      packed = found;
      if constexpr (packs) {
        int base = -written;
        each_way([&](int way) {
          each_item(way, base, [&](int at, const T& item) { storage.packed[at] = item; });
          base += found.items[way];
        });
      }
    };
    const auto flush = [&](bool is_first) {
      if (is_first && block.warp == 0) {
        const Places prefix = look_back.prepend_prefix(totals(), {{}, true}, PlusEach{}).value;
        if (lane_id() == 0) storage.prefix = prefix;
      }
      sync_block();  // Shows the packed items and the prefix to every thread.

      int base = 0;
      each_way([&](int way) {
        const int from = base, count = packed.items[way] - written;
        base += count;
        const u64 prefix = storage.prefix.items[way], end = prefix + found.items[way];
        if (block.is_last() && thread_id() == 0) counts[way] = lesser(end, rooms[way]);
        if (end > rooms[way]) return too_short.raise(FaultKind::output_too_short);
        if (in_place && end == block.first + block.valid()) return;
        // This side needs no fence: the addresses depend on what earlier tiles posted after their
        // reads.
        AW_ACCESSES_OF(in_place ? sim::Author::in_place : sim::Author::nobody);
        const u64 first = prefix + written;
        const auto put = [&](int rank, const T& item) { ways.put(way, first + rank, item); };
        if constexpr (packs) {
          // Shifted so that each warp's stores start at a multiple of `warp_size` in the output.
          int rank = thread_id() - int(first % warp_size);
          for (rank += rank < 0 ? threads : 0; rank < count; rank += threads) {
            put(rank, storage.packed[from + rank]);
          }
        } else {
          each_item(way, 0, put);
        }
      });
      written = packed.items[0];
    };
    read_pack_and_flush<Block<threads>>(block, read, pack, flush);
  }

  template <class Visit>
  static AW_DEVICE void each_way(Visit visit) {
    detail::repeat<int, Ways::count>(visit);
  }
};

}  // namespace anywarp
