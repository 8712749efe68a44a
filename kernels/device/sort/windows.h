// Finds the stable order of a tile of codes of any width, by sorting 32-bit *entries*.
//
// An entry has a *window* of the distance from the least code in its high part, and the code's
// place in the tile in its low part: 20 and 12 bits, in a tile of 4096. The window often covers all
// the bits that vary. If not, entries with equal windows are then ordered by their whole codes.
#pragma once

#include "block/bin_sort.h"
#include "block/reduce.h"
#include "iter/concept.h"

namespace anywarp::sort {

// Every thread makes every call.
template <class Code, int Threads, int Items, int Bins>
struct WindowSort {
  using BinSort = BlockBinSort<u32, Threads, Items, Bins>;
  static_assert(Threads % 2 == 0, "a thread's places are all even or all odd");

  struct Storage {
    typename BinSort::Storage sort;
    typename BlockReduce<Code, Threads>::Storage reduce;

    // How many entries tie with the next, and the last sweep that swapped.
    u32 ties, swapped;
  };

  Storage& storage;
  int count;

  // Where the code that belongs at `place` was, once they are sorted.
  AW_DEVICE u32 source(u32 place) const { return storage.sort.keys[place] & place_mask(); }

  // Sorts the first `count` of a striped tile, in which the caller's code `i` is `own_code(i)`.
  // `code_at(place)` is first called after a barrier. `sample` is one of the codes, the same in
  // every thread.
  template <class OwnCode, class CodeAt>
  AW_DEVICE void sort(OwnCode own_code, const Code& sample, CodeAt code_at) const {
    Code varying(0);
    for_each_stripe<Striped, Threads, Items>(
        count, [&](int i) { varying = varying | (own_code(i) ^ sample); });
    if (thread_id() == 0) storage.ties = storage.swapped = 0;
    BinSort::clear(storage.sort, count);
    varying = BlockReduce<Code, Threads>::all_reduce(storage.reduce, varying, BitOr{});

    // The longest gap of constant bits, as between the fields of a tuple, is squeezed out.
    int below = 0, gap = 0;
    AW_NO_UNROLL
    for (int top = bit_length(varying); top > gap;) {
      const int gap_top = bit_length(~varying & low_bits<Code>(top));
      top = bit_length(varying & low_bits<Code>(gap_top));
      if (gap_top - top > gap) below = top, gap = gap_top - top;
    }
    // Of what is left, the top 32 bits find the range.
    const int dropped = greater(bit_length(varying) - gap - 32, 0);
    const u32 kept = low_bits<u32>(greater(below - dropped, 0));
    const auto top_of = [&](const Code& code) {
      return (u32(code >> (dropped + gap)) & ~kept) | (u32(code >> dropped) & kept);
    };
    u32 entries[Items], low = top_of(sample), high = low;
    AW_UNROLL
    for (int i = 0; i < Items; ++i) entries[i] = top_of(own_code(i));
    for_each_stripe<Striped, Threads, Items>(
        count, [&](int i) { low = lesser(low, entries[i]), high = greater(high, entries[i]); });
    BlockBounds<u32, Threads>::widen(storage.sort.bounds, low, high);
    const u32 range = high - low;
    const int shift = greater(bit_length(range) - (32 - place_bits()), 0);
    const int lowest = dropped + shift + (dropped + shift >= below ? gap : 0);
    const bool is_whole = (varying & low_bits<Code>(lowest)) == Code(0);
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      // Added in this order, no place is kept in a register from tile to tile.
      entries[i] =
          (opaque((entries[i] - low) >> shift) << place_bits()) + thread_id() + i * Threads;
    }

    // Where windows are few, places spread equal codes over the bins. But ties must share one.
    const u32 mask = place_mask(), ignored = is_whole ? 0 : mask;
    const auto map =
        LinearMap<u32>::onto(0, range >> shift << place_bits() | mask, BinSort::spread);
    const auto bin_of = [&](u32 entry) { return map(entry & ~ignored); };
    const int reach = BinSort::template deal<true>(storage.sort, entries, count, bin_of, false);
    // A bin is about a hundred windows wide, so only a much fuller one is likely to have many ties.
    if (is_whole || reach <= 128) {
      BinSort::sort_bins(storage.sort, count, reach);
      if (is_whole || settle_ties(code_at)) return;
    }

    // The entries that pad the tile have a place past its end.
    sort_within_bins<Items>(storage.sort.keys, count, reach, [&](u32 entry) {
      const Code code = code_at(lesser(entry & mask, count - 1));
      return CodedEntry{choose((entry & mask) < count, code, ~Code(0)), entry};
    });
  }

 private:
  static constexpr int most_sweeps = 5;

  // It is copied field by field: to choose between two `memcpy`s, clang keeps both on the stack.
  struct CodedEntry {
    Code code;
    u32 entry;

    CodedEntry() = default;
    AW_DEVICE CodedEntry(Code code, u32 entry) : code(code), entry(entry) {}
    AW_DEVICE CodedEntry(const CodedEntry& b) : code(b.code), entry(b.entry) {}
    AW_DEVICE void operator=(const CodedEntry& b) { code = b.code, entry = b.entry; }
    AW_DEVICE explicit operator u32() const { return entry; }
    AW_DEVICE bool operator<(const CodedEntry& b) const {
      if constexpr (sizeof(Code) == sizeof(u32)) {
        return (u64(code) << 32 | entry) < (u64(b.code) << 32 | b.entry);
      } else {
        return (code < b.code) | ((code == b.code) & (entry < b.entry));
      }
    }
  };

  AW_DEVICE int place_bits() const { return bit_length(u32(count)); }
  AW_DEVICE u32 place_mask() const { return (1u << place_bits()) - 1; }

  static AW_DEVICE u32 place(int i) { return Striped<Block<Threads>, Items>::place(i); }

  // Swaps neighbours that have equal windows by their whole codes. False if most tie, or a few
  // sweeps are not enough.
  template <class CodeAt>
  AW_DEVICE bool settle_ties(CodeAt code_at) const {
    u32* const entries = storage.sort.keys;
    const u32 mask = place_mask();
    Present<Items> ties = 0;
    for_each_stripe<Striped, Threads, Items>(count - 1, [&](int i) {
      ties |= Present<Items>((entries[place(i)] ^ entries[place(i) + 1]) <= mask) << i;
    });
    const u32 in_warp = WarpReduce<u32>::reduce(target::count_ones(ties), Plus{});
    if (lane_id() == 0) target::atomic_add(&storage.ties, in_warp);
    AW_NO_UNROLL
    for (u32 sweep = 1; sweep <= most_sweeps; ++sweep) {
      AW_NO_UNROLL
      for (int parity = 0; parity < 2; ++parity) {
        sync_block();  // Shows the last swaps, and every thread has read the flag.
        if (3 * storage.ties > 2 * count) return false;
        AW_NO_UNROLL
        for (auto own = thread_id() % 2 == parity ? ties : 0; own != 0; own &= own - 1) {
          u32* const pair = entries + place(target::trailing_zeros(own));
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
};

}  // namespace anywarp::sort
