// Sorts many short lists of unsigned words at once, in a warp's registers.
//
// Each list belongs to a *subwarp*: a power of two of neighbouring lanes, aligned to its size, that
// hold `Items` words each. The network is bitonic, in the form whose merges first compare the first
// word with the last, so that every comparison puts the lesser word first. A subwarp can therefore
// skip the merges that are wider than itself, and subwarps of different sizes share one pass. A
// network is not stable, so equal words must be interchangeable.
#pragma once

#include "bits.h"
#include "warp/shuffle.h"

namespace anywarp::segments {

template <class Word, int Items>
struct SubwarpSort {
  static_assert(Items >= 2 && Items == floor_power_of_two(Items));

  // A whole warp calls. The caller's subwarp has `lanes` lanes, and none has more than
  // `most_lanes`.
  static AW_DEVICE void sort(Word (&words)[Items], int lanes, int most_lanes) {
    AW_UNROLL
    for (int level = 0; level < levels; ++level) {
      compare_own(words, (2 << level) - 1);
      finish_merge(words, level);
    }
    AW_NO_UNROLL
    for (int half = 1; half < most_lanes; half *= 2) {
      compare_lanes<Items - 1>(words, 2 * half - 1, half, half < lanes);
      AW_NO_UNROLL
      for (int bit = half / 2; bit > 0; bit /= 2) compare_lanes<0>(words, bit, bit, half < lanes);
      finish_merge(words, levels);
    }
  }

 private:
  static constexpr int levels = detail::doublings(Items);

  static AW_DEVICE void finish_merge(Word (&words)[Items], int steps) {
    AW_UNROLL
    for (int step = levels - 1; step >= 0; --step) {
      if (step < steps) compare_own(words, 1 << step);
    }
  }

  // Orders each pair of a lane's words whose numbers differ in `bits`.
  static AW_DEVICE void compare_own(Word (&words)[Items], int bits) {
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      if (i > (i ^ bits)) continue;
      const Word a = words[i], b = words[i ^ bits];
      words[i] = b < a ? b : a;
      words[i ^ bits] = b < a ? a : b;
    }
  }

  // Orders each pair whose lanes differ in `bits`, the highest of which is `top`, and whose numbers
  // differ in `Mirror`.
  template <int Mirror>
  static AW_DEVICE void compare_lanes(Word (&words)[Items], int bits, int top, bool takes_part) {
    const bool is_upper = lane_id() & top;
    const auto keep = [&](Word& own, Word other) {
      if (takes_part & ((other < own) != is_upper)) own = other;
    };
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      if (i > (i ^ Mirror)) continue;
      const Word other = shuffle_xor(words[i ^ Mirror], bits);
      if (Mirror != 0) keep(words[i ^ Mirror], shuffle_xor(words[i], bits));
      keep(words[i], other);
    }
  }
};

}  // namespace anywarp::segments
