// Writes a tile from a logical warp. The forms are those of `block/store.h`.
#pragma once

#include "block/store.h"
#include "warp/exchange.h"

namespace anywarp {

template <class T, int Items, int Width = warp_size>
struct WarpStore : TeamStore<T, Warp<Width>, Items> {
  using Base = TeamStore<T, Warp<Width>, Items>;
  using Base::transposed;

  template <class To>
  static AW_DEVICE void transposed(To&& to, const T (&items)[Items], int valid = Base::tile) {
    T written[Items];
    detail::repeat<T, Items>([&](int i) { written[i] = items[i]; });
    WarpExchange<T, Items, Width>::blocked_to_striped(written);
    Base::striped(to, written, valid);
  }
};

}  // namespace anywarp
