// Writes a tile from the threads of a team: the reverse of `block/load.h`.
//
// `to` is a pointer, or anything else that can be indexed. Only its first `valid` items are
// written.
#pragma once

#include "block/load.h"

namespace anywarp {

// What `BlockStore` and `WarpStore` have in common.
template <class T, class Team, int Items>
struct TeamStore {
  static constexpr int tile = Team::size * Items;
  using Exchange = TeamExchange<T, Team, Items>;
  using Storage = typename Exchange::Storage;

  template <template <class, int> class Arrangement, class To>
  static AW_DEVICE void store(To&& to, const T (&items)[Items], int valid = tile) {
    for_each_place<T, Arrangement, Team, Items>(valid, [&](int i, int at) { to[at] = items[i]; });
  }

  // Blocked, an item at a time.
  template <class To>
  static AW_DEVICE void direct(To&& to, const T (&items)[Items], int valid = tile) {
    store<Blocked>(to, items, valid);
  }

  template <class To>
  static AW_DEVICE void striped(To&& to, const T (&items)[Items], int valid = tile) {
    store<Striped>(to, items, valid);
  }

  // Blocked, up to 16 bytes at a time if the tile is full and aligned, else as `direct`.
  static AW_DEVICE void vectorized(T* to, const T (&items)[Items], int valid = tile) {
    if (!store_words(to, items, valid)) direct(to, items, valid);
  }
  template <CacheMode How>
  static AW_DEVICE void vectorized(CachedPointer<How, T> to, const T (&items)[Items],
                                   int valid = tile) {
    if (!store_words(to, items, valid)) direct(to, items, valid);
  }

  // Blocked, but written striped, so that a warp writes neighbouring addresses.
  template <class To>
  static AW_DEVICE void transposed(Storage& storage, To&& to, const T (&items)[Items],
                                   int valid = tile) {
    through<Striped>(storage, to, items, valid);
  }

 protected:
  template <template <class, int> class Written, class To>
  static AW_DEVICE void through(Storage& storage, To& to, const T (&items)[Items], int valid) {
    Exchange::template put<Blocked>(storage, items);
    Written<Team, Items>::sync();  // Shows each item to the thread that writes it.
    T written[Items];
    Exchange::template take<Written>(storage, written);
    store<Written>(to, written, valid);
  }

 private:
  template <class Pointer>
  static AW_DEVICE bool store_words(Pointer to, const T (&items)[Items], int valid) {
    using Word = detail::WidestVector<sizeof(items)>;
    if (valid < tile || !detail::is_aligned_for<Word>(to)) return false;
    constexpr int count = sizeof(T) * Items / sizeof(Word);
    Word words[count];
    target::copy_bytes<sizeof(items)>(words, items);
    TeamStore<Word, Team, count>::direct(detail::recast<Word>(to), words);
    return true;
  }
};

template <class T, int Threads, int Items>
struct BlockStore : TeamStore<T, Block<Threads>, Items> {
  using Base = TeamStore<T, Block<Threads>, Items>;
  using Base::transposed;
  using typename Base::Storage;

  template <class To>
  static AW_DEVICE void warp_striped(To&& to, const T (&items)[Items], int valid = Base::tile) {
    Base::template store<WarpStriped>(to, items, valid);
  }

  // As `transposed`, within each warp, so that no warp waits for another.
  template <class To>
  static AW_DEVICE void warp_transposed(Storage& storage, To&& to, const T (&items)[Items],
                                        int valid = Base::tile) {
    Base::template through<WarpStriped>(storage, to, items, valid);
  }

  AW_WITH_OWN_STORAGE(warp_transposed, 2)
  AW_WITH_OWN_STORAGE(transposed, 2)
};

}  // namespace anywarp
