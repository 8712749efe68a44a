// What a sort moves, and the order it puts it in.
#pragma once

#include "block/stripes.h"
#include "iter/concept.h"
#include "radix_key.h"

namespace anywarp::sort {

// The order of a float by its bits, which tells the zeros apart, and the NaNs. Only a sort of bare
// floats takes it, where that spares the cost of stability.
template <class Float>
struct FloatBits : RadixKey<Float> {
  static constexpr bool has_ties = false;
  static AW_DEVICE auto rank(const Float& key) { return RadixKey<Float>::encode(key); }
};

// A sort's order, as a *code* for each key: an unsigned integer that ascends in that order. `Radix`
// is a `RadixKey` or a `KeyFields`.
template <class Radix>
struct WholeKey {
  using Code = typename Radix::Encoded;
  static constexpr int most_bits = Radix::bits;

  // Whether a code gives back its key.
  static constexpr bool invertible = !Radix::has_ties;

  u32 begin, width;
  u32 descending;

  template <class Key>
  AW_DEVICE Code encode(const Key& key) const {
    return Radix::rank(key) ^ flip();
  }
  AW_DEVICE auto decode(const Code& code) const { return Radix::decode(code ^ flip()); }

  AW_DEVICE Code flip() const { return descending ? low_bits<Code>(most_bits) : Code(0); }
};

// The order of `width` bits of the key, from bit `begin` up.
template <class Radix>
struct SomeBits : WholeKey<Radix> {
  using Code = typename Radix::Encoded;
  static constexpr bool invertible = false;

  template <class Key>
  AW_DEVICE Code encode(const Key& key) const {
    return WholeKey<Radix>::encode(key) >> this->begin & low_bits<Code>(this->width);
  }
};

// The sides of a double buffer: the caller's memory, where the items must end, and the scratch.
enum class Side : u32 { primary, scratch };

AW_DEVICE Side other(Side side) { return side == Side::primary ? Side::scratch : Side::primary; }

// One or more columns, on both sides.
template <class Columns>
struct DoubleBuffer {
  using Item = typename Columns::Item;

  Columns primary, scratch;

  AW_DEVICE Columns on(Side side) const { return side == Side::primary ? primary : scratch; }
};

// Up to a tile of neighbouring items.
struct ItemRange {
  u64 begin;
  int count;
  Side side;
};

// Items up to this size are reordered in shared memory. Larger ones fill whole sectors by
// themselves, and are fetched one by one.
inline constexpr int widest_staged = 32;

struct NoValues {
  using Item = u8;
};

// `Rows` is a zip of the keys, and of the values if there are any.
template <class OrderType, class Rows, class Keys, class Values = NoValues>
struct Data {
  using Order = OrderType;
  using Code = typename Order::Code;
  using Key = typename Keys::Item;
  using Value = typename Values::Item;

  static constexpr bool has_values = !is_same<Values, NoValues>;

  Order order;
  Rows primary, scratch;

  AW_DEVICE DoubleBuffer<Keys> keys() const { return {primary.columns.f0, scratch.columns.f0}; }
  AW_DEVICE DoubleBuffer<Values> values() const { return {primary.columns.f1, scratch.columns.f1}; }

  // Opens a copy, so that the arguments can stay in constant memory.
  AW_DEVICE u64 length() const { return Rows(primary).open(); }

  // Whether items with equal codes can be told apart, so that their order must be kept.
  static constexpr bool stable = has_values || !Order::invertible;

  static constexpr bool stages_values = has_values && sizeof(Value) <= widest_staged;
  using StagedValue = Conditional<stages_values, Value, u8>;
};

// Reads a range into registers. Items past its end are zero.
template <template <class, int> class Arrangement, int Threads, class Columns, class T, int Items>
AW_DEVICE void load(const DoubleBuffer<Columns>& columns, ItemRange range, T (&items)[Items]) {
  const Columns from = columns.on(range.side);
  const int own = Arrangement<Block<Threads>, Items>::place(0), left = range.count - own;
  const u64 first = range.begin + own;
  AW_UNROLL
  for (int i = 0; i < Items; ++i) {
    const int offset = i * stripe_width<Arrangement, Threads>;
    items[i] = offset < left ? read(from, first + offset) : T{};
  }
}

// Copies a range from the scratch to the primary side.
template <int Threads, int Items, class Columns>
AW_DEVICE void copy_back(const DoubleBuffer<Columns>& columns, ItemRange range) {
  using Item = typename Columns::Item;
  if constexpr (sizeof(Item) > widest_staged) {
    for_each_striped<Threads>(range.count, [&](u32 at) {
      columns.primary.put(range.begin + at, read(columns.scratch, range.begin + at));
    });
  } else {
    Item items[Items];
    load<Striped, Threads>(columns, range, items);
    const u64 first = range.begin + thread_id();
    for_each_stripe<Striped, Threads, Items>(
        range.count, [&](int i) { columns.primary.put(first + i * Threads, items[i]); });
  }
}

}  // namespace anywarp::sort
