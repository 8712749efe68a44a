// Tile shapes of merges and comparison sorts on NVIDIA: threads, items of 4 bytes a thread, blocks
// a processor. Chosen by a sweep on an H200, and the set operations' on an H100.
#pragma once

#include "device/merge/shape.h"
#include "tuning/card.h"

#ifndef AW_FIRST_SORT
#define AW_FIRST_SORT 256, 33, 4
#endif
#ifndef AW_SORT_PASS
#define AW_SORT_PASS 128, 31, 8
#endif
#ifndef AW_MERGE
#define AW_MERGE 256, 23, 4
#endif
#ifndef AW_SET
#define AW_SET AW_ON_H100(384, 256), AW_ON_H100(23, 11), AW_ON_H100(3, 4)
#endif

namespace anywarp::tuning {

#ifdef AW_TINY_TILES
inline constexpr merge::Shape first_sort = {8, 3, 1}, sort_pass = {32, 7, 1}, two_way = first_sort;
inline constexpr merge::Shape set_operation = {32, 3, 1};
inline constexpr int merge_cut_threads = 64;
#else
inline constexpr merge::Shape first_sort = {AW_FIRST_SORT}, sort_pass = {AW_SORT_PASS};
inline constexpr merge::Shape two_way = {AW_MERGE}, set_operation = {AW_SET};
inline constexpr int merge_cut_threads = 256;
#endif

}  // namespace anywarp::tuning
