// Takes the least codes of some lists one by one, with one warp.
//
// The lists lie in a *window* of shared memory. Each has a *team* of neighbouring lanes, and each
// lane knows the least code of its *part* of the list. In a round the team finds the least of
// those, and then shares the search of that part for its next. So a round reads only one part.
#pragma once

#include "bits.h"
#include "iter/concept.h"
#include "warp/reduce.h"
#include "warp/vote.h"

namespace anywarp::top_k {

// The whole warp makes every call. A part has at most `Items` codes.
template <class Code, int Items>
struct Tournament {
  static_assert(Items <= 32 && warp_size % Items == 0);
  static constexpr int window = Items * warp_size;

  // A gap after each `Items` codes spreads the parts over the banks. Gaps, and codes that have been
  // taken, hold the greatest code.
  struct Storage {
    Code cells[window + warp_size];
  };

  // The lanes `first..first + lanes`, and their list in the window.
  struct Team {
    int first, lanes, begin, size;
  };

  struct Entry {
    Code code;
    int place;
  };

  // Comes before any other use of the storage.
  static AW_DEVICE void fill_gaps(Storage& storage) {
    storage.cells[lane_id() * (Items + 1) + Items] = ~Code(0);
  }

  // Fills the window with `encode` of the `count` items from `first` on.
  template <class Reader, class Encode>
  static AW_DEVICE void load(Storage& storage, const Reader& reader, u64 first, int count,
                             Encode encode) {
    constexpr int batch = items_within<Reader>(ragged_cost, Items, 1);
    Warp<>::sync();  // The last window has been read.
    AW_NO_UNROLL
    for (int at = 0; at < Items * warp_size && at < count; at += batch * warp_size) {
      typename Reader::Item items[batch] = {};
      const int own = at + lane_id();
      load_each<1, warp_size>(reader, first + own, items, count - own);
      Code* const cells = storage.cells + cell_of(own);
      AW_UNROLL
      for (int i = 0; i < batch; ++i) cells[cell_of(i * warp_size)] = encode(items[i]);
    }
    Warp<>::sync();  // Shows the codes.
  }

  static AW_DEVICE Code code_at(const Storage& storage, int place) {
    return storage.cells[cell_of(place)];
  }

  // No team has more than `widest` lanes.
  AW_DEVICE Tournament(Storage& storage, Team team, int widest)
      : storage(storage), team(team), widest(widest) {
    part = div_ceil(u32(team.size), team.lanes), share = div_ceil(u32(part), team.lanes);
    begin = team.begin + lesser(rank() * part, team.size);
    const int count = lesser(part, team.begin + team.size - begin);
    left = low_bits<u32>(count);
    head = search(begin, count);
  }

  // The least code that is left in the caller's list, and its place there. The first of equals
  // wins.
  AW_DEVICE Entry least() {
    Code code;
    winner = best_lane(head.code, left != 0, code);
    // A search cannot tell the greatest code from one that has been taken.
    taken = head.code == ~Code(0) ? begin + target::trailing_zeros(left) : head.place;
    return {code, shuffle(taken, winner) - team.begin};
  }

  // Takes what `least` found.
  AW_DEVICE void take() {
    const bool has_won = lane_id() == winner && left != 0;
    Warp<>::sync();  // Every search has ended.
    if (has_won) storage.cells[cell_of(taken)] = ~Code(0), left ^= 1u << (taken - begin);
    Warp<>::sync();  // Shows that.
    const int start = (winner - team.first) * part;
    const int from = lesser(start + rank() * share, team.size);
    const Entry found =
        search(team.begin + from, lesser(share, lesser(start + part, team.size) - from));
    Entry next;
    next.place = shuffle(found.place, best_lane(found.code, true, next.code));
    if (has_won) head = next;
  }

  AW_DEVICE int rank() const { return lane_id() - team.first; }

 private:
  Storage& storage;
  Team team;
  int widest;

  // The codes in a whole part, and those that each lane searches of it.
  int part, share;

  // The caller's part: its start, a bit for each code that is left, and the least of those.
  int begin;
  u32 left;
  Entry head;

  int winner, taken;

  static AW_DEVICE int cell_of(int place) { return place + u32(place) / Items; }

  // The first least of `count` codes from `place` on, if it is not the greatest code.
  AW_DEVICE Entry search(int place, int count) const {
    constexpr int step = 4;
    Entry best = {~Code(0), 0};
    const auto visit = [&](int cell) {
      const Code code = storage.cells[cell];
      if (code < best.code) best = {code, cell};
    };
    int cell = cell_of(place);
    const int end = count > 0 ? cell_of(place + count - 1) + 1 : cell;
    AW_NO_UNROLL
    for (; cell + step <= end; cell += step) {
      detail::repeat<u32, step>([&](int i) { visit(cell + i); });
    }
    AW_NO_UNROLL
    for (; cell < end; ++cell) visit(cell);
    best.place -= u32(best.place) / (Items + 1);
    return best;
  }

  // Finds the team's `least` code, and the first of its lanes that `competes` with that; or else
  // its last lane.
  AW_DEVICE int best_lane(const Code& code, bool competes, Code& least) const {
    least = code;
    if (widest == warp_size) {
      least = WarpReduce<Code>::all_reduce(code, Min{});
    } else {
      AW_NO_UNROLL
      for (int distance = 1; distance < widest; distance *= 2) {
        const Code later = shuffle_down(least, distance);
        if (rank() + distance < team.lanes) least = lesser(least, later);
      }
      least = shuffle(least, team.first);
    }
    const LaneMask best = ballot(competes & (code == least)) >> team.first;
    return team.first + lesser(lowest_lane(best), team.lanes - 1);
  }
};

}  // namespace anywarp::top_k
