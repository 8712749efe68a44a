// Deals a tile's items out again, through memory.
#pragma once

#include "block/arrangement.h"
#include "block/storage.h"

namespace anywarp {

// What `BlockExchange` and `WarpExchange` have in common.
template <class T, class Team, int Items>
struct TeamExchange {
  static constexpr int tile = Team::size * Items;

  // With an even number of items a thread, blocked accesses would meet in the same banks of shared
  // memory. A gap after each row of banks keeps them apart.
  struct Storage {
    static constexpr int row = Items % 2 == 0 ? greater(128 / int(sizeof(T)), Items) : tile;
    Slots<T, tile + (tile - 1) / row> slots;

    AW_DEVICE T& operator[](u32 place) { return slots[row < tile ? place + place / row : place]; }
  };

  template <template <class, int> class From, template <class, int> class To>
  static AW_DEVICE void rearrange(Storage& storage, T (&items)[Items]) {
    for_each_place<T, From, Team, Items>(tile, [&](int i, int at) { storage[at] = items[i]; });
    collect<To>(storage, items);
  }

  // Moves each item to the place that its rank names, or drops it if that is outside the tile.
  // Ranks are distinct. A place that gets no item holds an unspecified one.
  template <template <class, int> class To>
  static AW_DEVICE void scatter(Storage& storage, T (&items)[Items], const int (&ranks)[Items]) {
    detail::repeat<T, Items>([&](int i) {
      if (u32(ranks[i]) < tile) storage[ranks[i]] = items[i];
    });
    collect<To>(storage, items);
  }

  static AW_DEVICE void blocked_to_striped(Storage& storage, T (&items)[Items]) {
    rearrange<Blocked, Striped>(storage, items);
  }
  static AW_DEVICE void striped_to_blocked(Storage& storage, T (&items)[Items]) {
    rearrange<Striped, Blocked>(storage, items);
  }
  static AW_DEVICE void scatter_to_blocked(Storage& storage, T (&items)[Items],
                                           const int (&ranks)[Items]) {
    scatter<Blocked>(storage, items, ranks);
  }
  static AW_DEVICE void scatter_to_striped(Storage& storage, T (&items)[Items],
                                           const int (&ranks)[Items]) {
    scatter<Striped>(storage, items, ranks);
  }

 private:
  template <template <class, int> class To>
  static AW_DEVICE void collect(Storage& storage, T (&items)[Items]) {
    Team::sync();  // Shows each item to its new thread.
    for_each_place<T, To, Team, Items>(tile, [&](int i, int at) { items[i] = storage[at]; });
  }
};

template <class T, int Threads, int Items>
struct BlockExchange : TeamExchange<T, Block<Threads>, Items> {
  using Base = TeamExchange<T, Block<Threads>, Items>;
  using Base::blocked_to_striped;
  using Base::scatter_to_blocked;
  using Base::scatter_to_striped;
  using Base::striped_to_blocked;
  using typename Base::Storage;

  static AW_DEVICE void blocked_to_warp_striped(Storage& storage, T (&items)[Items]) {
    Base::template rearrange<Blocked, WarpStriped>(storage, items);
  }
  static AW_DEVICE void warp_striped_to_blocked(Storage& storage, T (&items)[Items]) {
    Base::template rearrange<WarpStriped, Blocked>(storage, items);
  }

  AW_WITH_OWN_STORAGE(blocked_to_striped, 1)
  AW_WITH_OWN_STORAGE(striped_to_blocked, 1)
  AW_WITH_OWN_STORAGE(blocked_to_warp_striped, 1)
  AW_WITH_OWN_STORAGE(warp_striped_to_blocked, 1)
  AW_WITH_OWN_STORAGE(scatter_to_blocked, 2)
  AW_WITH_OWN_STORAGE(scatter_to_striped, 2)
};

}  // namespace anywarp
