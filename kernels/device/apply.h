// Computes one scalar result from another.
#pragma once

#include "device/kernel.h"

namespace anywarp {

template <class From, class Op, class To>
struct Apply {
  static constexpr int threads = 1, tile = 1, blocks = 1;
  using Storage = NoStorage;

  const From* from;
  Op op;
  To* to;

  AW_DEVICE void run(Storage&) {
    op.open();
    *to = op(*from);
  }
};

}  // namespace anywarp
