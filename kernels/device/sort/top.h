// The first `k` items of a sort, for a small `k`, in one read.
//
// A key's code and its index make one word, so no two are equal. Each block keeps the words that
// beat its bar in shared memory. When that is full it sorts them, keeps `k`, and raises the bar to
// the last of those. After a few sorts hardly anything passes. The blocks' lists are then merged,
// as many at a time as fit, until one is left. Equal rows are ranked side by side, each with its
// share of the blocks.
#pragma once

#include "block/bin_sort.h"
#include "device/phases.h"
#include "device/sort/data.h"
#include "device/tile.h"
#include "tuning/sort.h"

namespace anywarp::sort {

template <class Order, class Input, class Output, class Index>
struct Top {
 private:
  using Key = typename Input::Item;
  using Code = typename Order::Code;
  static constexpr int index_bits = 8 * sizeof(Index);
  using Word = Bits<Order::most_bits + index_bits>;

  using Tiling = Tile<tuning::TopTile, greater(int(sizeof(Key)), Input::bytes), Input::widest>;
  static constexpr int kept = tuning::top_kept(sizeof(Word));

 public:
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;

  using BinSort = BlockBinSort<Word, threads, kept>;
  static constexpr int room = BinSort::tile;
  static_assert(room >= 2 * 1024, "a block holds two of the longest lists");

  struct Storage {
    typename BinSort::Storage sort;

    // How many words have asked for a place in `sort.keys`.
    u32 offered;
    Phase::Storage phase;
  };

  Input input;
  Output output;
  Order order;
  u32 k;
  // They divide the input exactly.
  u32 rows;
  Fault too_short;
  Phase* phases;

  // Room for a list from each block. Phases write to these in turn.
  Word* even_lists;
  Word* odd_lists;

  AW_DEVICE void run(Storage& storage) {
    const u64 length = input.open() / rows;
    const int found = int(lesser(length, k));
    if (!open_for(output, u64(rows) * found, too_short) || found == 0) return;

    u32 lists = u32(lesser(div_ceil(length, tile), greater(u32(blocks_in_grid()) / rows, 1)));
    u32 earlier = 0;
    AW_NO_UNROLL
    for (int depth = 0; earlier != 1; ++depth) {
      Word* const to = depth % 2 ? odd_lists : even_lists;
      const Word* const from = depth % 2 ? even_lists : odd_lists;
      const u32 fan_in = room / k;
      phases[depth].run(storage.phase, rows * lists, [&](u32 task) {
        const u32 row = task / lists, list = task % lists;
        const int count = depth == 0 ? sift(storage, row * length, length, list, lists)
                                     : fetch(storage, from + (row * earlier + list * fan_in) * k,
                                             lesser(earlier - list * fan_in, fan_in) * k);
        sort_words(storage, count);
        for_each_striped<threads>(lists == 1 ? found : k, [&](int i) {
          if (lists == 1) return write(u64(row) * found + i, storage.sort.keys[i]);
          to[task * k + i] = i < count ? storage.sort.keys[i] : ~Word(0);
        });
      });
      earlier = lists;
      lists = div_ceil(lists, fan_in);
    }
  }

 private:
  // Reads every `step`th tile, from `first` on, of the row at `origin`. Leaves some words, its best
  // `k` among them, in `sort.keys`, and returns how many.
  AW_DEVICE int sift(Storage& storage, u64 origin, u64 length, u32 first, u32 step) const {
    if (thread_id() == 0) storage.offered = 0;
    Word bar = ~Word(0);
    u32 offered = 0;

    // Striding by the golden ratio, so that ordered keys do not beat the bar in every tile.
    const u64 tiles = div_ceil(div_ceil(length, tile) - first, step);
    const u64 mask = low_bits<u64>(bit_length(tiles - 1));
    const u64 stride = 0x9e3779b97f4a7c15 >> (63 - bit_length(mask)) >> 1 | 1;
    AW_NO_UNROLL
    for (u64 turn = 0; turn <= mask; ++turn) {
      const u64 own = turn * stride & mask, at = own * step + first;
      if (own >= tiles) continue;
      // Being indexed at run time, these lie in memory and outlast a sort. Most tiles write none.
      Code codes[Tiling::items];
      auto waiting =
          screen(origin + at * tile, Tiling::valid(at, length), Code(bar >> index_bits), codes);
      AW_NO_UNROLL
      for (;;) {
        sync_block();  // Every thread has read the last count and bar.
        offer(storage, codes, at * tile + Tiling::offset(), bar, waiting);
        sync_block();  // Shows the words and their count.
        offered = storage.offered;
        if (offered <= room) break;
        sort_words(storage, room);
        bar = storage.sort.keys[k - 1];
        if (thread_id() == 0) storage.offered = k;
      }
    }
    return offered;
  }

  // Loads a tile, and flags the keys that are no worse than `bar`. If there are any, it fills in
  // `codes`.
  AW_DEVICE Present<Tiling::items> screen(u64 start, int valid, const Code& bar,
                                          Code (&codes)[Tiling::items]) const {
    Key keys[Tiling::items] = {};
    const auto present = Tiling::load_from(input, start, valid, keys);
    bool any_near = false;
    AW_UNROLL
    for (const Key& key : keys) any_near |= !(bar < order.encode(key));
    if (!any_near) return 0;
    Present<Tiling::items> waiting = 0;
    AW_UNROLL
    for (int i = 0; i < Tiling::items; ++i) {
      codes[i] = order.encode(keys[i]);
      waiting |= Present<Tiling::items>(!(bar < order.encode(keys[i]))) << i;
    }
    return waiting & present;
  }

  // Stores the `waiting` keys that beat `bar`. Those that find no room are left waiting.
  AW_DEVICE void offer(Storage& storage, const Code (&codes)[Tiling::items], u64 first,
                       const Word& bar, Present<Tiling::items>& waiting) const {
    AW_NO_UNROLL
    for (; waiting != 0; waiting &= waiting - 1) {
      const u32 i = target::trailing_zeros(waiting);
      const auto index = Unsigned<Index>(first + place<Tiling::width, Tiling::stride>(i));
      const Word word = Word(codes[i]) << index_bits | Word(index);
      if (bar < word) continue;
      const u32 slot = target::atomic_add(&storage.offered, 1);
      if (slot >= room) return;
      storage.sort.keys[slot] = word;
    }
  }

  AW_DEVICE int fetch(Storage& storage, const Word* words, int count) const {
    for_each_striped<threads>(count, [&](int i) { storage.sort.keys[i] = words[i]; });
    sync_block();  // Shows the words.
    return count;
  }

  // Rare and long, so there is one copy of it.
  static AW_DEVICE_OUTLINED void sort_words(Storage& storage, int count) {
    Word words[kept];
    AW_UNROLL
    for (int i = 0; i < kept; ++i) {
      words[i] = storage.sort.keys[Striped<Block<threads>, kept>::place(i)];
    }
    const Word sample = storage.sort.keys[0];
    sync_block();  // Every thread has its words.
    BinSort::sort(storage.sort, words, sample, count);
  }

  AW_DEVICE void write(u64 place, const Word& word) const {
    typename Output::Item found;
    found.f0 = Index(u64(word));
    found.f1 = order.decode(Code(word >> index_bits));
    output.put(place, found);
  }
};

}  // namespace anywarp::sort
