// Reads a tile into a logical warp. The forms are those of `block/load.h`.
#pragma once

#include "block/load.h"
#include "warp/exchange.h"

namespace anywarp {

template <class T, int Items, int Width = warp_size>
struct WarpLoad : TeamLoad<T, Warp<Width>, Items> {
  using Base = TeamLoad<T, Warp<Width>, Items>;
  using Base::transposed;

  template <class From, class Rest = detail::Kept>
  static AW_DEVICE void transposed(From&& from, T (&items)[Items], int valid = Base::tile,
                                   Rest rest = {}) {
    T read[Items] = {};
    Base::striped(from, read, valid, rest);
    WarpExchange<T, Items, Width>::striped_to_blocked(read);
    const int filled = is_same<Rest, detail::Kept> ? valid : Base::tile;
    for_each_place<T, Blocked, Warp<Width>, Items>(filled, [&](int i, int) { items[i] = read[i]; });
  }
};

}  // namespace anywarp
