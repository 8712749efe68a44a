// Sorts the first `valid` keys of one tile: wholly, and stably by their top digit.
#include "block/bin_sort.h"
#include "block/digit_sort.h"

using namespace anywarp;

constexpr int threads = 128, items = 10;

__global__ void __launch_bounds__(threads)
    sort_tile(const u64* keys, int valid, u64* sorted, u32* places) {
  using BinSort = BlockBinSort<u64, threads, items>;
  using DigitSort = BlockDigitSort<threads, items, 6>;
  __shared__ BinSort::Storage bin_sort;
  __shared__ DigitSort::Storage digit_sort;
  __shared__ u32 entries[threads * items];
  const auto key_at = [&](int place) { return keys[lesser(place, valid - 1)]; };

  u64 own[items];
  for (int i = 0; i < items; ++i) own[i] = key_at(thread_id() + i * threads);
  BinSort::sort(bin_sort, own, keys[0], valid);

  const auto place = [](int i) { return WarpStriped<Block<threads>, items>::place(i); };
  const auto digit_at = [&](int i) { return u32(key_at(place(i)) >> 58); };
  const auto entry_at = [&](int i) { return digit_at(i) << 16 | place(i); };
  DigitSort::sort(digit_sort, entries, entry_at, digit_at, Less{}, valid);

  for (int at = thread_id(); at < valid; at += threads) {
    sorted[at] = bin_sort.keys[at], places[at] = u16(entries[at]);
  }
}
