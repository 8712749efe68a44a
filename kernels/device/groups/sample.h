// Tells from a sample whether an input has so many groups that tables would not shorten it.
//
// Among `s` rows drawn from `g` equal groups, about `s * s / (2 * g)` keys come twice. Each sampled
// row lies at a random place in its own stretch of the input, so that no period can hide those.
#pragma once

#include "device/groups/table.h"
#include "warp/shuffle.h"

namespace anywarp::groups {

struct Tally {
  // The sampled rows that pass their filters. Of those, the ones with the key of the input's next
  // row, and of the others, the ones with the key of an earlier sample.
  u32 rows, in_runs, repeats;
  // The keys that come more than once.
  u32 repeated_keys;
  // The sampled keys that are greater than the one before, and less.
  u32 rises, falls;
};

struct Sample {
  // Both are zero before the launch. There are two fingerprints for each sampled row.
  Tally* tally;
  u32* fingerprints;
  // Zero if the host has chosen the method.
  u32 size;

  // Whether they pay for `len` rows, if together they have room for `room` groups.
  AW_DEVICE bool favours_tables(u64 len, u32 room) const {
    // A sort soon finds that rows are in order, and only very long runs are quicker to add up.
    if (tally->falls == 0 && tally->rises > size / 2) return false;
    // The sort of what a strict filter leaves costs less than the barriers of tables that grow.
    if (16 * tally->rows < size && 2 * tally->repeats < tally->rows - tally->in_runs) return false;
    const f32 rows = tally->rows, most_groups = lesser(2.0f * room, rows / size * len / 3);
    return 4 * (tally->in_runs + tally->repeats) >= tally->rows ||
           2 * most_groups * (tally->repeated_keys + 2) >= rows * rows;
  }
};

// A thread for each sampled row.
template <class Input, class Rows>
struct DrawSample {
  static constexpr int threads = 256, tile = threads, blocks = 1;
  using Storage = NoStorage;

  Input input;
  Sample sample;

  AW_DEVICE void run(Storage&) {
    const u32 own = block_id() * threads + thread_id();
    const u32 step = lesser(input.open() / sample.size, ~u32(0));
    typename Rows::Key key{};
    bool is_present = false, starts_a_run = false;
    if (own < sample.size && step > 1) {
      const u64 first = u64(own) * step + Hash::of(own).slot(step - 1);
      AW_NO_UNROLL
      for (int next = 0; next == 0 || (next == 1 && is_present); ++next) {
        typename Rows::Row row;
        if (!input.get(first + next, row)) break;
        starts_a_run = is_present && keys_tie(key, Rows::key(row));
        key = Rows::key(row), is_present = true;
      }
    }
    const int earlier = is_present && !starts_a_run ? note(Hash::of(key)) : 0;
    count(sample.tally->rows, is_present);
    count(sample.tally->in_runs, starts_a_run);
    count(sample.tally->repeats, earlier > 0);
    count(sample.tally->repeated_keys, earlier == 1);
    const auto before = shuffle_up(key, 1);
    const bool is_compared = shuffle_up(is_present, 1) && is_present && lane_id() > 0;
    count(sample.tally->rises, is_compared && key_precedes(before, key));
    count(sample.tally->falls, is_compared && key_precedes(key, before));
  }

 private:
  // How often a key has been noted before: never, once, or more.
  AW_DEVICE int note(Hash hash) const {
    constexpr u32 again = 1, used = 2;
    const u32 slots = 2 * sample.size, own = (u32(hash.bits) | used) & ~again;
    AW_NO_UNROLL
    for (u32 slot = hash.slot(slots);; slot = slot + 1 < slots ? slot + 1 : 0) {
      u32* const word = sample.fingerprints + slot;
      const u32 found = atomic_compare_swap(word, 0, own);
      if (found == 0) return 0;
      if (found == (own | again)) return 2;
      if (found == own) return atomic_or(word, again) == own ? 1 : 2;
    }
  }

  static AW_DEVICE void count(u32& total, bool counts) {
    const LaneMask lanes = ballot(counts);
    if (lane_id() == 0) atomic_add(&total, count_lanes(lanes));
  }
};

}  // namespace anywarp::groups
