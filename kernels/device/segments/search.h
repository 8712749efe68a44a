// Looks needles up in sorted segments.
#pragma once

#include "block/merge_path.h"
#include "iter/concept.h"

namespace anywarp::segments {

// As a step of `Adapt`, takes a segment's index and a needle, and counts the lesser items of that
// segment.
template <class Haystack, class Offsets, class Less>
struct SearchStep {
  static constexpr int cost = 90 + cost_of<Haystack>;

  Haystack haystack;
  Offsets offsets;
  Less less;
  u64 len, segments;
  Fault outside;

  AW_DEVICE void open() {
    len = haystack.open();
    segments = greater(offsets.open(), 1) - 1;
    less.open();
  }

  template <class Pair>
  AW_DEVICE bool apply(u64, const Pair& pair, u64& answer) const {
    const u64 segment = u64(pair.f0);
    answer = 0;
    if (segment >= segments) {
      outside.raise_index(segment, segments);
      return true;
    }
    const u64 begin = read(offsets, segment), end = lesser(read(offsets, segment + 1), len);
    const auto holds = [&](u64 at) { return less(read(haystack, at), pair.f1); };
    answer = partition_point(begin, end, holds) - begin;
    return true;
  }
};

}  // namespace anywarp::segments
