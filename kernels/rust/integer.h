// The methods of Rust's integers, and loops over their ranges.
#pragma once

#include "rust/number.h"

namespace anywarp::rust {

// A literal in a pattern, which takes its type from the value that it is matched with.
template <class T>
AW_DEVICE T like(T, u64 high, u64 low) {
  if constexpr (sizeof(T) == 16) {
    return T(Unsigned<T>(high) << 64 | low);
  } else {
    return T(low);
  }
}

// A shift takes its amount modulo the width.
template <class T, class Amount>
AW_DEVICE T shl(T a, Amount amount) {
  return T(Wrapping<T>(a) << u32(amount) % width<T>);
}
template <class T, class Amount>
AW_DEVICE T shr(T a, Amount amount) {
  return T(a >> u32(amount) % width<T>);
}
template <class T>
AW_DEVICE T rotate_left(T a, u32 amount) {
  return T(shl(Unsigned<T>(a), amount) | shr(Unsigned<T>(a), 0 - amount));
}
template <class T>
AW_DEVICE T rotate_right(T a, u32 amount) {
  return rotate_left(a, 0 - amount);
}

template <class T>
AW_DEVICE u32 count_ones(T a) {
  if constexpr (sizeof(T) == 16) {
    return target::count_ones(u64(a)) + target::count_ones(u64(a >> 64));
  } else {
    return target::count_ones(Wrapping<T>(Unsigned<T>(a)));
  }
}
template <class T>
AW_DEVICE u32 trailing_zeros(T a) {
  return count_ones(T(~a & sub(a, T(1))));
}
template <class T>
AW_DEVICE u32 count_zeros(T a) {
  return count_ones(T(~a));
}
template <class T>
AW_DEVICE u32 leading_ones(T a) {
  return leading_zeros(T(~a));
}
template <class T>
AW_DEVICE u32 trailing_ones(T a) {
  return trailing_zeros(T(~a));
}

// Swaps each group of `Bits` bits with its neighbour, then groups of twice that, and so on.
template <u32 Bits, class U>
AW_DEVICE U mirror(U a) {
  if constexpr (Bits == width<U>) {
    return a;
  } else {
    U lower = U((U(1) << Bits) - 1);
    AW_UNROLL
    for (u32 filled = 2 * Bits; filled < width<U>; filled *= 2) lower |= shl(lower, filled);
    return mirror<2 * Bits>(U(shl(U(a & lower), Bits) | (shr(a, Bits) & lower)));
  }
}
template <class T>
AW_DEVICE T swap_bytes(T a) {
  return T(mirror<8>(Unsigned<T>(a)));
}
template <class T>
AW_DEVICE T reverse_bits(T a) {
  return T(mirror<1>(Unsigned<T>(a)));
}

template <class T>
AW_DEVICE T pow(T base, u32 exponent) {
  T power = 1;
  for (; exponent > 0; exponent /= 2, base = mul(base, base)) {
    if (exponent % 2) power = mul(power, base);
  }
  return power;
}
template <class T>
AW_DEVICE Checked<T> isqrt(T a) {
  if (a < T(0)) return fail<T>(FaultKind::bad_argument);
  Unsigned<T> root = 0;
  for (int bit = width<T> / 2 - 1; bit >= 0; --bit) {
    const Unsigned<T> guess = root | shl(Unsigned<T>(1), bit);
    if (mul(guess, guess) <= Unsigned<T>(a)) root = guess;
  }
  return {T(root)};
}
template <class T>
AW_DEVICE Checked<u32> ilog2(T a) {
  if (a <= T(0)) return fail<u32>(FaultKind::bad_argument);
  return {width<T> - 1 - leading_zeros(a)};
}
template <class T>
AW_DEVICE Checked<T> div_ceil(T a, T b) {
  const Checked<T> quotient = div(a, b);
  return {T(quotient.value + (mul(quotient.value, b) != a)), quotient.fault};
}
template <class T>
AW_DEVICE T next_power_of_two(T a) {
  return a <= 1 ? T(1) : add(shr(highest<T>(), leading_zeros(T(a - 1))), T(1));
}
template <class T>
AW_DEVICE Bool is_power_of_two(T a) {
  return a > 0 && count_ones(a) == 1;
}
template <class T>
AW_DEVICE Bool is_positive(T a) {
  return a > 0;
}
template <class T>
AW_DEVICE Bool is_negative(T a) {
  return a < 0;
}
template <class T>
AW_DEVICE Unsigned<T> unsigned_abs(T a) {
  return abs(a);
}
template <class T>
AW_DEVICE Unsigned<T> abs_diff(T a, T b) {
  return a < b ? sub(b, a) : sub(a, b);
}

// What a `for` loop runs over: `next`, then `left` more numbers, each a wrapping `step` further.
template <class T>
struct Range {
  T next, step;
  Unsigned<T> left;
  bool more;

  AW_DEVICE T take() {
    const T taken = next;
    next = add(next, step);
    more = left-- != 0;
    return taken;
  }
};

template <class T>
AW_DEVICE Range<T> range(T start, T end) {
  return {start, 1, Unsigned<T>(sub(sub(end, start), T(1))), start < end};
}
template <class T>
AW_DEVICE Range<T> range_inclusive(T start, T end) {
  return {start, 1, Unsigned<T>(sub(end, start)), start <= end};
}
template <class T>
AW_DEVICE Range<T> rev(Range<T> r) {
  return {add(r.next, mul(T(r.left), r.step)), neg(r.step), r.left, r.more};
}
template <class T>
AW_DEVICE Checked<Range<T>> step_by(Range<T> r, u64 step) {
  if (step == 0) return fail<Range<T>>(FaultKind::bad_argument);
  const Unsigned<T> left = step > r.left ? 0 : div(r.left, Unsigned<T>(step)).value;
  return {{r.next, mul(r.step, T(step)), left, r.more}};
}

}  // namespace anywarp::rust
