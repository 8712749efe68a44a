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

    static AW_DEVICE u32 slot_of(u32 place) { return row < tile ? place + place / row : place; }
    AW_DEVICE T& operator[](u32 place) { return slots[slot_of(place)]; }
  };

  // The two halves of an exchange, for the tile's first `valid` items.
  template <template <class, int> class From>
  static AW_DEVICE void put(Storage& storage, const T (&items)[Items], int valid = tile) {
    for_each_slot<From>(storage, valid, [&](int i, T& slot) { slot = items[i]; });
  }
  template <template <class, int> class To>
  static AW_DEVICE void take(Storage& storage, T (&items)[Items], int valid = tile) {
    for_each_slot<To>(storage, valid, [&](int i, const T& slot) { items[i] = slot; });
  }

  template <template <class, int> class From, template <class, int> class To>
  static AW_DEVICE void rearrange(Storage& storage, T (&items)[Items]) {
    put<From>(storage, items);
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
  // Among powers of two, the place of a thread's first item and the distance to another share no
  // bit. Its slots then lie at constant distances too, which saves their arithmetic.
  template <template <class, int> class Arrangement, class Visit>
  static AW_DEVICE void for_each_slot(Storage& storage, int valid, Visit visit) {
    using Dealt = Arrangement<Team, Items>;
    constexpr bool even =
        tile == floor_power_of_two(tile) && Storage::row == floor_power_of_two(Storage::row);
    T* first = &storage[Dealt::place(0)];
    for_each_place<T, Arrangement, Team, Items>(valid, [&](int i, int at) {
      visit(i, even ? first[Storage::slot_of(i * Dealt::step())] : storage[at]);
    });
  }

  template <template <class, int> class To>
  static AW_DEVICE void collect(Storage& storage, T (&items)[Items]) {
    Team::sync();  // Shows each item to its new thread.
    take<To>(storage, items);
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
