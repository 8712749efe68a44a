// A block's use of its table, tile by tile.
#pragma once

#include "device/groups/spill.h"

namespace anywarp::groups {

// It has a table of about `Bytes`. Every thread has the same copy of its state.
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
    const u32 old_size = size;
    AW_NO_UNROLL
    for (bool is_first_look = true;; is_first_look = false) {
      if (tries) missing = add_known(rows, missing);
      if (uncounted > 0) return --uncounted, Refused{missing, 0};
      const u32 both = tally(target::count_ones(present) << 16 | target::count_ones(missing));
      const u32 tile_rows = both >> 16, misses = u16(both);
      if (!tries) return --untried, Refused{missing, misses};
      if (is_first_look) restart_if_it_helps(tile_rows, misses);
      if (misses == 0 || !is_first_look || size == Groups::capacity) {
        plan_next_tiles(tile_rows, misses, size != old_size);
        return {missing, misses};
      }
      for_each(rows, missing, [&](const Row& row, Chosen own) {
        if (own && storage.table.insert(row, copies)) missing ^= own;
      });
      sync_block();  // Shows the new groups.
      size = storage.table.size(copies);
    }
  }

  // Moves the groups to the list.
  AW_DEVICE void flush() {
    Groups& table = storage.table;
    if (thread_id() == 0) storage.first_place = list.reserve(size);
    sync_block();  // Shows the place, and the totals.
    AW_NO_UNROLL
    for (u32 half = copies / 2; Rows::has_values && half > 0; half /= 2) {
      AW_NO_UNROLL
      for (u32 at = thread_id(); at < size * copies; at += threads) {
        if ((at & (copies - 1)) < half) table.values.add(at, table.row(0, at + half));
      }
      sync_block();  // Shows the sums of two copies.
    }
    AW_NO_UNROLL
    for (u32 group = thread_id(); group < size; group += threads) {
      list.put(storage.first_place + group, table.row(group, group * copies));
    }
    table.clear(threads);
    size = seen = refused = 0;
    sync_block();  // Shows the empty table.
  }

 private:
  u32 size = 0, copies = 1;
  // Since the table was empty, the rows that it has been offered and has refused.
  u32 seen = 0, refused = 0;
  // The tiles in a row that made no new group, and lost few rows.
  u32 settled = 0;
  // So many of the next tiles pass without a barrier, or without a look at the table.
  u32 uncounted = 0, untried = 0;
  u32 turn = 0;

  // Empties the table if the keys have moved on, as in clustered input, or to change its copies.
  // `misses` of a tile's rows have found no group.
  AW_DEVICE void restart_if_it_helps(u32 tile_rows, u32 misses) {
    const bool has_served = size > 0 && size + refused <= seen / 2;
    const bool is_stale =
        has_served && size + misses > Groups::capacity && 4 * misses > 3 * tile_rows;
    u32 wanted = copies;
    if (Rows::has_values && copies == 1 && settled == 1 && size > 0) {
      // They leave room for half as many groups again, and pay if few threads share each.
      const u32 most = lesser(Groups::capacity / (size + size / 2 + 1), threads);
      if (most >= greater(threads / 32, 2)) wanted = 1u << (bit_length(most) - 1);
    }
    if (is_stale || (misses > 0 && (size + 1) * copies > Groups::capacity)) wanted = 1;
    if (is_stale || wanted != copies) flush(), copies = wanted;
  }

  AW_DEVICE void plan_next_tiles(u32 tile_rows, u32 refusals, bool has_grown) {
    constexpr u32 longest_pause = 16;
    seen += tile_rows, refused += refusals;
    settled = !has_grown && 64 * refusals <= tile_rows ? settled + 1 : 0;
    uncounted = lesser(settled / 4, longest_pause);
    if (5 * refusals > 4 * tile_rows) untried = longest_pause;
  }

  // Adds each chosen row whose key has a group, and returns the others.
  AW_DEVICE Chosen add_known(Row (&rows)[items], Chosen chosen) const {
    Groups& table = storage.table;
    const u32 seed = table.seed, copy = thread_id() & (copies - 1);
    u32 group = 0;
    if constexpr (Groups::Values::retries) {
      bool is_crowded = copies < warp_size;
      for_each(rows, chosen, [&](const Row& row, Chosen own) {
        const bool adds = own && table.find(Rows::key(row), seed, group);
        if (adds) chosen ^= own;
        const u32 at = group * copies + copy;
        if (is_crowded) {
          is_crowded = table.values.add_together(adds, at, size * copies, row);
        } else if (adds) {
          table.values.add(at, row);
        }
      });
    } else {
      AW_UNROLL
      for (int k = 0; k < items; ++k) {
        if (table.find(Rows::key(rows[k]), seed, group) & (chosen >> k & 1)) {
          table.values.add(group * copies + copy, rows[k]);
          chosen ^= Chosen(1) << k;
        }
      }
    }
    return chosen;
  }

  // Calls `visit(row, bit)` for each row, with its bit of `chosen`, in a loop that is partly
  // rolled. Registers cannot be indexed, so the rows go round once.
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

}  // namespace anywarp::groups
