// The tests' tuning table: tiles so small that a short input spans many of them.
#pragma once

#include "tuning/cards.h"

namespace anywarp::tuning {

struct Tiny : Card {
  AW_HOST_DEVICE constexpr Tiny() {
    copy.threads = 2 * warp_size, copy.bytes = 32, copy.blocks = 1;
    reduce = scan = compact = runs = tree = wide_tree = segmented_reduce = list_all = copy;
    reduce_batch = 2, look_back_group = 4;

    few_bins.threads = 2 * warp_size, few_bins.bytes = 16, few_bins.blocks = 1;
    many_bins.threads = 3 * warp_size, many_bins.bytes = 16, many_bins.blocks = 1;
    cached_bins.threads = 2 * warp_size, cached_bins.bytes = 16, cached_bins.blocks = 1;
    few_bins.shared_bytes = 2048, many_bins.shared_bytes = 8192, cached_bins.shared_bytes = 512;
    groups.threads = 2 * warp_size, groups.bytes = 16, groups.blocks = 1;
    groups.shared_bytes = 96 * warp_size + 1024, group_partitions = 4;

    set.threads = 32, set.items = 3, set.blocks = 1;
    first_sort.threads = 8, first_sort.items = 3, first_sort.blocks = 1;
    sort_pass.threads = 32, sort_pass.items = 7, sort_pass.blocks = 1;
    merge.threads = 8, merge.items = 3, merge.blocks = 1;
    merge_cut_threads = 64;

    split_4.threads = 2 * warp_size, split_4.items = 4, split_4.blocks = 1;
    split_8 = stable_split_4 = stable_split_8 = split_wide = split_4;
    finish_4.threads = 2 * warp_size, finish_4.blocks = 1, finish_4.bins = 4;
    finish_4.items = warp_size == 32 ? 6 : 4;
    finish_8 = finish_12 = finish_16 = finish_4;
    // So small a sample is often wrong, and so few levels often run out.
    sort_oversampling = 1, sort_sampled_levels = 2;

    top_k.threads = 256, top_k.bytes = 8, top_k.blocks = 1;
    segmented_top_k.threads = 2 * warp_size, segmented_top_k.bytes = 16, segmented_top_k.blocks = 1;
    narrow = segmented_top_k;
    // So narrow a margin often misses.
    pivots.threads = 2 * warp_size, pivots.items = 4, pivot_margin = 10;
    short_4.threads = 2 * warp_size, short_4.items = 4, short_4.blocks = 1;
    short_8 = short_16 = short_wide = short_4;
  }
};

}  // namespace anywarp::tuning
