// Looks items up in a sorted haystack.
//
// A warp first narrows the haystack to where its first and its last needle belong. If all its
// others belong there too, as sorted ones do, that leaves a few steps. Scattered needles keep the
// whole haystack, so that all searches take the same first steps, which the caches then serve.
#pragma once

#include "block/merge_path.h"
#include "iter/concept.h"
#include "warp/vote.h"

namespace anywarp::merge {

// Where some partition points lie: at `low`, or up to `count` after it.
struct Stretch {
  u64 low, count;
};

// Which of two predicates hold at an index.
struct Verdicts {
  bool first, second;
};

// A stretch of `0..len` with the partition points of both. A whole warp calls, and each lane makes
// one `probe` in a round. It stops once a round would not leave a small part.
template <class Probe>
AW_DEVICE Stretch narrow(u64 len, Probe probe) {
  u64 low = 0, count = len;
  AW_NO_UNROLL
  while (count >= warp_size) {
    const u64 step = count / warp_size;
    const Verdicts holds = probe(low + (lane_id() + 1) * step - 1);
    const u32 first = count_lanes(ballot(holds.first)), second = count_lanes(ballot(holds.second));
    const u32 below = lesser(first, second), above = greater(first, second);
    if (above - below >= warp_size / 4) break;
    low += below * step;
    count = (above < warp_size ? (above + 1) * step - 1 : count) - below * step;
  }
  return {low, count};
}

enum class Question { lower_bound, upper_bound, contains };

template <class Needles, class Haystack, class Less, Question Asked>
struct Search {
  using Key = typename Haystack::Item;
  using Item = Conditional<Asked == Question::contains, Bool, u64>;
  static constexpr int widest = Needles::widest, bytes = Needles::bytes;
  static constexpr int cost = 90 + cost_of<Needles> + 2 * cost_of<Haystack>;

  Needles needles;
  Haystack haystack;
  Less less;
  u64 len, needle_count;
  u64 host_only[2];

  AW_DEVICE u64 open() {
    len = haystack.open();
    less.open();
    return needle_count = needles.open();
  }

  AW_DEVICE bool get(u64 i, Item& result) const {
    Key needle;
    if (!needles.get(i, needle)) return false;
    result = answer(search({0, len}, needle), needle);
    return true;
  }

  AW_DEVICE void prefetch(u64 first, u32 count) const { prefetch_items(needles, first, count); }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&results)[N]) const {
    Key sought[N];
    const Present<N> present = needles.template load<Width, Stride>(first, sought);
    if (!fill_gaps(sought, present)) return present;
    const Stretch stretch = len > 2 * warp_size ? stretch_of(sought) : Stretch{0, len};
    u64 bounds[N];
    if ((stretch.count <= cached_items || needle_count <= few_needles) && len >> 32 == 0) {
      search_in_step(stretch, sought, bounds);
    } else {
      detail::repeat<Key, N>([&](int k) { bounds[k] = search(stretch, sought[k]); });
    }
    detail::repeat<Key, N>([&](int k) { results[k] = answer(bounds[k], sought[k]); });
    return present;
  }

 private:
  // In a longer stretch, searches that go in step push each other's lines out of the cache, which
  // costs 30%. That is unless they are too few to fill the device.
  static constexpr u64 cached_items = (64 << 10) / sizeof(Key), few_needles = 1 << 18;

  AW_DEVICE bool precedes(const Key& item, const Key& needle) const {
    return Asked == Question::upper_bound ? !less(needle, item) : bool(less(item, needle));
  }

  AW_DEVICE Item answer(u64 bound, const Key& needle) const {
    if constexpr (Asked == Question::contains) {
      return bound < len && !less(needle, read(haystack, bound));
    } else {
      return bound;
    }
  }

  AW_DEVICE u64 search(Stretch stretch, const Key& needle) const {
    const auto holds = [&](u64 at) { return precedes(read(haystack, at), needle); };
    return partition_point(stretch.low, stretch.low + stretch.count, holds);
  }

  // Puts one of the warp's needles in place of each that a filter rejected. False if it has none.
  template <int N>
  static AW_DEVICE bool fill_gaps(Key (&sought)[N], Present<N> present) {
    const LaneMask having = ballot(present != 0);
    Key spare = {};
    detail::repeat<Key, N>([&](int k) { spare = choose(present >> k & 1, sought[k], spare); });
    spare = shuffle(spare, lowest_lane(having) % warp_size);
    detail::repeat<Key, N>([&](int k) { sought[k] = choose(present >> k & 1, sought[k], spare); });
    return present != 0 || having != 0;
  }

  // Needles are never compared with each other: a comparator need only partition the haystack.
  template <int N>
  AW_DEVICE Stretch stretch_of(const Key (&sought)[N]) const {
    const Key first = shuffle(sought[0], 0), last = shuffle(sought[N - 1], warp_size - 1);
    const Stretch guess = narrow(len, [&](u64 at) {
      const Key item = read(haystack, at);
      return Verdicts{precedes(item, first), precedes(item, last)};
    });
    const u64 high = guess.low + guess.count;
    const Key before = read(haystack, greater(guess.low, 1) - 1);
    const Key after = read(haystack, lesser(high, len - 1));
    bool are_past = true, are_short = true;
    detail::repeat<Key, N>([&](int k) {
      are_past &= precedes(before, sought[k]), are_short &= !precedes(after, sought[k]);
    });
    return all((are_past || guess.low == 0) && (are_short || high == len)) ? guess
                                                                           : Stretch{0, len};
  }

  // Searches for a batch of needles in step, so that their loads overlap.
  template <int N>
  AW_DEVICE void search_in_step(Stretch stretch, const Key (&sought)[N], u64 (&found)[N]) const {
    constexpr int batch = lesser(N, 8);
    AW_UNROLL
    for (int first = 0; first < N; first += batch) {
      const auto for_batch = [&](auto step) {
        detail::repeat<Key, batch>([&](int k) {
          if (first + k < N) step(k, sought[lesser(first + k, N - 1)]);
        });
      };
      u32 bounds[batch];
      for_batch([&](int k, const Key&) { bounds[k] = stretch.low; });
      AW_NO_UNROLL
      for (u32 count = stretch.count; count > 0; count /= 2) {
        for_batch([&](int k, const Key& needle) {
          if (precedes(read(haystack, bounds[k] + count / 2), needle)) {
            bounds[k] += count - count / 2;
          }
        });
      }
      for_batch([&](int k, const Key&) { found[first + k] = bounds[k]; });
    }
  }
};

}  // namespace anywarp::merge
