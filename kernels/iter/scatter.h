// Writers that send items elsewhere than to their own index.
#pragma once

#include "iter/concept.h"

namespace anywarp {

template <class T>
struct Discard {
  using Item = T;
  static constexpr int widest = 1, bytes = 0;

  AW_DEVICE u64 open() { return ~u64(0); }
  AW_DEVICE void put(u64, const T&) const {}
  AW_STORE_EACH
};

// Takes pairs of an index and an item, and puts the item at that index of `places`.
//
// An item that takes several stores could be torn by a second one for the same place. For those
// `claimed` has a zeroed bit for each place, and only the first to set it writes.
template <class Places, class Pair>
struct Placer {
  using Item = Pair;
  static constexpr int widest = 1, bytes = 0;

  Places places;
  u64 len;
  u32* claimed;
  Fault fault;

  AW_DEVICE u64 open() {
    len = places.open();
    return ~u64(0);
  }

  AW_DEVICE void put(u64, const Pair& pair) const { put_at(u64(pair.f0), pair.f1); }
  AW_STORE_EACH

  AW_DEVICE void put_at(u64 at, const typename Places::Item& item) const {
    if (at >= len) return fault.raise_index(at, len);
    constexpr int bits = 8 * sizeof(u32);
    const u32 bit = u32(1) << at % bits;
    if (claimed && target::atomic_or(claimed + at / bits, bit) & bit) return;
    AW_ACCESSES_OF(sim::Author::scatter);
    places.put(at, item);
  }
};

// Puts item `i` at `indices[i]`.
template <class Placer, class Indices, class T>
struct Scatter {
  using Item = T;
  static constexpr int widest = Indices::widest, bytes = 0;

  Placer placer;
  Indices indices;

  AW_DEVICE u64 open() {
    placer.open();
    return indices.open();
  }

  AW_DEVICE void put(u64 i, const T& item) const { placer.put_at(u64(read(indices, i)), item); }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const T (&items)[N]) const {
    typename Indices::Item at[N];
    indices.template load<Width, Stride>(first, at);
    AW_UNROLL
    for (int k = 0; k < N; ++k) placer.put_at(u64(at[k]), items[k]);
  }
};

}  // namespace anywarp
