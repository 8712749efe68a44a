// The tuning table of AMD's cards. `tuning/schema.h` says what the fields mean.
#pragma once

#include "tuning/schema.h"

namespace anywarp::tuning {

// Unmeasured: chosen to fit the registers and 64 KiB of shared memory.
struct Card : Table {
  AW_HOST_DEVICE constexpr Card() {
    copy.threads = 256, copy.bytes = 32, copy.blocks = 2;
    reduce.threads = 512, reduce.bytes = 64, reduce.blocks = 1;
    scan.threads = 256, scan.bytes = 128, scan.blocks = 1;
    compact.threads = 256, compact.bytes = 96, compact.blocks = 1;
    runs.threads = 256, runs.bytes = 96, runs.blocks = 1;
    tree.threads = 256, tree.bytes = 128, tree.blocks = 2;
    reduce_batch = 8, look_back_group = warp_size, ahead_kib = 0;

    few_bins.threads = 512, few_bins.bytes = 64, few_bins.blocks = 2;
    many_bins.threads = 1024, many_bins.bytes = 64, many_bins.blocks = 1;
    cached_bins.threads = 512, cached_bins.bytes = 64, cached_bins.blocks = 2;
    few_bins.shared_bytes = 32768, cached_bins.shared_bytes = 32768;
    many_bins.shared_bytes = target::shared_bytes;

    groups.threads = 512, groups.bytes = 48, groups.blocks = 1;
    groups.shared_bytes = target::shared_bytes, group_partitions = 256;
    list_all = copy;

    set.threads = 256, set.items = 11, set.blocks = 1;
    first_sort.threads = 256, first_sort.items = 23, first_sort.blocks = 1;
    sort_pass.threads = 256, sort_pass.items = 15, sort_pass.blocks = 1;
    merge.threads = 256, merge.items = 15, merge.blocks = 1;
    merge_cut_threads = 256;

    split_4.threads = 256, split_4.items = 28, split_4.blocks = 2;
    split_8.threads = 256, split_8.items = 14, split_8.blocks = 2;
    stable_split_4.threads = 512, stable_split_4.items = 10, stable_split_4.blocks = 1;
    stable_split_8.threads = 512, stable_split_8.items = 7, stable_split_8.blocks = 1;
    split_wide.threads = 256, split_wide.items = 24, split_wide.blocks = 1;
    split_most_bytes = 192;
    finish_4.threads = 512, finish_4.items = 18, finish_4.blocks = 1, finish_4.bins = 12;
    finish_8.threads = 512, finish_8.items = 10, finish_8.blocks = 1, finish_8.bins = 4;
    finish_12.threads = 256, finish_12.items = 10, finish_12.blocks = 1, finish_12.bins = 12;
    finish_16.threads = 256, finish_16.items = 10, finish_16.blocks = 1, finish_16.bins = 12;

    top_k.threads = 256, top_k.bytes = 128, top_k.blocks = 4;
    top_k_selectors = 1, top_k_words_8 = 10, top_k_words_wide = 10;
    segmented_top_k.threads = 128, segmented_top_k.bytes = 128, segmented_top_k.blocks = 2;

    // The margin is 3.5 standard deviations of a median's rank.
    pivots.threads = 512, pivots.items = 16, pivot_margin = 160;
    narrow.threads = 256, narrow.bytes = 64, narrow.blocks = 4;

    segmented_reduce.threads = 256, segmented_reduce.bytes = 64, segmented_reduce.blocks = 2;
    segment_weight = 4;
    short_4.threads = 256, short_4.items = 16, short_4.blocks = 2;
    short_8.threads = 128, short_8.items = 16, short_8.blocks = 2;
    short_16.threads = 128, short_16.items = 8, short_16.blocks = 1;
    short_wide.threads = 128, short_wide.items = 4, short_wide.blocks = 1;
  }
};

}  // namespace anywarp::tuning
