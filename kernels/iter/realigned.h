// Stores a warp's runs as whole vectors where its output starts between two of those.
#pragma once

#include "iter/concept.h"

namespace anywarp {

template <class Writer, class = void>
inline constexpr bool has_lead = false;
template <class Writer>
inline constexpr bool has_lead<Writer, decltype(void(&Writer::template lead<1>))> = true;

// Moves each run on by the writer's `lead`, with items from the next lane. A whole warp calls
// `store`, with its runs in rounds. Without this a scan to such an output takes 1.6 times as long.
template <class Writer>
struct Realigned {
  using Item = typename Writer::Item;

  const Writer& inner;

  AW_DEVICE void put(u64 i, const Item& item) const { inner.put(i, item); }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const Item (&items)[N]) const {
    if constexpr (Width > 1 && has_lead<Writer>) {
      const u32 lead = inner.template lead<Width>();
      if (lead > 0) return store_shifted<Width, Stride>(first, lead, items);
    }
    inner.template store<Width, Stride>(first, items);
  }

 private:
  template <int Width, int Stride, int N>
  AW_DEVICE void store_shifted(u64 first, u32 lead, const Item (&items)[N]) const {
    const int lane = lane_id();
    const bool is_last = lane == warp_size - 1;
    // The warp's first items and its last ones fill no vector.
    detail::repeat<Item, Width>([&](u32 k) {
      if (lane == 0 && k < lead) inner.put(first + k, items[k]);
      if (is_last && k >= lead) {
        inner.put(first + place<Width, Stride>(N - Width + k), items[N - Width + k]);
      }
    });
    AW_UNROLL
    for (int at = 0; at < N; at += Width) {
      const int later = lesser(at + Width, N - Width);
      Item both[2 * Width - 1];
      detail::repeat<Item, Width>([&](int k) { both[k] = items[at + k]; });
      detail::repeat<Item, Width - 1>([&](int k) {
        const Item offered = choose(lane == 0, items[later + k], items[at + k]);
        both[Width + k] = shuffle(offered, (lane + 1) % warp_size);
      });
      AW_UNROLL
      for (int bit = 1; bit < Width; bit *= 2) {
        AW_UNROLL
        for (int k = 0; k + bit < 2 * Width - 1; ++k) {
          both[k] = choose(lead & bit, both[k + bit], both[k]);
        }
      }
      Item run[Width];
      detail::repeat<Item, Width>([&](int k) { run[k] = both[k]; });
      if (at + Width < N || !is_last) {
        inner.template store<Width, Stride>(first + at / Width * Stride + lead, run);
      }
    }
  }
};

}  // namespace anywarp
