// A warp's `k` least words so far, among some others.
//
// Words arrive in the order of their indices, and those whose codes are under a threshold gather in
// shared memory. When that is full, a bisection of the codes finds a lower threshold. Only the last
// few words are ever sorted.
#pragma once

#include "device/segments/subwarp_sort.h"
#include "warp/reduce.h"
#include "warp/vote.h"

namespace anywarp::top_k {

// Every lane has its own copy, and makes every call.
template <class Words>
struct WarpPool {
  using Code = typename Words::Code;
  using Word = typename Words::Word;

  // The greatest `k`. `MOST` in `src/algorithm/top_k/segments.rs` is the same.
  static constexpr int most = 256, room = 2 * most;

  struct Storage {
    Word words[room];
  };

  Storage& storage;
  int k;
  int count = 0;
  bool has_threshold = false;
  Code threshold = Code(0);

  // Offers `code_at(i)` with index `first + i`, for each `i` below `size`.
  template <class CodeAt>
  AW_DEVICE void offer(u64 first, int size, CodeAt code_at) {
    constexpr int step = most / 2, rows = step / warp_size;
    AW_NO_UNROLL
    for (int start = 0; start < size; start += step) {
      if (count + step > room) trim(k + k / 4 + 4);
      Code codes[rows];
      bool passes[rows], some = false;
      AW_UNROLL
      for (int i = 0; i < rows; ++i) {
        const int at = start + i * warp_size + lane_id();
        codes[i] = code_at(lesser(at, size - 1));
        passes[i] = (at < size) & (!has_threshold | (codes[i] < threshold)), some |= passes[i];
      }
      if (!any(some)) continue;
      AW_UNROLL
      for (int i = 0; i < rows; ++i) {
        append(passes[i], Words::word(codes[i], first + start + i * warp_size + lane_id()));
      }
    }
  }

  // Keeps from `k` to `limit` of the least words, or all if they are fewer, in their order.
  AW_DEVICE void trim(int limit) {
    Warp<>::sync();  // Shows the words.
    if (count <= limit) return;
    int ties = bisect(limit);
    const int before = count;
    count = 0, has_threshold = true;
    AW_NO_UNROLL
    for (int at = lane_id(); at - lane_id() < before; at += warp_size) {
      const Word word = storage.words[lesser(at, before - 1)];
      const bool is_tied = (at < before) & (Words::code_of(word) == threshold);
      const LaneMask tied = ballot(is_tied);
      Warp<>::sync();  // These words have been read.
      append(is_tied ? count_lanes(tied & lanes_below()) < ties
                     : (at < before) & (Words::code_of(word) < threshold),
             word);
      ties -= count_lanes(tied);
    }
    Warp<>::sync();  // Shows what is kept.
  }

  // The most words that `sort` takes for this `k`.
  AW_DEVICE int sorted_together() const { return 1 << bit_length(u32(greater(k, items) - 1)); }

  // Keeps the `k` least words, or all, in ascending order. It follows a `trim`.
  AW_DEVICE void sort() {
    // A network's time follows the words in a lane, however few lanes have any.
    k <= most / 2 ? sort_in_lanes<items / 2>() : sort_in_lanes<items>();
    count = lesser(count, k);
  }

 private:
  static constexpr int items = most / warp_size;

  template <int Items>
  AW_DEVICE void sort_in_lanes() const {
    const int lanes = sorted_together() / Items;
    Word words[Items];
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      const int at = i * lanes + lane_id();
      words[i] = lane_id() < lanes && at < count ? storage.words[at] : ~Word(0);
    }
    segments::SubwarpSort<Word, Items>::sort(words, lanes, lanes);
    Warp<>::sync();  // Every word has been read.
    AW_UNROLL
    for (int i = 0; i < Items; ++i) storage.words[lane_id() * Items + i] = words[i];
    Warp<>::sync();  // Shows them.
  }

  AW_DEVICE void append(bool passes, const Word& word) {
    const LaneMask passing = ballot(passes);
    if (passes) storage.words[count + count_lanes(passing & lanes_below())] = word;
    count += count_lanes(passing);
  }

  // Lowers the threshold until at most `limit` codes reach it, or it is the `k`th. Returns how many
  // of the words that have that very code to keep.
  AW_DEVICE int bisect(int limit) {
    Code codes[room / warp_size], low = ~Code(0), high(0);
    AW_UNROLL
    for (int i = 0; i < room / warp_size; ++i) {
      // The greatest code is never counted, since it is above every `middle`.
      const int at = i * warp_size + lane_id();
      codes[i] = at < count ? Words::code_of(storage.words[at]) : ~Code(0);
      low = lesser(low, codes[i]), high = at < count ? greater(high, codes[i]) : high;
    }
    low = WarpReduce<Code>::all_reduce(low, Min{}),
    high = WarpReduce<Code>::all_reduce(high, Max{});
    int below = 0, through = count;
    AW_NO_UNROLL
    while (through > limit && low < high) {
      const Code middle = low + ((high - low) >> 1);
      int reached = 0;
      AW_UNROLL
      for (const Code& code : codes) reached += !(middle < code);
      reached = WarpReduce<int>::all_reduce(reached, Plus{});
      if (reached < k) {
        low = middle + Code(1), below = reached;
      } else {
        high = middle, through = reached;
      }
    }
    threshold = high;
    return through > limit ? k - below : room;
  }
};

}  // namespace anywarp::top_k
