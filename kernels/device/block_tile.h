// How the look-back kernels divide their input among blocks.
//
// A block takes a whole tile, in code that checks no bounds, or a quarter of a tile, in code that
// does. Bounds cost registers, and a whole tile leaves none to spare. Quarters cover what is left
// after the whole tiles, or all of an input that is too short to occupy the device otherwise.
//
// Of a long input a block may take two *halves* of that size, with one ticket and one look-back:
// see `device/halves.h`.
//
// Where the grouping of additions shows in the result, as for floats, each warp's *share* of a tile
// has a fixed length. A short tile is then one with fewer warps, and each warp chooses for itself
// between the code with bounds and the code without.
#pragma once

#include "device/look_back.h"
#include "device/tile.h"

namespace anywarp {

// The shape that gives a scan the grouping of `docs/contract.md`, for sums of `T` where a thread
// holds `Bytes` for each item. A share and a slot have the same lengths on every target and on the
// host.
template <class T, int Bytes>
struct TreeShape {
  static constexpr int slot = sizeof(T) <= 4 ? 4 : sizeof(T) <= 8 ? 2 : 1;
  static constexpr int share = sizeof(T) <= 16 ? 256 * slot : 64;
  static constexpr int items = share / warp_size, bytes = items * greater(Bytes, sizeof(u32));

  using Tuned = Conditional<(bytes > tuning::Tree::bytes), tuning::WideTree, tuning::Tree>;
  static constexpr int threads = Tuned::threads;
  static constexpr int blocks = clamp(Tuned::blocks * Tuned::bytes / bytes, 1, Tuned::blocks);
  static_assert(threads == floor_power_of_two(threads), "a tile must be a block of the tree");
};

// Stands for the `TreeShape` of a kernel's own items.
struct Tree {};

template <class Shape, class T, int Bytes, int Widest>
using TileOf = Tile<Conditional<is_same<Shape, Tree>, TreeShape<T, Bytes>, Shape>, Bytes, Widest>;

// The tile that one block works on: number `index` of `count`, with `length` items from `first` on.
// The threads hold a half at a time as `Arranged` says. If it is `Whole`, every half is full.
template <class Arranged, bool Whole, int MostHalves>
struct BlockTile {
  using Tiling = Arranged;
  static constexpr bool may_double = MostHalves > 1;

  // How a warp scans its share.
  template <class T>
  using Share =
      Conditional<Tiling::is_tree, WarpTreeScan<T, Tiling::slot, Tiling::width, Tiling::rounds>,
                  WarpStripedScan<T, Tiling::width, Tiling::rounds>>;

  Board board;
  u32 index, count;
  u64 first;
  int length;

  // `warp_id()`, through a shuffle so that the compiler knows it to be the same in all lanes. Else
  // every shuffle that depends on it gets a second copy, for a warp that has diverged.
  int warp = shuffle(warp_id(), 0);

  AW_DEVICE bool is_last() const { return index == count - 1; }

  AW_DEVICE int last_half() const { return may_double && length > Tiling::size; }

  // How many items the block has.
  AW_DEVICE int valid() const { return Whole && !may_double ? Tiling::size : length; }

  // How many shares have items, and which of them the caller's warp has in `half`.
  AW_DEVICE int shares() const { return div_ceil(valid(), Tiling::warp_items); }
  AW_DEVICE int share(int half) const { return half * Tiling::warps + warp; }

  // How many of the block's items lie from the start of that share on. It may be negative.
  AW_DEVICE int warp_valid(int half) const {
    return Whole ? Tiling::warp_items : length - share(half) * Tiling::warp_items;
  }

  template <class Reader>
  AW_DEVICE auto load(int half, const Reader& input,
                      typename Reader::Item (&items)[Tiling::items]) const {
    // Prefetches for a later block, which then posts its aggregate sooner.
    if (valid() >= Tiling::size && (Whole || Tiling::is_tree) && thread_id() == 0) {
      prefetch_items(input, start(half) + items_ahead<tuning::prefetch_kib, Tiling::bytes>(),
                     Tiling::size);
    }
    return Tiling::load_from(input, start(half), bound(half), items);
  }

  template <class Writer>
  AW_DEVICE void store(int half, const Writer& output,
                       const typename Writer::Item (&items)[Tiling::items]) const {
    Tiling::store_from(output, start(half), bound(half), items);
  }

  template <class T>
  AW_DEVICE LookBack<T> look_back() const {
    return {board, index, count};
  }

 private:
  AW_DEVICE u64 start(int half) const { return first + half * Tiling::size; }

  // The items of `half`, or a full half's where the caller's warp can go without bounds.
  AW_DEVICE int bound(int half) const {
    const bool is_full = Whole || (Tiling::is_tree && warp_valid(half) >= Tiling::warp_items);
    return is_full ? Tiling::size : length - half * Tiling::size;
  }
};

// Calls `work` with the block's `BlockTile` of `len` items, if it gets one. An empty input makes
// one empty tile. Tiles are the shortest that the grid has enough blocks for, which is at least
// `div_ceil(len, Halves * Tiling::size) + 7`. `ticket` is shared.
template <class Tiling, int Halves, class Work>
AW_DEVICE void take_tile(u64 len, const Board& board, u32& ticket, Work work) {
  using Tail = typename Tiling::Quarter;
  constexpr bool has_whole = Tiling::rounds > 1 && !Tiling::is_tree;
  // A tree's tiles are nodes of the tree, and so are all of one size.
  constexpr int quarter = Tiling::is_tree ? Tiling::size / lesser(Tiling::warps, 4) : Tail::size;
  const u64 grid = blocks_in_grid();
  const bool is_short = len <= grid * quarter;
  const int doubling = Halves > 1 && len > (grid - 3) * Tiling::size && !is_short;
  const int full = Tiling::size << doubling;
  const u32 whole = has_whole && !is_short ? len / Tiling::size >> doubling : 0;
  const u64 covered = u64(whole) * full, rest = len - covered;
  const bool in_quarters = is_short || !Tiling::is_tree;
  const int size = in_quarters ? quarter : full;
  const u32 others =
      in_quarters ? div_ceil(rest, quarter) : (div_ceil(rest, Tiling::size) + doubling) >> doubling;
  const u32 count = greater(whole + others, 1);
  if (block_id() >= count) return;

  u32 index = board.block_ticket(count, ticket);
  // As for `BlockTile::warp`. With a branch on whole tiles, ptxas does better without.
  if constexpr (!has_whole) index = shuffle(index, 0);
  if constexpr (has_whole) {
    if (index < whole) {
      return work(BlockTile<Tiling, true, Halves>{board, index, count, u64(index) * full, full});
    }
  }
  const u64 first = covered + u64(index - whole) * size;
  using Other = BlockTile<Tail, false, Tiling::is_tree ? Halves : 1>;
  work(Other{board, index, count, first, int(lesser(len - first, size))});
}

}  // namespace anywarp
