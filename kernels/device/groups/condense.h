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
  AW_DEVICE Refused take(const Row (&rows)[items], Chosen present) {
    Chosen missing = present;
    AW_NO_UNROLL
    for (bool may_insert = true;; may_insert = false) {
      missing = add_known(rows, missing);
      // The longer that no new key has come, the more tiles pass without a barrier.
      if (unchecked > 0) return --unchecked, Refused{missing, 0};
      const u32 both = tally(target::count_ones(present) << 16 | target::count_ones(missing));
      const u32 tile_rows = both >> 16, misses = u16(both);
      if (may_insert) {
        settled = misses == 0 ? settled + 1 : 0;
        unchecked = lesser(settled / 4, most_unchecked);
        if (is_stale(tile_rows, misses)) flush();
        seen += tile_rows;
      }
      if (misses == 0 || !may_insert || size == Groups::capacity) {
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
  static constexpr u32 most_unchecked = 16;

  // The table's groups; and since it was empty, the rows that it has been offered and has refused.
  u32 size = 0, seen = 0, refused = 0;
  // The tiles in a row that had no new key, and those still to pass before the next count.
  u32 settled = 0, unchecked = 0;
  u32 turn = 0;

  // Whether the table has served well, but the keys have moved on, as they do in clustered input.
  AW_DEVICE bool is_stale(u32 tile_rows, u32 misses) const {
    return 4 * misses > 3 * tile_rows && size + misses > Groups::capacity && size > 0 &&
           size + refused <= seen / 2;
  }

  // Adds each chosen row whose key has a group, and returns the others.
  AW_DEVICE Chosen add_known(const Row (&rows)[items], Chosen chosen) const {
    Chosen missing = 0;
    const auto add = [&](const Row& row, Chosen own) {
      const u32 group = own ? storage.table.find(Rows::key(row)) : Groups::capacity;
      storage.table.values.add(group, row);
      if (group == Groups::capacity) missing |= own;
    };
    if constexpr (Groups::Values::retries) {
      for_each(rows, chosen, add);
    } else {
      AW_UNROLL
      for (int k = 0; k < items; ++k) add(rows[k], chosen & Chosen(1) << k);
    }
    return missing;
  }

  // Has the warp call `visit(row, bit)` for each lane's chosen rows, in a rolled loop. A lane that
  // has run out passes a zero bit.
  template <class Visit>
  static AW_DEVICE void for_each(const Row (&rows)[items], Chosen chosen, Visit visit) {
    AW_NO_UNROLL
    for (; any(chosen != 0); chosen &= chosen - 1) {
      const Chosen lowest = chosen & -chosen;
      Row row = rows[0];
      AW_UNROLL
      for (int k = 1; k < items; ++k) row = choose(lowest >> k & 1, rows[k], row);
      visit(row, lowest);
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
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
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
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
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
