// Shortens the rows of a grouping, by combining those of equal keys, before they are sorted.
//
//   input --Condense--> tables ---------------------------------> list --> sort, reduce by key
//                         |                                        ^
//                         +--> partitions --CondenseParts--> tables
//
// Each block combines rows in a table of its own. With few groups that is all. With more, the rows
// that it refuses are partitioned by hash, and one block takes each partition. With very many, as a
// sample tells, `ListAll` only copies the rows. The list may hold a key any number of times, so
// none of these choices can change a result.
#pragma once

#include "block/scan.h"
#include "device/groups/combiner.h"
#include "device/groups/sample.h"
#include "device/tile.h"

namespace anywarp::groups {

// The tuning's shape, with fewer threads if a wide row for each would crowd the table out.
template <class Item>
struct Shape : tuning::Groups {
  static constexpr int threads =
      clamp(floor_power_of_two(tuning::Groups::shared_bytes / 3 / sizeof(Item)), warp_size,
            tuning::Groups::threads);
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

// The groups that the tables of all the partitions hold.
template <class Rows, class Output>
inline constexpr int room_of_parts =
    Partitions<typename Rows::Row>::count * CondenseParts<Rows, Output>::Combine::Groups::capacity;

template <class Input, class Rows, class Output>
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
    const u64 len = input.open();
    if (sample.size > 0 && !sample.favours_tables(len, room_of_parts<Rows, Output>)) return;
    storage.stage.clear();
    Combine combiner(storage.combiner, list);
    const auto visit = [&](u64, int, auto& rows, auto present) {
      const auto refused = combiner.take(rows, present);
      if (refused.total == 0 || parts.room == 0) return list.append(rows, refused.rows);
      storage.stage.send(rows, refused.rows, refused.total, parts, list);
    };
    for_each_tile<Tiling>(input, len, block_id(), blocks_in_grid(), visit);
    combiner.flush();
  }
};

// Lists all the rows, unless a sample is for tables. It needs few registers, so a closure that
// waits for memory runs on twice the threads of `Condense`.
template <class Input, class Rows, class Output, bool Filters>
struct ListAll {
  using Row = typename Rows::Row;
  static constexpr int row_bytes = div_ceil(sizeof(Row), Filters ? 2 : 1);
  using Tiling = Tile<UnrolledShape<tuning::ListAll, Input, row_bytes>, row_bytes, Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size,
                       blocks = sizeof(Row) > 16 ? 1 : Tiling::blocks;

  struct Storage {
    typename BlockScan<u32, threads>::Storage scan;
    u64 first_place;
  };

  Input input;
  Sample sample;
  List<Output> list;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = input.open();
    if (sample.size > 0 && sample.favours_tables(len, room_of_parts<Rows, Output>)) return;
    if (!Filters && block_id() == 0 && thread_id() == 0) *list.count = len;
    const auto visit = [&](u64 index, int valid, auto& rows, auto present) {
      if constexpr (Filters) {
        const auto before = BlockScan<u32, threads>::exclusive(
            storage.scan, target::count_ones(present), 0, Plus{});
        if (thread_id() == 0 && before.aggregate > 0)
          storage.first_place = list.reserve(before.aggregate);
        sync_block();  // Shows the place, and frees the scan's storage.
        if (before.aggregate > 0)
          list.put(storage.first_place + shuffle(before.value, 0), rows, present);
      } else {
        // This keeps whatever order the rows have, which the sort then finds. All have room.
        Tiling::store(list.output, index, valid, rows);
      }
    };
    for_each_tile<Tiling>(input, len, block_id(), blocks_in_grid(), visit);
  }
};

}  // namespace anywarp::groups
