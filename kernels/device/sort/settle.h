// What becomes of a bucket that needs no split.
#pragma once

#include "device/sort/plan.h"
#include "device/sort/shape.h"

namespace anywarp::sort {

// Puts a bucket on the primary side, reversed or not. It may be there already, so items move in
// pairs: the first with the last, and so on. Each tile takes half a tile of pairs.
template <class Shape, class Columns>
AW_DEVICE void move_home(const DoubleBuffer<Columns>& columns, const Bucket& bucket, ItemRange tile,
                         bool reverses) {
  constexpr int batch = lesser(Shape::items / 2, 8), threads = Shape::threads;
  const Columns from = columns.on(bucket.side);
  const u64 before = (tile.begin - bucket.begin) / 2;
  const int pairs = div_ceil(int(tile.count), 2);
  const u64 front = bucket.begin + before, back = bucket.begin + bucket.size - 1 - before;
  AW_NO_UNROLL
  for (int first = thread_id(); first < pairs; first += batch * threads) {
    typename Columns::Item fronts[batch], backs[batch];
    AW_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int at = first + i * threads < pairs ? first + i * threads : first;
      fronts[i] = read(from, front + at), backs[i] = read(from, back - at);
    }
    AW_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int at = first + i * threads;
      if (at >= pairs) continue;
      columns.primary.put(front + at, choose(reverses, backs[i], fronts[i]));
      columns.primary.put(back - at, choose(reverses, fronts[i], backs[i]));
    }
  }
}

// Takes `step` for one of a bucket's tiles.
template <class Data>
AW_DEVICE void settle(const Data& data, const Bucket& bucket, ItemRange tile, Step step) {
  using Shape = SplitShape<Data>;
  if constexpr (Data::has_words) {
    if (step == Step::next_word) {
      return data.template fetch_words<Shape::threads>(tile, bucket.depth + 1);
    }
  }
  const bool reverses = step == Step::reverse;
  if (!reverses && bucket.side == Side::primary) return;
  if constexpr (!Data::has_words) move_home<Shape>(data.keys, bucket, tile, reverses);
  if constexpr (Data::has_values) move_home<Shape>(data.values, bucket, tile, reverses);
}

}  // namespace anywarp::sort
