// Finds the stable order of a tile of codes of any width, by sorting 32-bit words.
//
// A word has a *window* of a code's bits in its high part, and the code's place in the tile in its
// low part: 20 and 12 bits, in a tile of 4096. One window often covers all the bits that vary. If
// not, sorting by the top window usually leaves few ties, which swapping neighbours settles.
// Failing that, the tile is sorted by each window in turn, from the lowest up.
#pragma once

#include "block/bin_sort.h"
#include "iter/concept.h"

namespace anywarp::sort {

// Every thread has its own copy, which it keeps from tile to tile, and makes every call.
template <class Code, int Threads, int Items, int Bins>
struct WindowSort {
  using BinSort = BlockBinSort<u32, Threads, Items, Bins>;
  static_assert(Threads % 2 == 0, "a thread's places are all even or all odd");

  struct Storage {
    typename BinSort::Storage sort;
    typename BlockReduce<Code, Threads>::Storage reduce;

    // The last sweep that swapped.
    u32 swapped;
  };

  Storage& storage;

  // How many more tiles go by before the top window is tried alone again. Tiles of one input are
  // alike, so a failure predicts more.
  int backoff = 0;

  // Sets `sources`, a striped tile, to the place of the code that belongs at each place, among the
  // first `count`. `code_at(place)` is first called after a barrier. `varying` has the bits in
  // which the caller's codes differ from a sample that is the same in every thread.
  template <class CodeAt>
  AW_DEVICE void sort(u32 (&sources)[Items], int count, Code varying, CodeAt code_at) {
    AW_UNROLL
    for (int i = 0; i < Items; ++i) sources[i] = place(i);
    if (thread_id() == 0) storage.swapped = 0;
    varying = BlockReduce<Code, Threads>::all_reduce(storage.reduce, varying, BitOr{});
    const int place_bits = bit_length(u32(count - 1));
    // For the window below bit `top`: its lowest possible bit, and the `top` of the next window.
    const auto floor_of = [&](int top) { return greater(top - (32 - place_bits), 0); };
    const auto next_below = [&](int top) {
      return bit_length(varying & low_bits<Code>(floor_of(top)));
    };
    // Constant bits at a window's bottom would keep the places from spreading equal codes.
    const auto low_of = [&](int top) {
      return floor_of(top) + target::trailing_zeros(u32(varying >> floor_of(top)));
    };

    // Constant bits below the top window, as between the fields of a tuple, are squeezed out.
    const int below = next_below(bit_length(varying));
    const int gap = below > 0 ? low_of(bit_length(varying)) - below : 0;
    const Code kept = low_bits<Code>(below);
    const auto squeezed = [&](const Code& code) { return (code >> gap & ~kept) | (code & kept); };
    varying = squeezed(varying);
    const int length = bit_length(varying);

    bool top_only = backoff == 0;
    backoff -= !top_only;
    AW_NO_UNROLL
    for (int done = 0; done < length;) {
      int top = length;
      while (!top_only && next_below(top) > done) top = next_below(top);
      const int low = low_of(top);
      u32 words[Items];
      AW_UNROLL
      for (int i = 0; i < Items; ++i) {
        // Added in this order, no place is kept in a register from tile to tile.
        words[i] = (digit_of(squeezed(code_at(sources[i])), low, top - low) << place_bits) +
                   thread_id() + i * Threads;
      }
      BinSort::sort(storage.sort, words, 0, count, place_bits);

      if (top_only && next_below(top) > 0 && !settle_ties(count, place_bits, code_at)) {
        top_only = false;
        backoff = backoff_tiles;
        continue;
      }
      permute_sources(sources, count, place_bits, done == 0);
      done = top;
      if (done < length) sync_block();  // The storage is free again.
    }
  }

 private:
  static constexpr int most_sweeps = 3, backoff_tiles = 15;

  static AW_DEVICE u32 place(int i) { return Striped<Block<Threads>, Items>::place(i); }

  // Swaps neighbours that have equal windows by their whole codes. False if a few sweeps are not
  // enough.
  template <class CodeAt>
  AW_DEVICE bool settle_ties(int count, int place_bits, CodeAt code_at) const {
    u32* const words = storage.sort.keys;
    const u32 mask = low_bits<u32>(place_bits);
    Present<Items> ties = 0;
    for_each_stripe<Striped, Threads, Items>(count - 1, [&](int i) {
      ties |= Present<Items>((words[place(i)] ^ words[place(i) + 1]) <= mask) << i;
    });
    AW_NO_UNROLL
    for (u32 sweep = 1; sweep <= most_sweeps; ++sweep) {
      AW_NO_UNROLL
      for (int parity = 0; parity < 2; ++parity) {
        sync_block();  // Shows the last swaps, and every thread has read the flag.
        AW_NO_UNROLL
        for (auto own = thread_id() % 2 == parity ? ties : 0; own != 0; own &= own - 1) {
          u32* const pair = words + place(target::trailing_zeros(own));
          const u32 left = pair[0], right = pair[1];
          if (!(code_at(right & mask) < code_at(left & mask))) continue;
          pair[0] = right;
          pair[1] = left;
          target::atomic_max(&storage.swapped, sweep);
        }
      }
      sync_block();  // Shows the swaps and the flag.
      if (storage.swapped < sweep) return true;
    }
    return false;
  }

  // Moves `sources` as the words have moved.
  AW_DEVICE void permute_sources(u32 (&sources)[Items], int count, int place_bits,
                                 bool first) const {
    u32* const words = storage.sort.keys;
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      const u32 earlier = sources[i];
      if (place(i) < count) sources[i] = words[place(i)] & low_bits<u32>(place_bits);
      if (!first) words[place(i)] = earlier;
    }
    if (first) return;
    sync_block();  // Shows the earlier sources.
    AW_UNROLL
    for (int i = 0; i < Items; ++i) sources[i] = words[sources[i]];
  }
};

}  // namespace anywarp::sort
