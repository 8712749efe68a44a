// A *word* is a key's code above its index, so no two are equal. The top `k` are the `k` least
// words.
#pragma once

#include "device/sort/data.h"

namespace anywarp::top_k {

template <class Order, class Index>
struct Words {
  using Code = typename Order::Code;
  static constexpr int index_bits = 8 * sizeof(Index);
  using Word = Bits<Order::most_bits + index_bits>;

  static AW_DEVICE Word word(const Code& code, u64 index) {
    return Word(code) << index_bits | Word(Unsigned<Index>(index));
  }
  static AW_DEVICE Code code_of(const Word& word) { return Code(word >> index_bits); }
  static AW_DEVICE u64 index_of(const Word& word) { return Unsigned<Index>(u64(word)); }

  // The pair of the word's index and its key. Where a code stands for several keys, it reads the
  // key again. Indices count from item `begin`.
  template <class Pair, class Input>
  static AW_DEVICE Pair result(const Order& order, const Input& input, u64 begin,
                               const Word& word) {
    Pair found;
    found.f0 = Index(index_of(word));
    if constexpr (Order::invertible) {
      found.f1 = order.decode(code_of(word));
    } else {
      found.f1 = read(input, begin + index_of(word));
    }
    return found;
  }
};

// An operator: of two keys, one that a sort would not put after the other.
template <class Order, class Key>
struct Earlier {
  using Output = Key;

  Order order;

  AW_DEVICE void open() {}
  AW_DEVICE Key operator()(const Key& a, const Key& b) const {
    return choose(order.encode(b) < order.encode(a), b, a);
  }
};

}  // namespace anywarp::top_k
