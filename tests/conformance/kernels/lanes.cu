// Ids, shuffles, votes and atomics. Each thread writes a row of its own.
#include "anywarp.h"

using namespace anywarp;

struct Odd {
  u8 bytes[5];
};

extern "C" __global__ void lanes(u64* output, int columns) {
  u64* row = output + (block_id() * threads_in_block() + thread_id()) * columns;
  const int lane = lane_id();
  *row++ = blocks_in_grid();
  *row++ = block_id();
  *row++ = thread_id();
  *row++ = warp_id();
  *row++ = lane;
  *row++ = count_lanes(lanes_below());
  *row++ = count_lanes(anywarp::ballot(true) & lanes_through());

  *row++ = anywarp::ballot(lane == warp_size - 24);
  *row++ = highest_lane(anywarp::ballot(lane % 3 == 0));
  *row++ = anywarp::any(lane == warp_size - 1) + 2 * anywarp::any(false);
  *row++ = anywarp::all(lane < warp_size - 1) + 2 * anywarp::all(true);
  *row++ = match(u64(lane % 3) << 40);
  *row++ = match<2>(lane);

  const u64 wide = u64(lane) << 32 | lane;
  *row++ = shuffle(wide, warp_size - 1 - lane);
  *row++ = shuffle_xor(Odd{{1, 2, 3, 4, u8(lane)}}, 5).bytes[4];
  const u64 up = shuffle_up(wide, 3), down = shuffle_down(wide, 3);
  *row++ = lane >= 3 ? up : 0;
  *row++ = lane + 3 < warp_size ? down : 0;
}

// Every thread of the grid changes the same words. `tickets` counts what each swap took out.
extern "C" __global__ void atomics(i32* narrow, i64* wide, f32* floats, u32* tickets) {
  const int id = block_id() * threads_in_block() + thread_id();
  atomic_add(narrow + 0, -id);
  atomic_min(narrow + 1, 5 - id);
  atomic_max(narrow + 2, 5 - id);
  atomic_or(narrow + 3, id);
  atomic_xor(narrow + 4, id * id);
  atomic_and(narrow + 5, ~id);
  atomic_combine(narrow + 6, 2 * id + 1, Times{});
  atomic_add(narrow + 8, atomic_compare_swap(narrow + 7, 0, 9) == 0);
  atomic_add(tickets + atomic_swap(narrow + 9, id + 1), 1);
  atomic_add(wide + 0, i64(id) << 32);
  atomic_min(wide + 1, -(i64(id) << 32));
  atomic_add(floats + 0, 0.5f);
  atomic_min(floats + 1, 5.0f - id);
  atomic_max(floats + 2, id - 5.0f);
}
