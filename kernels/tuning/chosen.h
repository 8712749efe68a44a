// The tuning table that the kernels read: the card's or the tests', with any overrides.
//
// An override is a define that lists a row's fields in order, as in `AW_SCAN=256,128,2`.
#pragma once

#include "tuning/cards.h"
#include "tuning/tiny.h"

namespace anywarp::tuning {

AW_HOST_DEVICE constexpr Table choose_table() {
  Table t = Card();
#ifdef AW_COPY
  t.copy = {AW_COPY};
#endif
#ifdef AW_REDUCE
  t.reduce = {AW_REDUCE};
#endif
#ifdef AW_SCAN
  t.scan = {AW_SCAN};
#endif
#ifdef AW_COMPACT
  t.compact = {AW_COMPACT};
#endif
#ifdef AW_RUNS
  t.runs = {AW_RUNS};
#endif
#ifdef AW_TREE
  t.tree = {AW_TREE};
#endif
#ifdef AW_WIDE_TREE
  t.wide_tree = {AW_WIDE_TREE};
#endif
#ifdef AW_REDUCE_BATCH
  t.reduce_batch = AW_REDUCE_BATCH;
#endif
#ifdef AW_FEW_BINS
  t.few_bins = {AW_FEW_BINS};
#endif
#ifdef AW_MANY_BINS
  t.many_bins = {AW_MANY_BINS};
#endif
#ifdef AW_CACHED_BINS
  t.cached_bins = {AW_CACHED_BINS};
#endif
#ifdef AW_GROUPS
  t.groups = {AW_GROUPS};
#endif
#ifdef AW_FIRST_SORT
  t.first_sort = {AW_FIRST_SORT};
#endif
#ifdef AW_SORT_PASS
  t.sort_pass = {AW_SORT_PASS};
#endif
#ifdef AW_MERGE
  t.merge = {AW_MERGE};
#endif
#ifdef AW_SET
  t.set = {AW_SET};
#endif
#ifdef AW_TOP_K
  t.top_k = {AW_TOP_K};
#endif
#ifdef AW_SEGMENTED_TOP_K
  t.segmented_top_k = {AW_SEGMENTED_TOP_K};
#endif
#ifdef AW_NARROW
  t.narrow = {AW_NARROW};
#endif
#ifdef AW_SEGMENTED_REDUCE
  t.segmented_reduce = {AW_SEGMENTED_REDUCE};
#endif

  // Tiny tiles win over the defines above, and lose to those below.
#ifdef AW_TINY_TILES
  t = Tiny();
#endif
#ifdef AW_AHEAD
  t.ahead_kib = AW_AHEAD;
#endif
#ifdef AW_SEGMENT_WEIGHT
  t.segment_weight = AW_SEGMENT_WEIGHT;
#endif
#ifdef AW_SORT_SPLIT
  t.split_4 = t.split_8 = t.stable_split_4 = t.stable_split_8 = t.split_wide = {AW_SORT_SPLIT};
  t.split_most_bytes = 1 << 30;
#endif
#ifdef AW_SORT_FINISH
  t.finish_4 = t.finish_8 = t.finish_12 = t.finish_16 = {AW_SORT_FINISH};
#endif
#ifdef AW_SORT_OVERSAMPLING
  t.sort_oversampling = AW_SORT_OVERSAMPLING;
#endif
#ifdef AW_SORT_SHORT
  t.short_4 = t.short_8 = t.short_16 = t.short_wide = {AW_SORT_SHORT};
#endif
  return t;
}

inline constexpr Table table = choose_table();

// A row as a type, which a recipe can name and `Tile` takes.
template <ByteShape Table::* Field>
struct Row {
  static constexpr int threads = (table.*Field).threads, bytes = (table.*Field).bytes;
  static constexpr int blocks = (table.*Field).blocks, shared_bytes = (table.*Field).shared_bytes;
  // `Tile` derives these from `bytes`, unless a shape such as `TreeShape` dictates them.
  static constexpr int items = 0, slot = 1;
};

using Copy = Row<&Table::copy>;
using Reduce = Row<&Table::reduce>;
using Scan = Row<&Table::scan>;
using Compact = Row<&Table::compact>;
using Runs = Row<&Table::runs>;
using FewBins = Row<&Table::few_bins>;
using ManyBins = Row<&Table::many_bins>;
using CachedBins = Row<&Table::cached_bins>;
using Groups = Row<&Table::groups>;
using ListAll = Row<&Table::list_all>;
using TopK = Row<&Table::top_k>;
using SegmentedTopK = Row<&Table::segmented_top_k>;
using Narrow = Row<&Table::narrow>;
using SegmentedReduce = Row<&Table::segmented_reduce>;

// The radix sorts' rows, where the widest thing that a kernel keeps for an item has `bytes`.
AW_HOST_DEVICE constexpr ItemShape sort_split(int bytes, bool stable) {
  constexpr Table t = table;  // To nvcc, `table` itself is not in device memory.
  ItemShape shape = t.split_wide;
  if (bytes <= 8) shape = stable ? t.stable_split_8 : t.split_8;
  if (bytes <= 4) shape = stable ? t.stable_split_4 : t.split_4;
  shape.items = lesser(shape.items, t.split_most_bytes / bytes);
  return shape;
}

AW_HOST_DEVICE constexpr ItemShape sort_finish(int bytes) {
  constexpr Table t = table;
  if (bytes <= 8) return bytes <= 4 ? t.finish_4 : t.finish_8;
  return bytes <= 12 ? t.finish_12 : t.finish_16;
}

AW_HOST_DEVICE constexpr ItemShape sort_short(int bytes) {
  constexpr Table t = table;
  if (bytes <= 8) return bytes <= 4 ? t.short_4 : t.short_8;
  return bytes <= 16 ? t.short_16 : t.short_wide;
}

// `shape`, with no more items than fit this target's shared memory at `bytes` each, beside `fixed`
// bytes a thread. Their number stays even.
AW_HOST_DEVICE constexpr ItemShape fit_radix(ItemShape shape, int bytes, int fixed) {
  constexpr int scans = 2 << 10;
  const int room = (target::shared_bytes - scans) / shape.threads - fixed;
  shape.items = lesser(shape.items, room / bytes / 2 * 2);
  return shape;
}

// Scales a merge's `shape` from items of 4 bytes to items of `bytes`. A thread keeps its share of
// registers, in an odd number of items, which spreads the threads over the banks of shared memory.
AW_HOST_DEVICE constexpr ItemShape fit_merge(ItemShape shape, int bytes) {
  constexpr int other_storage = 8 << 10;
  const int items = (greater(shape.items * 4 / greater(bytes, 4), 1) - 1) | 1;
  const int room = (target::shared_bytes - other_storage) / (items * bytes) - 2;
  return {lesser(shape.threads, floor_power_of_two(room)), items, bytes > 16 ? 1 : shape.blocks};
}

}  // namespace anywarp::tuning
