#include "target.h"

using namespace anywarp;
using namespace anywarp::target;

AW_EXPORT_CONSTANT(numbers) = {ANSWER, warp_size, shared_bytes};

extern "C" __global__ void add(u32* data, u8 amount, u64 count) {
  const u64 i = u64(block_index().x) * block_dim().x + thread_index().x;
  if (i < count) data[i] += amount;
}

// Reverses 0..words in dynamic shared memory, and keeps the first items.
extern "C" __global__ void reverse(u32* out, u32 words) {
  AW_SHARED u32 last[4];
  u32* shared = static_cast<u32*>(dynamic_shared());
  const u32 thread = thread_index().x;
  if (thread < 4) last[thread] = words - 1;
  for (u32 i = thread; i < words; i += block_dim().x) shared[i] = i;
  sync_block();  // Every thread's words are visible to all.
  out[thread] = shared[last[thread % 4] - thread];
}

// For each power of two, the lanes that five shuffles read. Constant patterns, which may take
// other instructions, come first; then the same from a `one` that the compiler cannot see.
AW_DEVICE u32* write_shuffles(u32* out, int one) {
  const LaneMask all = ~LaneMask(0);
  AW_UNROLL
  for (int bit = 0; 1 << bit < warp_size; ++bit) {
    const int step = one << bit;
    const u32 read[] = {shuffle_up(all, lane(), step), shuffle_down(all, lane(), step),
                        shuffle_xor(all, lane(), step), shuffle(all, lane(), step),
                        u32(count_ones(ballot(all, lane() >= step)))};
    AW_UNROLL
    for (const u32 value : read) {
      out[lane()] = value;
      out += warp_size;
    }
  }
  return out;
}

// Two words at each step, as in a scan of 64-bit items. Only some lanes use what they read, which
// tempts a compiler to move the shuffle into their branch.
extern "C" __global__ void scan_wide(u64* items) {
  const LaneMask all = ~LaneMask(0);
  u64 sum = items[lane()];
  AW_UNROLL
  for (int step = 1; step < warp_size; step *= 2) {
    const u64 low = shuffle_up(all, sum, step), high = shuffle_up(all, sum >> 32, step);
    if (lane() >= step) sum = sum * (high << 32 | low);
  }
  items[lane()] = sum;
}

extern "C" __global__ void shuffles(u32* out, int one) {
  write_shuffles(write_shuffles(out, 1), one);
}
