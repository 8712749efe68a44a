// The block's radix sort as both vendors shape it.
#pragma once

#include "block/radix_sort.h"

namespace anywarp {
namespace compat {

// The bits of a float, in the vendors' order: as a sign and a magnitude, so that a NaN goes to the
// end that its sign names. The two zeros are equal.
template <class Raw>
struct FloatBits {
  Raw raw;
};

}  // namespace compat

template <class Raw>
struct RadixKey<compat::FloatBits<Raw>> {
  using Key = compat::FloatBits<Raw>;
  static constexpr int bits = 8 * sizeof(Raw);
  static constexpr bool has_ties = true;
  using Encoded = Bits<bits>;

  static AW_DEVICE Encoded encode(Key key) {
    return Raw(key.raw & sign ? ~key.raw : key.raw ^ sign);
  }
  static AW_DEVICE Encoded rank(Key key) { return key.raw == sign ? sign : encode(key); }
  static AW_DEVICE Key decode(Encoded code) { return {Raw(code & sign ? code ^ sign : ~code)}; }

 private:
  static constexpr Raw sign = Raw(1) << (bits - 1);
};

namespace compat {

// The 16-bit floats are known by their size, since their headers may come later or never.
template <class Key>
inline constexpr bool is_any_float =
    is_float<Key> || (sizeof(Key) == 2 && !is_integer<Key> && __is_constructible(Key, f32));

template <class Key, int Threads, int Items, class Value>
struct BlockSorter {
 private:
  using Sorted = Conditional<is_any_float<Key>,
                             FloatBits<Unsigned<Conditional<is_any_float<Key>, Key, u8>>>, Key>;

  // A large tile leaves no room for 256 counters a warp in the 48 KiB of static shared memory.
  using Fastest = BlockRadixSort<Sorted, Threads, Items, Value>;
  using Ours = Conditional<sizeof(typename Fastest::Storage) <= 40 * 1024, Fastest,
                           BlockRadixSort<Sorted, Threads, Items, Value, 5>>;

 public:
  using Storage = typename Ours::Storage;
  static constexpr int key_bits = 8 * sizeof(Key);

  // `values` is one array, or none.
  template <SortOrder Order, bool ToStriped, class... Values>
  static AW_DEVICE void sort(Storage& storage, int begin_bit, int end_bit, Key (&keys)[Items],
                             Values&... values) {
    const BitRange bits{begin_bit, lesser(end_bit, Ours::key_bits)};
    Sorted sorted[Items];
    detail::repeat<Key, Items>([&](int i) { sorted[i] = bit_cast<Sorted>(keys[i]); });
    if constexpr (sizeof...(Values) > 0 && ToStriped) {
      Ours::sort_pairs_to_striped(storage, sorted, values..., Order, Threads * Items, bits);
    } else if constexpr (sizeof...(Values) > 0) {
      Ours::sort_pairs(storage, sorted, values..., Order, Threads * Items, bits);
    } else if constexpr (ToStriped) {
      Ours::sort_to_striped(storage, sorted, Order, Threads * Items, bits);
    } else {
      Ours::sort(storage, sorted, Order, Threads * Items, bits);
    }
    detail::repeat<Key, Items>([&](int i) { keys[i] = bit_cast<Key>(sorted[i]); });
  }
};

}  // namespace compat
}  // namespace anywarp
