// Sums a segment that crosses chunks, and perhaps the shares of several warps, in pairwise order.
//
// As in `device/look_back.h`, the chunks form a Fenwick tree. A chunk's *node* covers the largest
// aligned span of chunks that ends with it, and sums only the items of the segment that is open at
// the chunk's end. A node of `2^l` chunks has *level* `l`. A segment that starts in chunk 3 and
// ends in chunk 6 (0b110) needs one node for each set bit of 6:
//
//     chunks   0 1 2 3          | 4 5              | 6
//     sum    = node 3 (level 2) + (node 5 (level 1) + its items in chunk 6)
//
// Lane `l` keeps the warp's latest node of level `l`, and every node is also posted on the board.
// If this warp's share starts at chunk 4, node 3 is another warp's. A sum that needs such a node is
// *deferred* to `finish`, so no warp waits before it has read its whole share. Only a share's first
// segment can be deferred.
#pragma once

#include "bits.h"
#include "device/board.h"
#include "warp/pairwise.h"
#include "warp/vote.h"

namespace anywarp::segments {

// A whole warp calls each method, with the same arguments in all lanes. A chunk's number is below
// 2^31, so there is a lane for each level and for each deferred sum.
template <class T, class Op>
struct Carry {
  const Op& op;
  const Board& board;
  // The chunks in which the warp's share starts, and in which the open segment does.
  u32 share_begin, segment_begin;

  // Makes the node of `chunk` from `sum`, the open segment's items in that chunk, and from one
  // older node for each trailing one of `chunk`. Even with bad offsets some warp must call this for
  // every chunk, or a later warp would wait for ever.
  AW_DEVICE void end_chunk(u32 chunk, T sum) {
    if (add_earlier(chunk, chunk & ~(chunk + 1), sum)) post(chunk, sum);
    if (lane_id() == target::trailing_zeros(~chunk)) node = sum;
  }

  // Turns `sum`, the open segment's items in its last chunk, into the segment's total. False if the
  // total is deferred.
  AW_DEVICE bool end_segment(u32 chunk, T& sum) {
    const bool done = add_earlier(chunk, chunk, sum);
    total_is_deferred |= !done;
    return done;
  }

  // Completes the deferred sums in order, and posts those that are nodes. Returns the total that
  // `end_segment` deferred, if any.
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

  // A sum that still lacks other warps' nodes. `levels` has a bit for each of them.
  struct Deferred {
    T partial;
    u32 chunk, levels;
  };

  T node;
  // Lane `i` keeps the `i`th deferred sum.
  Deferred deferred;
  int deferred_count = 0;
  bool total_is_deferred = false;

 private:
  // Adds to `sum` the nodes before `chunk` whose bits are in `levels`, as far back as the segment
  // reaches. `own` are those that this warp made. False if others are needed, and `sum` is
  // deferred.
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

  // Has lane `l` wait for the node of level `l` before `chunk`, for each bit `l` of `levels`.
  AW_DEVICE void await(u32 chunk, u32 levels) {
    const int level = lane_id();
    if (u64(levels) >> level & 1) node = board.await<T>((chunk >> level << level) - 1).value;
    Warp<>::sync();  // The lanes meet again.
  }
};

}  // namespace anywarp::segments
