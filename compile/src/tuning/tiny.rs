//! The tests' table: tiles so small that a short input spans many of them.

/// The values of the rows that are named, for warps of `warp` lanes. Others keep the card's.
pub fn rows(warp: u32) -> Vec<(&'static str, Vec<u32>)> {
    let two = 2 * warp;
    vec![
        (
            "copy reduce scan compact run_lengths tree wide_tree segmented_reduce list_all",
            vec![two, 32, 1],
        ),
        // Keys and values of four bytes then make two rounds, as whole and double tiles need.
        ("runs", vec![two, 64, 1]),
        ("reduce_batch", vec![2]),
        ("look_back_group group_partitions", vec![4]),
        ("few_bins", vec![two, 16, 1, 2048]),
        ("many_bins", vec![3 * warp, 16, 1, 8192]),
        ("cached_bins", vec![two, 16, 1, 512]),
        ("groups", vec![two, 16, 1, 96 * warp + 1024]),
        ("set", vec![32, 3, 1]),
        ("first_sort merge", vec![8, 3, 1]),
        ("sort_pass", vec![32, 7, 1]),
        ("merge_cut_threads", vec![64]),
        ("split_4 split_8 stable_split_4 stable_split_8 split_wide", vec![two, 4, 1]),
        ("finish_4 finish_8 finish_12 finish_16", vec![two, if warp == 32 { 6 } else { 4 }, 1, 4]),
        // So small a sample is often wrong, and so few levels often run out.
        ("sort_oversampling", vec![1]),
        ("sort_sampled_levels", vec![2]),
        ("top_k", vec![256, 8, 1]),
        ("segmented_top_k narrow", vec![two, 16, 1]),
        // So narrow a margin often misses.
        ("pivot_margin", vec![10]),
        ("pivots short_4 short_8 short_16 short_wide", vec![two, 4, 1]),
    ]
}
