// Reads a tile into the threads of a team.
//
// `from` is a pointer, or anything else that can be indexed. Only its first `valid` items are read;
// a thread's items beyond them become `rest`, or without it keep their values.
#pragma once

#include "block/exchange.h"
#include "thread/cache.h"

namespace anywarp {
namespace detail {

template <class T>
AW_DEVICE bool is_aligned_for(const void* address) {
  return reinterpret_cast<u64>(address) % alignof(T) == 0;
}
template <class T, CacheMode How, class Item>
AW_DEVICE bool is_aligned_for(CachedPointer<How, Item> cached) {
  return is_aligned_for<T>(cached.pointer);
}

// `pointer`, to items of type `To`.
template <class To, class T>
AW_DEVICE To* recast(T* pointer) {
  return reinterpret_cast<To*>(pointer);
}
template <class To, CacheMode How, class T>
AW_DEVICE CachedPointer<How, To> recast(CachedPointer<How, T> cached) {
  return {recast<To>(cached.pointer)};
}

// The `rest` of a load that has none.
struct Kept {};

template <class T, int Items, class Rest>
AW_DEVICE void fill(T (&items)[Items], const Rest& rest) {
  if constexpr (!is_same<Rest, Kept>) repeat<T, Items>([&](int i) { items[i] = rest; });
}

}  // namespace detail

// What `BlockLoad` and `WarpLoad` have in common.
template <class T, class Team, int Items>
struct TeamLoad {
  static constexpr int tile = Team::size * Items;
  using Exchange = TeamExchange<T, Team, Items>;
  using Storage = typename Exchange::Storage;

  template <template <class, int> class Arrangement, class From, class Rest = detail::Kept>
  static AW_DEVICE void load(From&& from, T (&items)[Items], int valid = tile, Rest rest = {}) {
    detail::fill(items, rest);
    for_each_place<T, Arrangement, Team, Items>(valid, [&](int i, int at) { items[i] = from[at]; });
  }

  // Blocked, an item at a time.
  template <class From, class Rest = detail::Kept>
  static AW_DEVICE void direct(From&& from, T (&items)[Items], int valid = tile, Rest rest = {}) {
    load<Blocked>(from, items, valid, rest);
  }

  template <class From, class Rest = detail::Kept>
  static AW_DEVICE void striped(From&& from, T (&items)[Items], int valid = tile, Rest rest = {}) {
    load<Striped>(from, items, valid, rest);
  }

  // Blocked, up to 16 bytes at a time if the tile is full and aligned, else as `direct`.
  template <class Rest = detail::Kept>
  static AW_DEVICE void vectorized(const T* from, T (&items)[Items], int valid = tile,
                                   Rest rest = {}) {
    if (!load_words(from, items, valid)) direct(from, items, valid, rest);
  }
  template <CacheMode How, class Item, class Rest = detail::Kept>
  static AW_DEVICE void vectorized(CachedPointer<How, Item> from, T (&items)[Items],
                                   int valid = tile, Rest rest = {}) {
    const CachedPointer<How, const T> typed{from.pointer};
    if (!load_words(typed, items, valid)) direct(typed, items, valid, rest);
  }

  // Blocked, but read striped, so that a warp reads neighbouring addresses.
  template <class From, class Rest = detail::Kept>
  static AW_DEVICE void transposed(Storage& storage, From&& from, T (&items)[Items],
                                   int valid = tile, Rest rest = {}) {
    through<Striped>(storage, from, items, valid, rest);
  }

 protected:
  template <template <class, int> class Read, class From, class Rest>
  static AW_DEVICE void through(Storage& storage, From& from, T (&items)[Items], int valid,
                                Rest rest) {
    T read[Items];
    load<Read>(from, read, valid, rest);
    const int filled = is_same<Rest, detail::Kept> ? valid : tile;
    Exchange::template put<Read>(storage, read, filled);
    Read<Team, Items>::sync();  // Shows each item to the thread that keeps it.
    Exchange::template take<Blocked>(storage, items, filled);
  }

 private:
  template <class Pointer>
  static AW_DEVICE bool load_words(Pointer from, T (&items)[Items], int valid) {
    using Word = detail::WidestVector<sizeof(items)>;
    if (valid < tile || !detail::is_aligned_for<Word>(from)) return false;
    constexpr int count = sizeof(T) * Items / sizeof(Word);
    Word words[count];
    TeamLoad<Word, Team, count>::direct(detail::recast<const Word>(from), words);
    target::copy_bytes<sizeof(items)>(items, words);
    return true;
  }
};

template <class T, int Threads, int Items>
struct BlockLoad : TeamLoad<T, Block<Threads>, Items> {
  using Base = TeamLoad<T, Block<Threads>, Items>;
  using Base::transposed;
  using typename Base::Storage;

  template <class From, class Rest = detail::Kept>
  static AW_DEVICE void warp_striped(From&& from, T (&items)[Items], int valid = Base::tile,
                                     Rest rest = {}) {
    Base::template load<WarpStriped>(from, items, valid, rest);
  }

  // As `transposed`, within each warp, so that no warp waits for another.
  template <class From, class Rest = detail::Kept>
  static AW_DEVICE void warp_transposed(Storage& storage, From&& from, T (&items)[Items],
                                        int valid = Base::tile, Rest rest = {}) {
    Base::template through<WarpStriped>(storage, from, items, valid, rest);
  }

  AW_WITH_OWN_STORAGE(warp_transposed, 2)
  AW_WITH_OWN_STORAGE(transposed, 2)
};

}  // namespace anywarp
