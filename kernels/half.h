// The 16-bit floats of Rust's `half` crate. Like it, they compute in `f32` and round the result.
#pragma once

#include "item.h"

namespace anywarp {

// `Format` converts between 16 bits and `f32`.
template <class Format>
struct Half {
  u16 bits;

  Half() = default;
  AW_DEVICE explicit Half(f32 x) : bits(Format::narrow(x)) {}
  AW_DEVICE explicit operator f32() const { return Format::widen(bits); }

  AW_DEVICE Half operator-() const { return bit_cast<Half>(u16(bits ^ 0x8000)); }
  AW_DEVICE Half operator+(Half b) const { return Half(f32(*this) + f32(b)); }
  AW_DEVICE Half operator-(Half b) const { return Half(f32(*this) - f32(b)); }
  AW_DEVICE Half operator*(Half b) const { return Half(f32(*this) * f32(b)); }
  AW_DEVICE Half operator/(Half b) const { return Half(f32(*this) / f32(b)); }
  AW_DEVICE bool operator==(Half b) const { return f32(*this) == f32(b); }
  AW_DEVICE bool operator!=(Half b) const { return f32(*this) != f32(b); }
  AW_DEVICE bool operator<(Half b) const { return f32(*this) < f32(b); }
  AW_DEVICE bool operator<=(Half b) const { return f32(*this) <= f32(b); }
  AW_DEVICE bool operator>(Half b) const { return f32(*this) > f32(b); }
  AW_DEVICE bool operator>=(Half b) const { return f32(*this) >= f32(b); }
};

struct Binary16 {
  AW_DEVICE static u16 narrow(f32 x) { return target::narrow_to_f16(x); }
  AW_DEVICE static f32 widen(u16 bits) { return target::widen_f16(bits); }
};

// The upper half of an `f32`, rounded to nearest, ties to even.
struct Brain16 {
  AW_DEVICE static u16 narrow(f32 x) {
    const u32 bits = bit_cast<u32>(x);
    return x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
  AW_DEVICE static f32 widen(u16 bits) { return bit_cast<f32>(u32(bits) << 16); }
};

using f16 = Half<Binary16>;
using bf16 = Half<Brain16>;

template <class Format>
inline constexpr bool is_float<Half<Format>> = true;

}  // namespace anywarp
