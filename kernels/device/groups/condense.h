// Shortens the rows of a grouping, by combining those of equal keys, before they are sorted.
//
//   input --Condense--> tables ---------------------------------> list --> sort, reduce by key
//                         |                                        ^
//                         +--> partitions --CondenseParts--> tables
//
// Each block combines rows in a table of its own. With few groups that is all. With more, the rows
// that it refuses are partitioned by hash, and one block takes each partition. With very many, as a
// sample tells, the input is only copied. The list may hold a key any number of times, so none of
// these choices can change a result.
#pragma once

#include "device/groups/sample.h"
#include "device/groups/spill.h"
#include "device/tile.h"

namespace anywarp::groups {

// The tuning's shape, with fewer threads if a wide row for each would crowd the table out.
template <class Row>
struct Shape : tuning::Groups {
  static constexpr int threads =
      clamp(floor_power_of_two(tuning::Groups::shared_bytes / 2 / sizeof(Row)), warp_size,
            tuning::Groups::threads);
  // `Tile` would give a processor one block of such rows, as if a thread held several.
  static constexpr int blocks = sizeof(Row) <= 64 ? tuning::Groups::blocks : 1;
};

// A block's table, with what it knows of the table's use. Every thread has the same copy.
template <class Rows, class Tiling, int Bytes, class Output>
struct Combiner {
  using Row = typename Rows::Row;
  using Groups = Table<Rows, Bytes>;
  static constexpr int threads = Tiling::threads, items = Tiling::items;
  using Chosen = Present<items>;
  static_assert(Tiling::size < 1 << 16, "a tile's rows are counted in half a word");

  struct Storage {
    Groups table;
    u32 tallies[2][Tiling::warps];
    u64 first_place;
  };

  // The rows that the table has refused, and how many those are in the whole block. They were not
  // counted if that is zero.
  struct Refused {
    Chosen rows;
    u32 total;
  };

  Storage& storage;
  const List<Output>& list;

  AW_DEVICE Combiner(Storage& storage, const List<Output>& list) : storage(storage), list(list) {
    storage.table.clear(threads);
    sync_block();  // Shows the empty table.
  }

  // Takes what it can of a tile. The whole block calls.
  AW_DEVICE Refused take(Row (&rows)[items], Chosen present) {
    Chosen missing = present;
    const bool tries = untried == 0;
    AW_NO_UNROLL
    for (bool is_first_look = true;; is_first_look = false) {
      if (tries) missing = add_known(rows, missing);
      if (uncounted > 0) return --uncounted, Refused{missing, 0};
      const u32 both = tally(target::count_ones(present) << 16 | target::count_ones(missing));
      const u32 tile_rows = both >> 16, misses = u16(both);
      if (!tries) return --untried, Refused{missing, misses};
      if (is_first_look) adapt(tile_rows, misses);
      if (misses == 0 || !is_first_look || size == Groups::capacity) {
        refused += misses;
        return {missing, misses};
      }
      for_each(rows, missing, [&](const Row& row, Chosen own) {
        if (own && storage.table.insert(row)) missing ^= own;
      });
      sync_block();  // Shows the new groups.
      size = storage.table.size();
    }
  }

  // Moves the groups to the list.
  AW_DEVICE void flush() {
    if (thread_id() == 0) storage.first_place = list.reserve(size);
    sync_block();  // Shows the place, and the totals.
    AW_NO_UNROLL
    for (u32 group = thread_id(); group < size; group += threads) {
      list.output.put(storage.first_place + group, storage.table.row(group));
    }
    storage.table.clear(threads);
    size = seen = refused = 0;
    sync_block();  // Shows the empty table.
  }

 private:
  // The table's groups; and since it was empty, the rows that it has been offered and has refused.
  u32 size = 0, seen = 0, refused = 0;
  // The tiles in a row that had no new key.
  u32 settled = 0;
  // So many of the next tiles pass without a barrier, or without a look at the table.
  u32 uncounted = 0, untried = 0;
  u32 turn = 0;

  // Learns from a tile, of whose rows `misses` had no group.
  AW_DEVICE void adapt(u32 tile_rows, u32 misses) {
    constexpr u32 longest_pause = 16;
    settled = misses == 0 ? settled + 1 : 0;
    uncounted = lesser(settled / 4, longest_pause);
    // In clustered input a table serves well, until the keys move on.
    const bool has_served = size > 0 && size + refused <= seen / 2;
    if (has_served && size + misses > Groups::capacity && 4 * misses > 3 * tile_rows) flush();
    if (size == Groups::capacity && 16 * misses > 15 * tile_rows) untried = longest_pause;
    seen += tile_rows;
  }

  // Adds each chosen row whose key has a group, and returns the others.
  AW_DEVICE Chosen add_known(Row (&rows)[items], Chosen chosen) const {
    Groups& table = storage.table;
    const u32 seed = table.seed;
    u32 group;
    if constexpr (Groups::Values::retries) {
      bool is_crowded = true;
      for_each(rows, chosen, [&](const Row& row, Chosen own) {
        const bool adds = own && table.find(Rows::key(row), seed, group);
        if (adds) chosen ^= own;
        if (is_crowded) {
          is_crowded = table.values.add_together(adds, adds ? group : 0, row, size);
        } else if (adds) {
          table.values.add(group, row);
        }
      });
    } else {
      AW_UNROLL
      for (int k = 0; k < items; ++k) {
        if (table.find(Rows::key(rows[k]), seed, group) & (chosen >> k & 1)) {
          table.values.add(group, rows[k]);
          chosen ^= Chosen(1) << k;
        }
      }
    }
    return chosen;
  }

  // Calls `visit(row, bit)` for each row, with its bit of `chosen`, in a loop that is partly rolled.
  // Registers cannot be indexed, so the rows go round once.
  template <class Visit>
  static AW_DEVICE void for_each(Row (&rows)[items], Chosen chosen, Visit visit) {
    constexpr int part = sizeof(Row) > 16 ? 1 : items % 3 == 0 ? 3 : items % 2 == 0 ? 2 : 1;
    AW_NO_UNROLL
    for (int first = 0; first < items; first += part) {
      Row front[part];
      AW_UNROLL
      for (int k = 0; k < part; ++k) visit(front[k] = rows[k], chosen & Chosen(1) << (first + k));
      AW_UNROLL
      for (int k = part; k < items; ++k) rows[k - part] = rows[k];
      AW_UNROLL
      for (int k = 0; k < part; ++k) rows[items - part + k] = front[k];
    }
  }

  // The sum over the block, after a barrier.
  AW_DEVICE u32 tally(u32 own) {
    using Reduce = WarpReduce<u32>;
    u32* const tallies = storage.tallies[turn ^= 1];
    own = Reduce::all_reduce(own, Plus{});
    if (lane_id() == 0) tallies[warp_id()] = own;
    sync_block();  // Shows the warps' sums, and ends their additions to the table.
    return Reduce::all_reduce(lane_id() < Tiling::warps ? tallies[lane_id()] : 0, Plus{});
  }
};

// What a `Combiner` has beside its table.
inline constexpr int spare_bytes = 512;

// Calls `visit(index, valid, rows, present)` for tile `first`, and each `step`th after it.
template <class Tiling, class Input, class Visit>
AW_DEVICE void for_each_tile(const Input& input, u64 len, u64 first, u64 step, Visit visit) {
  AW_NO_UNROLL
  for (u64 index = first; index * Tiling::size < len; index += step) {
    const int valid = Tiling::valid(index, len);
    typename Input::Item rows[Tiling::items] = {};
#ifdef PF
    if (thread_id() == 0) prefetch_items(input, (index + step) * Tiling::size, Tiling::size);
#endif
    const auto present = Tiling::load(input, index, valid, rows);
    visit(index, valid, rows, present);
  }
}

// A block for each partition.
template <class Rows, class Output>
struct CondenseParts {
  using Row = typename Rows::Row;
  using Tiling = Tile<Shape<Row>, sizeof(Row), sizeof(Row)>;
  using Combine = Combiner<Rows, Tiling, Shape<Row>::shared_bytes - spare_bytes, Output>;
  using Storage = typename Combine::Storage;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Shape<Row>::blocks;
  static constexpr int most_blocks = Partitions<Row>::count;

  Partitions<Row> parts;
  List<Output> list;

  AW_DEVICE void run(Storage& storage) {
    const Slice<Row> input = parts.part(block_id());
    if (input.length.bound == 0) return;
    Combine combiner(storage, list);
    for_each_tile<Tiling>(input, input.length.bound, 0, 1, [&](u64, int, auto& rows, auto present) {
      list.append(rows, combiner.take(rows, present).rows);
    });
    combiner.flush();
  }
};

template <class Input, class Rows, class Output, bool Filters>
struct Condense {
  using Row = typename Rows::Row;
  using Tiling = Tile<UnrolledShape<Shape<Row>, Input, sizeof(Row)>, sizeof(Row), Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Shape<Row>::blocks;
  using Staging = Stage<Rows, threads, Tiling::items>;
  using Combine =
      Combiner<Rows, Tiling, Shape<Row>::shared_bytes - spare_bytes - int(sizeof(Staging)), Output>;

  struct Storage {
    typename Combine::Storage combiner;
    Staging stage;
  };

  Input input;
  Sample sample;
  Partitions<Row> parts;
  List<Output> list;

  AW_DEVICE void run(Storage& storage) {
    constexpr int room =
        Partitions<Row>::count * CondenseParts<Rows, Output>::Combine::Groups::capacity;
    const u64 len = input.open();
    const bool combines = sample.favours_tables(len, room);
    // A plain copy keeps whatever order the rows have, which the sort then finds.
    const bool copies = !combines && !Filters;
    if (copies && block_id() == 0 && thread_id() == 0) *list.count = len;
    storage.stage.clear();
    Combine combiner(storage.combiner, list);
    const auto visit = [&](u64 index, int valid, auto& rows, auto present) {
      if (copies) return Tiling::store(list.output, index, valid, rows);
      typename Combine::Refused refused = {present, 0};
      if (combines) refused = combiner.take(rows, present);
      if (refused.total == 0 || parts.room == 0) return list.append(rows, refused.rows);
      storage.stage.send(rows, refused.rows, refused.total, parts, list);
    };
    for_each_tile<Tiling>(input, len, block_id(), blocks_in_grid(), visit);
    if (combines) combiner.flush();
  }
};

}  // namespace anywarp::groups
