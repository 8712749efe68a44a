// The methods of Rust's integers.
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

// How far `end` lies above `start`, or else the greatest `u64`.
template <class T>
AW_DEVICE u64 distance(T start, T end) {
  const Unsigned<T> steps = sub(end, start);
  return steps == u64(steps) ? u64(steps) : ~u64(0);
}
AW_DEVICE Checked<u64> step(u64 step) { return {step, step ? 0 : u32(FaultKind::bad_argument)}; }

AW_DEVICE bool is_between(u8 byte, u8 first, u8 last) { return first <= byte && byte <= last; }
AW_DEVICE Bool is_ascii(u8 byte) { return byte < 128; }
AW_DEVICE Bool is_ascii_digit(u8 byte) { return is_between(byte, '0', '9'); }
AW_DEVICE Bool is_ascii_hexdigit(u8 byte) {
  return is_ascii_digit(byte) || is_between(byte | 32, 'a', 'f');
}
AW_DEVICE Bool is_ascii_uppercase(u8 byte) { return is_between(byte, 'A', 'Z'); }
AW_DEVICE Bool is_ascii_lowercase(u8 byte) { return is_between(byte, 'a', 'z'); }
AW_DEVICE Bool is_ascii_alphabetic(u8 byte) { return is_ascii_lowercase(byte | 32); }
AW_DEVICE Bool is_ascii_alphanumeric(u8 byte) {
  return is_ascii_alphabetic(byte) || is_ascii_digit(byte);
}
AW_DEVICE Bool is_ascii_graphic(u8 byte) { return is_between(byte, '!', '~'); }
AW_DEVICE Bool is_ascii_punctuation(u8 byte) {
  return is_ascii_graphic(byte) && !is_ascii_alphanumeric(byte);
}
AW_DEVICE Bool is_ascii_control(u8 byte) { return byte < ' ' || byte == 127; }
AW_DEVICE Bool is_ascii_whitespace(u8 byte) {
  return byte == ' ' || (is_between(byte, '\t', '\r') && byte != '\v');
}
AW_DEVICE u8 to_ascii_uppercase(u8 byte) { return byte - 32 * is_ascii_lowercase(byte); }
AW_DEVICE u8 to_ascii_lowercase(u8 byte) { return byte + 32 * is_ascii_uppercase(byte); }

// `a += b` and the like, on a variable.
#define AW_INTO(name)                           \
  template <class T, class Operand>             \
  AW_DEVICE Unit name##_into(T& a, Operand b) { \
    a = name(a, b);                             \
    return {};                                  \
  }

AW_INTO(add)
AW_INTO(sub)
AW_INTO(mul)
AW_INTO(bit_and)
AW_INTO(bit_or)
AW_INTO(bit_xor)
AW_INTO(shl)
AW_INTO(shr)

#undef AW_INTO

template <class T>
AW_DEVICE Checked<Unit> keep_in(T& a, Checked<T> result) {
  a = result.value;
  return {{}, result.fault};
}
template <class T>
AW_DEVICE Checked<Unit> div_into(T& a, T b) {
  return keep_in(a, div(a, b));
}
template <class T>
AW_DEVICE Checked<Unit> rem_into(T& a, T b) {
  return keep_in(a, rem(a, b));
}

}  // namespace anywarp::rust
