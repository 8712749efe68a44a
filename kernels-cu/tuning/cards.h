// The tuning tables of NVIDIA's cards. `tuning/schema.h` says what the fields mean.
#pragma once

#include "tuning/schema.h"

namespace anywarp::tuning {

// Chosen by sweeps on an H100, unless a comment says otherwise. A row may use every register.
struct H100 : Table {
  AW_HOST_DEVICE constexpr H100() {
    copy.threads = 256, copy.bytes = 32, copy.blocks = 4;
    reduce.threads = 256, reduce.bytes = 128, reduce.blocks = 4;
    scan.threads = 384, scan.bytes = 192, scan.blocks = 2;
    compact.threads = 256, compact.bytes = 224, compact.blocks = 3;
    runs.threads = 384, runs.bytes = 256, runs.blocks = 2;
    tree.threads = 512, tree.bytes = 160, tree.blocks = 2;
    wide_tree.threads = 256, wide_tree.bytes = 256, wide_tree.blocks = 3;
    reduce_batch = 8, look_back_group = warp_size, ahead_kib = 5120;

    // Not swept.
    few_bins.threads = 512, few_bins.bytes = 64, few_bins.blocks = 2;
    many_bins.threads = 1024, many_bins.bytes = 64, many_bins.blocks = 1;
    cached_bins.threads = 512, cached_bins.bytes = 64, cached_bins.blocks = 2;
    few_bins.shared_bytes = 32768, cached_bins.shared_bytes = 32768;
    many_bins.shared_bytes = target::shared_bytes;

    groups.threads = 1024, groups.bytes = 64, groups.blocks = 1;
    groups.shared_bytes = lesser(195 << 10, target::shared_bytes), group_partitions = 256;
    list_all.threads = 256, list_all.bytes = 32, list_all.blocks = 8;

    set.threads = 384, set.items = 23, set.blocks = 3;
    // Swept on an H200.
    first_sort.threads = 256, first_sort.items = 33, first_sort.blocks = 4;
    sort_pass.threads = 128, sort_pass.items = 31, sort_pass.blocks = 8;
    merge.threads = 256, merge.items = 23, merge.blocks = 4;
    merge_cut_threads = 256;

    // Few large tiles beat more small ones, even where that leaves a processor one block.
    split_4.threads = 512, split_4.items = 32, split_4.blocks = 2;
    split_8.threads = 512, split_8.items = 32, split_8.blocks = 1;
    // Two more items would take half of the first-level cache that is left.
    stable_split_4.threads = 512, stable_split_4.items = 30, stable_split_4.blocks = 1;
    stable_split_8.threads = 512, stable_split_8.items = 32, stable_split_8.blocks = 1;
    split_wide.threads = 256, split_wide.items = 32, split_wide.blocks = 2;
    split_most_bytes = 256;
    finish_4.threads = 256, finish_4.items = 34, finish_4.blocks = 3, finish_4.bins = 20;
    finish_8.threads = 256, finish_8.items = 18, finish_8.blocks = 3, finish_8.bins = 20;
    finish_12.threads = 256, finish_12.items = 18, finish_12.blocks = 2, finish_12.bins = 20;
    finish_16.threads = 256, finish_16.items = 10, finish_16.blocks = 2, finish_16.bins = 12;

    top_k.threads = 256, top_k.bytes = 128, top_k.blocks = 4;
    top_k_selectors = 2, top_k_words_8 = 18, top_k_words_wide = 10;
    segmented_top_k.threads = 128, segmented_top_k.bytes = 128, segmented_top_k.blocks = 6;

    // The margin is 3.5 standard deviations of a median's rank.
    pivots.threads = 512, pivots.items = 16, pivot_margin = 160;
    narrow.threads = 128, narrow.bytes = 64, narrow.blocks = 4;

    segmented_reduce.threads = 128, segmented_reduce.bytes = 128, segmented_reduce.blocks = 6;
    segment_weight = 4;
    // Not swept: chosen to fit the registers.
    short_4.threads = 128, short_4.items = 16, short_4.blocks = 8;
    short_8.threads = 128, short_8.items = 16, short_8.blocks = 4;
    short_16.threads = 128, short_16.items = 8, short_16.blocks = 3;
    short_wide.threads = 128, short_wide.items = 4, short_wide.blocks = 3;
  }
};

// The H100's table, with smaller rows where those leave no registers to spare. Unmeasured.
struct OtherNvidia : H100 {
  AW_HOST_DEVICE constexpr OtherNvidia() {
    scan.threads = 256, scan.bytes = 176, scan.blocks = 2;
    compact.threads = 256, compact.bytes = 128, compact.blocks = 3;
    runs.threads = 256, runs.bytes = 192, runs.blocks = 2;
    tree.threads = 256, tree.bytes = 128, tree.blocks = 3;
    wide_tree.threads = 256, wide_tree.bytes = 256, wide_tree.blocks = 2;
    groups.threads = 512, list_all.blocks = 4;
    set.threads = 256, set.items = 11, set.blocks = 4;
    split_4.threads = 256, split_4.items = 32, split_4.blocks = 2;
    split_8.threads = 256, split_8.items = 24, split_8.blocks = 2;
    stable_split_4.threads = 256, stable_split_4.items = 24, stable_split_4.blocks = 2;
    stable_split_8.threads = 256, stable_split_8.items = 20, stable_split_8.blocks = 2;
    finish_4.threads = 256, finish_4.items = 34, finish_4.blocks = 2, finish_4.bins = 20;
    finish_8.threads = 256, finish_8.items = 18, finish_8.blocks = 2, finish_8.bins = 12;
  }
};

// `AW_H100_TUNING` lets the simulator test the H100's table.
#if defined(AW_H100_TUNING) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900)
using Card = H100;
#else
using Card = OtherNvidia;
#endif

}  // namespace anywarp::tuning
