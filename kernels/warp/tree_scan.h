// `WarpStripedScan`, with its operands grouped by their places alone, so that neither the width of
// the warp nor that of a load makes a difference to any bit.
//
// The items form slots of `Slot` neighbours. The last item of each slot gets the pairwise sum
// through it, by Sklansky's scan: at each level, the upper half of every block of slots adds the
// lower half's sum. The lowest levels lie within a lane, the next across the lanes, and the rest
// across the rounds. Any other item gets the result of the previous slot's last item, plus the sum
// of its own slot so far. With slots of two, `a b | c d | e f` gives:
//
//     a, ab | (ab)c, (ab)(cd) | ((ab)(cd))e, ((ab)(cd))(ef)
#pragma once

#include "bits.h"
#include "warp/striped_scan.h"

namespace anywarp {

// `Slot` and `Width` are powers of two, and a lane's `Width` neighbours are whole slots.
template <class T, int Slot, int Width, int Rounds>
struct WarpTreeScan : WarpStripedScan<T, Width, Rounds> {
  static constexpr int round_size = Width * warp_size, size = Rounds * round_size;

  template <class Op>
  static AW_DEVICE T scan(T (&items)[Width * Rounds], Op op, int valid = size) {
    return scan_rounds<false>(items, 0, op, valid);
  }

  template <class Op>
  static AW_DEVICE T segmented(T (&items)[Width * Rounds], u64 heads, Op op, int valid = size) {
    return scan_rounds<true>(items, heads, op, valid);
  }

 private:
  static constexpr int lane_levels = detail::doublings(warp_size);
  static constexpr int round_levels = detail::doublings(Rounds);

  // What a round leaves for the later ones.
  struct RoundState {
    // For each level above a round, the sum of the lower half that waits for its upper half.
    T halves[round_levels + 1];
    // This lane's last item.
    T end;
    // The latest lane that had a head, counted through all the rounds.
    u32 head;
  };

  template <bool Segmented, class Op>
  static AW_DEVICE T scan_rounds(T (&items)[Width * Rounds], u64 heads, Op& op, int valid) {
    RoundState state;
    state.head = 0;
    T last;
    const auto scan_part = [&](T* run, int round) {
      const int own = valid - round * round_size - lane_id() * Width;
      scan_round<Segmented>(run, round, heads, own, state, op);
      last = run[0];
      detail::repeat<T, Width - 1>([&](int k) { last = choose(k + 1 < own, run[k + 1], last); });
    };
    if constexpr (Rounds == 1) {
      scan_part(items, 0);
    } else if (valid >= size) {
      AW_UNROLL
      for (int round = 0; round < Rounds; ++round) {
        scan_round<Segmented>(items + round * Width, round, heads, Width, state, op);
      }
      return shuffle(state.end, warp_size - 1);
    } else {
      // One warp of a launch gets here, so this stays a loop. Registers cannot be indexed: the
      // rounds rotate through the first `Width` items.
      AW_NO_UNROLL
      for (int round = 0; round < Rounds; ++round) {
        T run[Width];
        detail::repeat<T, Width>([&](int k) { run[k] = items[k]; });
        if (round * round_size < valid) scan_part(run, round);
        detail::repeat<T, Width * Rounds>([&](int k) {
          items[k] = k < Width * (Rounds - 1) ? items[k + Width] : run[k % Width];
        });
      }
    }
    return shuffle(last, (lesser(valid, size) - 1) % round_size / Width);
  }

  // Scans one round, in which this lane has the first `own` items of `run`.
  template <bool Segmented, class Op>
  static AW_DEVICE void scan_round(T* run, int round, u64 heads, int own, RoundState& state,
                                   Op& op) {
    const u32 starts = u32(heads >> round * Width) & low_bits<u32>(Width);
    // Whether item `k` exists, and no head lies between the start of item `from` and it.
    const auto joins = [&](int from, int k) {
      return k < own && !((starts & low_bits<u32>(k + 1)) >> from);
    };
    // Within the lane: all the items of a slot, and then the slots' ends.
    AW_UNROLL
    for (int half = 1; half < Width; half *= 2) {
      AW_UNROLL
      for (int k = 0; k < Width; ++k) {
        if (k & half && (half < Slot || k % Slot == Slot - 1) && joins(k & -half, k)) {
          run[k] = op(run[(k & -half) - 1], run[k]);
        }
      }
    }

    // The levels at which the lane is in an upper half, and its segment began in the lower.
    const u32 base = round * warp_size, place = base + lane_id();
    u32 levels = place;
    if constexpr (Segmented) {
      const LaneMask breaks = ballot(starts != 0), near = breaks & lanes_below();
      levels &= levels_above(near ? base + highest_lane(near) : state.head, place);
      if (breaks) state.head = base + highest_lane(breaks);
    }
    const auto prepend = [&](int level, const T& lower) {
      AW_UNROLL
      for (int k = Slot - 1; k < Width; k += Slot) {
        if ((joins(0, k) ? levels : 0) >> level & 1) run[k] = op(lower, run[k]);
      }
    };
    const T& end = run[Width - 1];
    detail::repeat<T, lane_levels>([&](int level) {
      prepend(level, shuffle(end, ((lane_id() >> level << level) + warp_size - 1) % warp_size));
    });
    AW_UNROLL
    for (int level = 0; level < round_levels; ++level) {
      if (round >> level & 1) {
        prepend(lane_levels + level, state.halves[level]);
      } else if ((round + 1) % (1 << level) == 0) {
        state.halves[level] = shuffle(end, warp_size - 1);
      }
    }

    if constexpr (Slot > 1) {
      // The last lane passes the end of its previous round around to the first.
      const bool wraps = lane_id() == warp_size - 1 && round > 0;
      const T before =
          shuffle(choose(wraps, state.end, end), (lane_id() + warp_size - 1) % warp_size);
      AW_UNROLL
      for (int k = 0; k < Width; ++k) {
        const int first = k / Slot * Slot;
        if (k % Slot < Slot - 1 && (first > 0 || place > 0) && joins(first, k)) {
          run[k] = op(first > 0 ? run[first - 1] : before, run[k]);
        }
      }
    }
    state.end = end;
  }
};

}  // namespace anywarp
