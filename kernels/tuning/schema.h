// The fields of a tuning table. Each vendor's `tuning/cards.h` fills them in, and `tuning/chosen.h`
// picks the table that the kernels read.
#pragma once

#include "base.h"

namespace anywarp::tuning {

// A kernel's shape: the threads in a block, the bytes of items that a thread holds, and the blocks
// that should fit on a processor. Only histograms and `groups` have `shared_bytes`.
struct ByteShape {
  int threads, bytes, blocks, shared_bytes;
};

// The same with a count of items for each thread. Only the radix sort's `finish` rows have `bins`:
// how many of `BlockBinSort`'s bins each thread scans.
struct ItemShape {
  int threads, items, blocks, bins;
};

struct Table {
  ByteShape copy{}, reduce{}, scan{}, compact{}, runs{};
  // Scans whose grouping shows take `tree`, or `wide_tree` if a thread's items overrun `tree.bytes`
  // and the table has that row.
  ByteShape tree{}, wide_tree{};
  // How many words of the blocks' sums each thread of a reduction's last block reads.
  int reduce_batch = 0;
  // The tiles in a group of the look-back: a power of two, from 4 to `warp_size`.
  int look_back_group = 0;
  // How far ahead of its own items a block prefetches, on a target that can.
  int ahead_kib = 0;

  ByteShape few_bins{}, many_bins{}, cached_bins{};

  // Grouping by key: its tables, and the pass that goes without.
  ByteShape groups{}, list_all{};
  int group_partitions = 0;

  // Merges and comparison sorts count items of 4 bytes, and scale that for wider ones.
  ItemShape first_sort{}, sort_pass{}, merge{}, set{};
  int merge_cut_threads = 0;

  // Radix sorts. A row named `_8` serves items of up to 8 bytes that no narrower row does.
  ItemShape split_4{}, split_8{}, stable_split_4{}, stable_split_8{}, split_wide{};
  // A thread of `Split` takes fewer items than its row says if they would exceed this.
  int split_most_bytes = 0;
  ItemShape finish_4{}, finish_8{}, finish_12{}, finish_16{};
  // The samples that a split draws for each splitter.
  int sort_oversampling = 14;
  // The splits after which a bucket is no longer sampled: at most five.
  int sort_sampled_levels = 5;

  ByteShape top_k{};
  // The most blocks of `top_k::Select` on a processor, and the words that each of its threads
  // sorts.
  int top_k_selectors = 0, top_k_words_8 = 0, top_k_words_wide = 0;
  ByteShape segmented_top_k{};

  // `select_nth`: its sample, how many samples either side of the wanted rank its pivots lie, and
  // its pass.
  ItemShape pivots{};
  int pivot_margin = 0;
  ByteShape narrow{};

  ByteShape segmented_reduce{};
  // Ending a segment takes about as long as reading this many items.
  int segment_weight = 0;
  // The sort of segments that fit a warp. Its items are a power of two.
  ItemShape short_4{}, short_8{}, short_16{}, short_wide{};
};

}  // namespace anywarp::tuning
