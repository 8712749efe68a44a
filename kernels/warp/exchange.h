// Deals a logical warp's items out again. Each logical warp needs a `Storage` of its own. The forms
// that take none use `Items * Items` shuffles, and so suit few items a lane.
#pragma once

#include "block/exchange.h"

namespace anywarp {

template <class T, int Items, int Width = warp_size>
struct WarpExchange : TeamExchange<T, Warp<Width>, Items> {
  using Base = TeamExchange<T, Warp<Width>, Items>;
  using Base::blocked_to_striped;
  using Base::striped_to_blocked;

  static AW_DEVICE void blocked_to_striped(T (&items)[Items]) {
    gather(items, [](int i) { return Striped<Warp<Width>, Items>::place(i); });
  }
  static AW_DEVICE void striped_to_blocked(T (&items)[Items]) {
    gather(items, [](int i) {
      const u32 place = Blocked<Warp<Width>, Items>::place(i);
      return place % Width * Items + place / Width;
    });
  }

  // Replaces item `i` with the one at `source(i)` in the blocked tile.
  template <class Source>
  static AW_DEVICE void gather(T (&items)[Items], Source source) {
    T gathered[Items];
    detail::repeat<T, Items>([&](int i) {
      const u32 place = source(i);
      detail::repeat<T, Items>([&](int slot) {
        const T offered = broadcast<Width>(items[slot], place / Items);
        if (slot == 0 || u32(slot) == place % Items) gathered[i] = offered;
      });
    });
    detail::repeat<T, Items>([&](int i) { items[i] = gathered[i]; });
  }
};

}  // namespace anywarp
