// Carries a segment's pairwise sum from chunk to chunk, and from one warp's walk to the next.
//
// The chunks form a Fenwick tree too: a chunk's node is the sum, within the segment that goes on
// past it, of the largest aligned block of chunks that ends with it. Each lane keeps the latest
// node of one level, and every node goes on the board. Only a walk's first segment needs other
// warps' nodes. The few sums that do are set aside until the walk is over, so no warp waits before
// then.
#pragma once

#include "bits.h"
#include "device/board.h"
#include "warp/pairwise.h"
#include "warp/vote.h"

namespace anywarp::segments {

// A whole warp calls each method, with the same arguments in all lanes. A chunk's number is below
// 2^31, so there are lanes for all the levels and for all that is set aside.
template <class T, class Op>
struct Carry {
  const Op& op;
  const Board& board;
  // The chunks in which the walk began, and the open segment.
  u32 share_begin, segment_begin;

  // Takes the open segment's `sum` within a chunk whose end the walk has reached. Whatever the
  // offsets are, some warp must do so for every chunk, or a later one would wait for ever.
  AW_DEVICE void end_chunk(u32 chunk, T sum) {
    if (add_earlier(chunk, chunk & ~(chunk + 1), sum)) post(chunk, sum);
    if (lane_id() == target::trailing_zeros(~chunk)) node = sum;
  }

  // Turns `sum`, of the chunk in which the open segment ends, into that of the whole segment. False
  // if that is left to `finish`.
  AW_DEVICE bool end_segment(u32 chunk, T& sum) {
    const bool done = add_earlier(chunk, chunk, sum);
    total_is_deferred |= !done;
    return done;
  }

  // Ends the walk, and returns the sum that `end_segment` left, if any.
  AW_DEVICE Option<T> finish() {
    Option<T> total = {};
    AW_NO_UNROLL
    for (int i = 0; i < deferred_count; ++i) {
      Deferred sum = shuffle(deferred, i);
      await(sum.chunk, sum.levels);
      add(sum.levels, sum.partial);
      if (total_is_deferred && i == deferred_count - 1) {
        total = {sum.partial, true};
      } else {
        post(sum.chunk, sum.partial);
      }
    }
    return total;
  }

  // A sum that lacks the nodes of some levels.
  struct Deferred {
    T partial;
    u32 chunk, levels;
  };

  T node;
  // The first lanes have one each.
  Deferred deferred;
  int deferred_count = 0;
  bool total_is_deferred = false;

 private:
  // Adds the nodes before `chunk` of those `levels` that the segment reaches, or else sets it
  // aside.
  AW_DEVICE bool add_earlier(u32 chunk, u32 levels, T& sum) {
    levels &= levels_above(lesser(segment_begin, chunk), chunk);
    const u32 own =
        segment_begin < share_begin ? levels & levels_above(share_begin - 1, chunk) >> 1 : levels;
    add(own, sum);
    if (own == levels) return true;
    if (lane_id() == deferred_count++) deferred = {sum, chunk, levels ^ own};
    return false;
  }

  AW_DEVICE void add(u32 levels, T& sum) const {
    for_each_lane<1>(levels, node, [&](const T& earlier) { sum = op(earlier, sum); });
  }

  AW_DEVICE void post(u32 chunk, const T& sum) const {
    if (lane_id() == 0) board.post(chunk, 1, sum);
  }

  // Fetches the nodes before `chunk` of `levels`.
  AW_DEVICE void await(u32 chunk, u32 levels) {
    const int level = lane_id();
    if (u64(levels) >> level & 1) node = board.await<T>((chunk >> level << level) - 1).value;
    Warp<>::sync();  // The lanes meet again.
  }
};

}  // namespace anywarp::segments
