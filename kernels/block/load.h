// Reads a tile into the threads of a team.
//
// `from` is a pointer, or anything else that can be indexed. Only its first `valid` items are read;
// a thread's items beyond them keep their values.
#pragma once

#include "block/exchange.h"
#include "cache.h"

namespace anywarp {
namespace detail {

template <class T>
AW_DEVICE bool is_aligned_for(const void* address) {
  return reinterpret_cast<u64>(address) % alignof(T) == 0;
}

}  // namespace detail

// What `BlockLoad` and `WarpLoad` have in common.
template <class T, class Team, int Items>
struct TeamLoad {
  static constexpr int tile = Team::size * Items;
  using Storage = typename TeamExchange<T, Team, Items>::Storage;

  template <template <class, int> class Arrangement, class From>
  static AW_DEVICE void load(From&& from, T (&items)[Items], int valid = tile) {
    for_each_place<T, Arrangement, Team, Items>(valid, [&](int i, int at) { items[i] = from[at]; });
  }

  // Blocked, an item at a time.
  template <class From>
  static AW_DEVICE void direct(From&& from, T (&items)[Items], int valid = tile) {
    load<Blocked>(from, items, valid);
  }

  template <class From>
  static AW_DEVICE void striped(From&& from, T (&items)[Items], int valid = tile) {
    load<Striped>(from, items, valid);
  }

  // Blocked, up to 16 bytes at a time if the tile is full and aligned, else as `direct`.
  static AW_DEVICE void vectorized(const T* from, T (&items)[Items], int valid = tile) {
    using Word = detail::WidestVector<sizeof(items)>;
    if (valid < tile || !detail::is_aligned_for<Word>(from)) return direct(from, items, valid);
    constexpr int count = sizeof(T) * Items / sizeof(Word);
    Word words[count];
    TeamLoad<Word, Team, count>::direct(reinterpret_cast<const Word*>(from), words);
    target::copy_bytes<sizeof(items)>(items, words);
  }

  // Blocked, but read striped, so that a warp reads neighbouring addresses.
  template <class From>
  static AW_DEVICE void transposed(Storage& storage, From&& from, T (&items)[Items],
                                   int valid = tile) {
    T read[Items];
    striped(from, read, valid);
    for_each_place<T, Striped, Team, Items>(valid, [&](int i, int at) { storage[at] = read[i]; });
    Team::sync();  // Shows each item to the thread that keeps it.
    direct(storage, items, valid);
  }
};

template <class T, int Threads, int Items>
struct BlockLoad : TeamLoad<T, Block<Threads>, Items> {
  using Base = TeamLoad<T, Block<Threads>, Items>;
  using Base::transposed;
  using typename Base::Storage;

  template <class From>
  static AW_DEVICE void warp_striped(From&& from, T (&items)[Items], int valid = Base::tile) {
    Base::template load<WarpStriped>(from, items, valid);
  }

  AW_WITH_OWN_STORAGE(transposed, 2)
};

}  // namespace anywarp
