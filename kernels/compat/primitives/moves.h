// Loads and stores as both vendors shape them: a template argument names the method.
#pragma once

#include "block/store.h"

namespace anywarp::compat {

// In the order of the vendors' own enums.
enum class Move { direct, striped, vectorized, transposed, warp_transposed, timesliced };

// `Load` and `Store` are a block's or a warp's.
template <class T, int Items, Move How, class Load, class Store>
struct Mover {
  static constexpr int tile = Load::tile;
  static constexpr bool exchanges = How >= Move::transposed;
  struct Storage : Conditional<exchanges, typename Load::Storage, Unit> {};

  // The storage of a call that is given none. Without an exchange there is no barrier, so some
  // threads may have left.
  static AW_DEVICE Storage& own_storage() {
    if constexpr (exchanges) {
      return detail::own_storage<Storage>();
    } else {
      AW_SHARED Storage unused;
      return unused;
    }
  }

  template <class From, class Rest = detail::Kept>
  static AW_DEVICE void load(Storage& storage, From from, T (&items)[Items], int valid = tile,
                             Rest rest = {}) {
    if constexpr (How == Move::striped) {
      Load::striped(from, items, valid, rest);
    } else if constexpr (How == Move::vectorized &&
                         (is_same<From, T*> || is_same<From, const T*>)) {
      Load::vectorized(from, items, valid, rest);
    } else if constexpr (How == Move::transposed) {
      Load::transposed(exchange_of(storage), from, items, valid, rest);
    } else if constexpr (exchanges) {
      Load::warp_transposed(exchange_of(storage), from, items, valid, rest);
    } else {
      Load::direct(from, items, valid, rest);
    }
  }

  template <class To>
  static AW_DEVICE void store(Storage& storage, To to, const T (&items)[Items], int valid = tile) {
    if constexpr (How == Move::striped) {
      Store::striped(to, items, valid);
    } else if constexpr (How == Move::vectorized && is_same<To, T*>) {
      Store::vectorized(to, items, valid);
    } else if constexpr (How == Move::transposed) {
      Store::transposed(exchange_of(storage), to, items, valid);
    } else if constexpr (exchanges) {
      Store::warp_transposed(exchange_of(storage), to, items, valid);
    } else {
      Store::direct(to, items, valid);
    }
  }

 private:
  static AW_DEVICE typename Load::Storage& exchange_of(typename Load::Storage& storage) {
    return storage;
  }
};

template <class T, int Threads, int Items, Move How>
using BlockMover =
    Mover<T, Items, How, BlockLoad<T, Threads, Items>, BlockStore<T, Threads, Items>>;

template <class T, int Items, int Width, Move How>
using WarpMover =
    Mover<T, Items, How, TeamLoad<T, Warp<Width>, Items>, TeamStore<T, Warp<Width>, Items>>;

// The vendors' free functions are told the caller's rank. Each `Width` ranks stripe one range of
// the tile: 1 is blocked, and the size of the block is striped.
inline constexpr int all_valid = 0x7fffffff;

template <int Width, class T, int Items, class Visit>
AW_DEVICE void for_each_place_of(u32 rank, i64 valid, Visit visit) {
  const int first = rank / Width * Width * Items + rank % Width;
  detail::repeat<T, Items>([&](int i) {
    if (valid == all_valid || first + i * Width < valid) visit(i, first + i * Width);
  });
}

template <int Width, class From, class T, int Items, class Rest = detail::Kept>
AW_DEVICE void load_as(int rank, From from, T (&items)[Items], i64 valid = all_valid,
                       Rest rest = {}) {
  detail::fill(items, rest);
  for_each_place_of<Width, T, Items>(rank, valid, [&](int i, int at) { items[i] = from[at]; });
}

template <int Width, class To, class T, int Items>
AW_DEVICE void store_as(int rank, To to, T (&items)[Items], i64 valid = all_valid) {
  for_each_place_of<Width, T, Items>(rank, valid, [&](int i, int at) { to[at] = items[i]; });
}

// Defines the free function `name`, which is `how` at that `width`. `...` is its first template
// parameter.
#define AW_VENDOR_MOVE(name, how, width, ...)                                    \
  template <__VA_ARGS__, class Memory, class T, int Items, class... Rest>        \
  AW_DEVICE void name(int rank, Memory memory, T(&items)[Items], Rest... rest) { \
    ::anywarp::compat::how<width>(rank, memory, items, rest...);                 \
  }

}  // namespace anywarp::compat
