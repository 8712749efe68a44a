// What a sort moves, and the order it puts it in.
#pragma once

#include "block/stripes.h"
#include "iter/slice.h"
#include "radix_key.h"

namespace anywarp::sort {

// What the host says of a sort's order. The last three are for `AnyNumber`.
struct OrderFields {
  u32 begin, width;
  u32 descending;
  u64 flip, negative_flip, offset;
};

// A sort's order, as a *code* for each key: an unsigned integer that ascends in that order. `Radix`
// is a `RadixKey` or a `KeyFields`.
template <class Radix>
struct WholeKey : OrderFields {
  using Code = typename Radix::Encoded;
  static constexpr int most_bits = Radix::bits;

  // Whether a code gives back its key.
  static constexpr bool invertible = !Radix::has_ties;

  template <class Key>
  AW_DEVICE Code encode(const Key& key) const {
    return Radix::rank(key) ^ direction();
  }
  AW_DEVICE auto decode(const Code& code) const { return Radix::decode(code ^ direction()); }

 private:
  AW_DEVICE Code direction() const {
    return choose(descending, low_bits<Code>(most_bits), Code(0));
  }
};

// The order of any integer of `Raw`'s size, and with `OrFloat` of any float, so that they all share
// one kernel. The host's masks make this `RadixKey::encode`, in the sort's direction. That tells a
// float's zeros apart, and its NaNs, which spares a sort of bare floats the cost of stability.
template <class Raw, bool OrFloat>
struct AnyNumber : OrderFields {
  static constexpr int most_bits = 8 * sizeof(Raw);
  using Code = Bits<most_bits>;
  static constexpr bool invertible = true;

  AW_DEVICE Code encode(Raw key) const {
    if constexpr (OrFloat) return Raw((flip_negative(key) ^ Raw(flip)) + Raw(offset));
    return Raw(key ^ Raw(flip));
  }
  AW_DEVICE Raw decode(Code code) const {
    if constexpr (OrFloat) return flip_negative(Raw(code - Raw(offset)) ^ Raw(flip));
    return Raw(code) ^ Raw(flip);
  }

 private:
  AW_DEVICE Raw flip_negative(Raw key) const {
    return key ^ (Raw(Signed<Raw>(key) >> (most_bits - 1)) & Raw(negative_flip));
  }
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

// Calls `use` with `order`, or with a cheaper form of it. Where many keys are encoded or decoded
// together, one branch then spares integers all of the floats' work.
template <class Order, class Use>
AW_DEVICE void with_cheapest(const Order& order, Use use) {
  use(order);
}
template <class Raw, class Use>
AW_DEVICE void with_cheapest(const AnyNumber<Raw, true>& order, Use use) {
  order.negative_flip ? use(order) : use(AnyNumber<Raw, false>{order});
}

// The codes of `keys` from `first` on. Past their end, the last is repeated.
template <class Order, class Key, int Items, class Code, int Count>
AW_DEVICE void encode_batch(const Order& order, const Key (&keys)[Items], int first,
                            Code (&codes)[Count]) {
  with_cheapest(order, [&](const auto& order) {
    AW_UNROLL
    for (int i = 0; i < Count; ++i) codes[i] = order.encode(keys[lesser(first + i, Items - 1)]);
  });
}

// The sides of a double buffer: the caller's memory, where the items must end, and the scratch.
enum class Side : u8 { primary, scratch };

AW_DEVICE Side other(Side side) { return side == Side::primary ? Side::scratch : Side::primary; }

// One or more columns, on both sides.
template <class Columns>
struct DoubleBuffer {
  using Item = typename Columns::Item;

  Columns primary, scratch;

  AW_DEVICE Columns on(Side side) const { return side == Side::primary ? primary : scratch; }
};

// Up to a tile of neighbouring items. In a sort by words, `depth` says which word their keys are.
struct ItemRange {
  u64 begin;
  u16 count;
  Side side;
  u32 depth;
};

struct NoValues {
  using Item = u8;
};

template <class OrderType, class Keys, class Values = NoValues>
struct Data {
  using Order = OrderType;
  using Code = typename Order::Code;
  using Key = typename Keys::Item;
  using Value = typename Values::Item;

  static constexpr bool has_values = !is_same<Values, NoValues>;

  Order order;
  DoubleBuffer<Keys> keys;
  DoubleBuffer<Conditional<has_values, Values, Keys>> values;
  // Raised if the two differ in length. If it has no `word`, the shorter decides.
  Fault unequal;

  // Returns the length. It opens copies, so that the arguments can stay in constant memory.
  AW_DEVICE u64 open() const {
    const u64 length = Keys(keys.primary).open();
    if constexpr (has_values) {
      const u64 other = Values(values.primary).open();
      if (length != other && unequal.report) unequal.raise(FaultKind::lengths_differ);
      return lesser(length, other);
    }
    return length;
  }

  // Whether items with equal codes can be told apart, so that their order must be kept.
  static constexpr bool stable = has_values || !Order::invertible;

  // See `device/sort/words.h`.
  static constexpr bool has_words = false;
};

template <class Data>
AW_DEVICE auto greatest_code(const Data& data) {
  return low_bits<typename Data::Code>(data.order.width);
}

// A team's items of a range, in stripes of `Width`: the whole block's, or a warp's.
template <int Width>
struct Stripes {
  // Where they start in the range, and how many there are.
  int first, count;

  static AW_DEVICE int rank() { return Width == warp_size ? lane_id() : thread_id(); }

  // Reads the caller's items. Those that it lacks are zero.
  template <class Columns, class T, int Items>
  AW_DEVICE void load(const DoubleBuffer<Columns>& columns, ItemRange range,
                      T (&items)[Items]) const {
    const Columns from = columns.on(range.side);
    const u64 own = range.begin + first + rank();
    if (Width == warp_size && count == Items * Width) {
      AW_UNROLL
      for (int i = 0; i < Items; ++i) items[i] = read(from, own + i * Width);
      return;
    }
    const int left = count - rank();
    AW_UNROLL
    for (int i = 0; i < Items; ++i) items[i] = i * Width < left ? read(from, own + i * Width) : T{};
  }
};

// How many stripes of `range` each warp takes. The warps share even a short one evenly.
template <int Threads>
AW_DEVICE int stripes_of(ItemRange range) {
  return (range.count + Threads - 1u) / Threads;
}

// The calling warp's part of `range`.
template <int Threads>
AW_DEVICE Stripes<warp_size> warp_share(ItemRange range) {
  const int share = stripes_of<Threads>(range) * warp_size, first = warp_id() * share;
  return {first, clamp(range.count - first, 0, share)};
}

}  // namespace anywarp::sort
