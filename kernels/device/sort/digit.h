// How a level turns codes into digits.
#pragma once

#include "bits.h"

namespace anywarp::sort {

inline constexpr int digit_bits = 8;
inline constexpr int digits = 1 << digit_bits;

// A `linear` digit is the top 8 bits that vary. Keys such as sizes and counts crowd into the first
// linear digit, or the last if descending, level after level. The other scales measure a key's
// distance from that end as a small float does, with an exponent and three bits: in 32 bits, the
// distances below 16 get a digit each, 16..32 one for every two, 32..64 one for every four, and so
// on.
enum class Scale : u32 { linear, crowded_low, crowded_high };

// The digit of codes that agree from bit `top` up. A greater code never has a lesser digit.
struct Digit {
  u32 top;
  Scale scale;

  // Narrower codes take two levels at most anyway.
  static constexpr int fewest_scaled_bits = 2 * digit_bits + 1;

  // Where a linear digit starts.
  AW_DEVICE int shift() const { return greater(int(top) - digit_bits, 0); }

  // Codes that have `digit` agree from this bit up.
  AW_DEVICE int top_within(u32 digit) const {
    if (scale == Scale::linear) return shift();
    return least_shift() + greater(int((digit ^ flip()) >> fraction_bits) - 1, 0);
  }

  // Calls `use(digit_of_code)`. Each scale has its own copy of `use`, so the linear pays nothing.
  template <class Code, bool MayScale, class Use>
  AW_DEVICE void with(Use use) const {
    if constexpr (MayScale) {
      if (scale != Scale::linear) {
        const Code mask = low_bits<Code>(top), end = low_bits<Code>(flip() ? top : 0);
        return use([&](const Code& code) {
          const Code distance = (code & mask) ^ end;
          const int from = greater(bit_length(distance) - 1 - fraction_bits, least_shift());
          return opaque((((from - least_shift()) << fraction_bits) + u32(distance >> from)) ^
                        flip());
        });
      }
    }
    use([&](const Code& code) { return digit_of(code, shift(), digit_bits); });
  }

 private:
  static constexpr int fraction_bits = 3, exponents = digits >> fraction_bits;

  AW_DEVICE int least_shift() const { return greater(int(top) - fraction_bits - exponents + 1, 0); }
  AW_DEVICE u32 flip() const { return scale == Scale::crowded_high ? digits - 1 : 0; }
};

}  // namespace anywarp::sort
