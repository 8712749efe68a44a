// Several readers or writers side by side, as one of tuples.
#pragma once

#include "iter/concept.h"

namespace anywarp {

// Field `K` of a generated tuple.
template <int K, class Tuple>
AW_DEVICE auto& field(Tuple& tuple) {
#define AW_FIELD(k) \
  if constexpr (K == k) return tuple.f##k
  AW_FIELD(0);
  AW_FIELD(1);
  AW_FIELD(2);
  AW_FIELD(3);
  AW_FIELD(4);
  AW_FIELD(5);
  AW_FIELD(6);
  AW_FIELD(7);
  AW_FIELD(8);
  AW_FIELD(9);
  AW_FIELD(10);
  AW_FIELD(11);
#undef AW_FIELD
}

template <int K, class T>
struct Column {
  static constexpr int index = K;
  using Type = T;
};

// `Columns` is a struct with the fields `f0`, `f1` and so on; each of `Each` is a `Column`.
template <class Tuple, class Columns, class... Each>
struct Zip {
  using Item = Tuple;
  static constexpr int bytes = (Each::Type::bytes + ...),
                       cost = (cost_of<typename Each::Type> + ...);
  static constexpr int widest = greatest(Each::Type::widest...);

  Columns columns;
  // Raised if the columns differ in length. If it has no `word`, the shortest decides.
  Fault unequal;

  AW_DEVICE u64 open() {
    const u64 lengths[] = {field<Each::index>(columns).open()...};
    u64 len = lengths[0];
    ((len = lesser(len, lengths[Each::index])), ...);
    if (unequal.report && ((lengths[Each::index] != len) || ...)) {
      unequal.raise(FaultKind::lengths_differ);
    }
    return len;
  }

  AW_DEVICE bool get(u64 i, Item& item) const {
    (field<Each::index>(columns).get(i, field<Each::index>(item)), ...);
    return true;
  }

  AW_DEVICE void put(u64 i, const Item& item) const {
    (field<Each::index>(columns).put(i, field<Each::index>(item)), ...);
  }

  AW_DEVICE void prefetch(u64 first, u32 count) const {
    (prefetch_items(field<Each::index>(columns), first, count), ...);
  }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    (load_column<Each, Width, Stride>(first, items), ...);
    return all_present<N>;
  }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const Item (&items)[N]) const {
    (store_column<Each, Width, Stride>(first, items), ...);
  }

 private:
  template <class One, int Width, int Stride, int N>
  AW_DEVICE void load_column(u64 first, Item (&items)[N]) const {
    typename One::Type::Item parts[N];
    field<One::index>(columns).template load<Width, Stride>(first, parts);
    AW_UNROLL
    for (int k = 0; k < N; ++k) field<One::index>(items[k]) = parts[k];
  }

  template <class One, int Width, int Stride, int N>
  AW_DEVICE void store_column(u64 first, const Item (&items)[N]) const {
    typename One::Type::Item parts[N];
    AW_UNROLL
    for (int k = 0; k < N; ++k) parts[k] = field<One::index>(items[k]);
    field<One::index>(columns).template store<Width, Stride>(first, parts);
  }
};

}  // namespace anywarp
