// How a tile's items are dealt to the threads of a team: a `Block` or a `Warp`. In each
// arrangement, `place(i)` is where the caller's item `i` lies in the tile, and `step()` is how far
// apart its items are.
#pragma once

#include "warp/shuffle.h"

namespace anywarp {

// A thread has neighbouring items. Scans and sorts want this.
template <class Team, int Items>
struct Blocked {
  static constexpr int tile = Team::size * Items;
  static AW_DEVICE int place(int i) { return Team::rank() * Items + i; }
  static AW_DEVICE int step() { return 1; }
};

// Neighbouring threads have neighbouring items. Global memory wants this.
template <class Team, int Items>
struct Striped {
  static constexpr int tile = Team::size * Items;
  static AW_DEVICE int place(int i) { return Team::rank() + i * Team::size; }
  static AW_DEVICE int step() { return Team::size; }

  // The barrier for the threads that trade items between this arrangement and the blocked one.
  static AW_DEVICE void sync() { Team::sync(); }
};

// Each warp of a block has one range of the tile, striped over its lanes.
template <class Team, int Items>
struct WarpStriped {
  static constexpr int tile = Team::size * Items;
  static AW_DEVICE int place(int i) {
    return warp_id() * warp_size * Items + lane_id() + i * step();
  }
  static AW_DEVICE int step() { return Team::lanes(); }
  static AW_DEVICE void sync() { target::sync_warp(Team::members()); }
};

// Calls `visit(i, place)` for each of the caller's items of type `T` among the tile's first
// `valid`. A full tile is spared the checks.
template <class T, template <class, int> class Arrangement, class Team, int Items, class Visit>
AW_DEVICE void for_each_place(int valid, Visit visit) {
  using Dealt = Arrangement<Team, Items>;
  // Once, since the optimiser does not see that two reads of the thread's id are equal.
  const int first = Dealt::place(0), step = Dealt::step();
  if (valid >= Dealt::tile) {
    detail::repeat<T, Items>([&](int i) { visit(i, first + i * step); });
  } else {
    detail::repeat<T, Items>([&](int i) {
      if (first + i * step < valid) visit(i, first + i * step);
    });
  }
}

}  // namespace anywarp
