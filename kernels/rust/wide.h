// What compilers leave to a support library for 128-bit integers, which a GPU may not have. `U` is
// `u128`, whose name only `int128.h` may say.
#pragma once

#include "item.h"

namespace anywarp::rust::wide {

template <class U>
AW_DEVICE int leading_zeros(U x) {
  const u64 high = u64(x >> 64);
  return high ? target::leading_zeros(high) : 64 + target::leading_zeros(u64(x));
}

// Long division, one bit of the quotient at a time.
template <class U>
AW_DEVICE U divide(U a, U b) {
  U quotient = 0;
  AW_NO_UNROLL
  for (int shift = leading_zeros(b) - leading_zeros(a); shift >= 0; --shift) {
    const bool fits = a >= b << shift;
    if (fits) a -= b << shift;
    quotient = quotient << 1 | fits;
  }
  return quotient;
}

// Keeps the top 64 bits. The lowest of them also tells whether any was lost, which settles ties.
template <class Float, class U>
AW_DEVICE Float to_float(U x) {
  const int lost = 64 - target::leading_zeros(u64(x >> 64));
  if (lost == 0) return Float(u64(x));
  const u64 top = u64(x >> lost) | (x << (128 - lost) != 0);
  return Float(top) * Float(u64(1) << (lost - 1)) * 2;
}

// `x` is in range. Each step is exact.
template <class U>
AW_DEVICE U from_float(f64 x) {
  const u64 high = u64(x * 0x1p-64);
  return U(high) << 64 | u64(x - f64(high) * 0x1p64);
}

}  // namespace anywarp::rust::wide
