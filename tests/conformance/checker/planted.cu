// Each kernel has a planted fault, which is gone if it is `sound`. The comment above it has words
// of the report, and each line that the report must name ends in `// here`.
//
// They run as 6 blocks of 128 threads. `words` are 2048 numbers that count from zero, `zeros` as
// many zeros, and nothing has written `fresh`.
#include "atomic.h"
#include "functional.h"
#include "warp/reduce.h"

#define PLANTED(name)   \
  template <bool sound> \
  __global__ void name(unsigned* words, unsigned* zeros, unsigned* fresh)

__device__ unsigned id() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Whether the caller is the last of one thread from each block.
__device__ bool arrives_last(unsigned* count) { return atomicInc(count, ~0u) == gridDim.x - 1; }

// race on global memory: no barrier
PLANTED(increments) {
  if (sound) atomicAdd(zeros, 1);
  if (!sound) ++zeros[0];  // here
}

// race on global memory: nothing separates
PLANTED(adds_block_sums) {
  if (threadIdx.x != 0) return;
  if (sound) atomicAdd(zeros, words[blockIdx.x]);
  if (!sound) zeros[0] += words[blockIdx.x];  // here
}

// this write of byte
PLANTED(forgets_its_block) {
  zeros[sound ? id() : threadIdx.x] = id();  // here
}

// race on global memory
PLANTED(overlaps_the_next_tile) {
  for (unsigned i = threadIdx.x; i < 256 + !sound; i += blockDim.x)
    zeros[blockIdx.x * 256 + i] = blockIdx.x;  // here
}

// race on global memory
PLANTED(smooths_in_place) {
  const unsigned next = words[id() + 1];  // here
  (sound ? zeros : words)[id()] = next;   // here
}

// race on global memory: no barrier
PLANTED(stages_in_global_memory) {
  zeros[id()] = 1;  // here
  if (sound) __syncthreads();
  words[id()] = zeros[id() ^ 64];  // here
}

// race on global memory: no barrier
PLANTED(shuffles_for_a_barrier) {
  zeros[id()] = 1;  // here
  sound ? __syncwarp() : void(__shfl_sync(0xffffffff, 0, 0));
  words[id()] = zeros[id() ^ 1];  // here
}

// race on global memory: nothing separates
PLANTED(takes_a_block_barrier_for_the_grids) {
  zeros[id()] = 1;  // here
  __syncthreads();
  words[id()] = zeros[id() ^ (sound ? 64 : 128)];  // here
}

// race on global memory
PLANTED(clears_its_own_counter) {
  unsigned* counter = words + (sound ? blockIdx.x : 0);
  if (id() == (sound ? blockIdx.x * blockDim.x : 0)) *counter = 0;  // here
  __syncthreads();
  atomicAdd(counter, 1);  // here
}

// atomic update
PLANTED(reads_a_counter_for_its_ticket) {
  const unsigned seen = sound ? 0 : zeros[0];   // here
  const unsigned ticket = atomicAdd(zeros, 1);  // here
  words[id()] = sound ? ticket : seen;
}

// race on global memory
PLANTED(keeps_a_maximum) {
  if (words[id()] <= zeros[0]) return;  // here
  if (sound) atomicMax(zeros, words[id()]);
  if (!sound) zeros[0] = words[id()];  // here
}

// race on global memory
PLANTED(widens_a_store_of_bytes) {
  auto* bytes = reinterpret_cast<unsigned char*>(zeros);
  if (sound || id() != 300) {
    bytes[id()] = 1;  // here
  } else {
    *reinterpret_cast<unsigned short*>(bytes + id()) = 0x0202;  // here
  }
}

// race on global memory
PLANTED(updates_half_a_word) {
  auto* halves = reinterpret_cast<unsigned short*>(zeros);
  if (id() == 0) halves[sound] = 5;                     // here
  anywarp::atomic_combine(halves, 1, anywarp::Plus{});  // here
}

// race on global memory
PLANTED(overlaps_vectors) {
  const uint4 vector = {id(), id(), id(), id()};
  if (id() < 500) reinterpret_cast<uint4*>(zeros)[id()] = vector;  // here
  if (id() == 700) words[0] = zeros[sound ? 2000 : 1999];          // here
}

// race on global memory
PLANTED(copies_too_much) {
  memcpy(zeros + 2 * id(), words + 2 * id() + 8, words[sound ? 8 : 12] - 1);  // here
}

struct Colour {
  unsigned char red, green, blue;
};
__device__ Colour darker(Colour colour) { return {colour.green, colour.blue, 0}; }

// race on global memory
PLANTED(passes_structs_by_value) {
  Colour *from = reinterpret_cast<Colour*>(words) + id(), *to = from + (sound ? 1000 : 1);
  const Colour colour = darker(*from);  // here
  *to = darker(colour);                 // here
}

__device__ unsigned hits[2];

// byte 4 of the variable `hits`
PLANTED(counts_in_a_variable) {
  if (sound) atomicAdd(hits + 1, 1);
  if (!sound) hits[1]++;  // here
}

// an update can be lost
PLANTED(takes_volatile_for_atomic) {
  volatile unsigned* count = zeros + (sound ? id() : 0);
  *count = *count + 1;  // here
}

// race on global memory
PLANTED(flags_with_different_values) {
  if (id() % 100 == 0) zeros[0] = sound ? 1 : id() + 1;  // here
}

// race on global memory
PLANTED(reads_a_flag_that_others_set) {
  if (id() != 300 || sound) zeros[0] = 1;            // here
  if (id() == 300 || sound) words[id()] = zeros[0];  // here
}

// missing fence
PLANTED(sums_in_the_last_block) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    words[blockIdx.x] = 1;  // here
    if (sound) __threadfence();
    is_last = arrives_last(zeros);
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) zeros[1 + threadIdx.x] = words[threadIdx.x];  // here
  if (is_last && threadIdx.x == 0) zeros[0] = 0;
}

// missing fence
PLANTED(sums_volatile_words_in_the_last_block) {
  volatile unsigned* sums = words;
  if (threadIdx.x != 0) return;
  sums[blockIdx.x] = 1;  // here
  if (sound) __threadfence();
  if (!arrives_last(zeros)) return;
  for (unsigned i = 0; i < gridDim.x; ++i) zeros[1] += sums[i];  // here
}

// missing fence
PLANTED(fences_only_its_block) {
  if (threadIdx.x != 0) return;
  words[blockIdx.x] = 1;  // here
  sound ? __threadfence_system() : __threadfence_block();
  if (arrives_last(zeros)) zeros[1] = words[(blockIdx.x + 1) % gridDim.x];  // here
}

// missing fence
PLANTED(fences_before_it_writes) {
  if (threadIdx.x != 0) return;
  __threadfence();
  words[blockIdx.x] = 1;  // here
  if (sound) __threadfence();
  if (arrives_last(zeros)) zeros[1] = words[(blockIdx.x + 1) % gridDim.x];  // here
}

// race on global memory
PLANTED(signals_before_its_block_has_written) {
  words[id()] = 1;  // here
  __threadfence();
  if (sound) __syncthreads();
  if (threadIdx.x != 0 || !arrives_last(zeros)) return;
  for (unsigned i = 0; i < gridDim.x * blockDim.x; ++i) zeros[1] += words[i];  // here
}

// missing fence
PLANTED(hands_on_by_a_volatile_flag) {
  if (threadIdx.x != 0) return;
  volatile unsigned* turn = zeros + 1;
  const unsigned ticket = atomicAdd(zeros, 1);
  while (*turn != ticket) {
  }
  const unsigned sum = words[ticket] + words[0];  // here
  words[ticket + 1] = sum + 5;                    // here
  if (sound) __threadfence();
  *turn = ticket + 1;
}

// race on global memory
PLANTED(waits_on_a_plain_flag) {
  if (blockIdx.x != 0) return;
  if (sound && threadIdx.x == 127) atomicExch(zeros, 1);
  if (!sound && threadIdx.x == 127) zeros[0] = 1;                         // here
  while (threadIdx.x == 0 && !(sound ? atomicOr(zeros, 0) : zeros[0])) {  // here
  }
}

// race on global memory
PLANTED(unlocks_without_a_fence) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(zeros, 0, 1) != 0) {
  }
  words[0] += 1;  // here
  if (sound) __threadfence();
  atomicExch(zeros, 0);
}

// race on global memory
PLANTED(takes_another_lock) {
  if (threadIdx.x != 0) return;
  unsigned* lock = zeros + (sound ? 0 : blockIdx.x % 2);
  while (atomicExch(lock, 1) != 0) {
  }
  __threadfence();
  words[0] += 1;  // here
  __threadfence();
  *static_cast<volatile unsigned*>(lock) = 0;
}

// of the static shared variable `total`
PLANTED(unlocks_shared_memory_without_a_fence) {
  __shared__ unsigned lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  total += 1;  // here
  if (sound) __threadfence_block();
  atomicExch(&lock, 0);
}

// race on shared memory
PLANTED(hands_on_in_shared_memory) {
  __shared__ volatile unsigned ready, value;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    value = 7;  // here
    if (sound) __threadfence_block();
    ready = 1;
    return;
  }
  while (!ready) {
  }
  words[id()] = value;  // here
}

// race on shared memory
PLANTED(sums_in_lockstep) {
  __shared__ volatile unsigned sums[16];
  if (threadIdx.x >= 16) return;
  unsigned sum = words[id()];
  for (int d = 8; d > 0; d /= 2) {
    sums[threadIdx.x] = sum;  // here
    if (sound) __syncwarp(0xffff);
    sum += sums[threadIdx.x ^ d];  // here
    if (sound) __syncwarp(0xffff);
  }
  zeros[id()] = sum;
}

// race on shared memory
PLANTED(reads_shared_words_as_vectors) {
  __shared__ unsigned char before;
  __shared__ unsigned staged[128];
  before = 0;
  staged[threadIdx.x] = 1;  // here
  if (sound) __syncthreads();
  words[id()] = reinterpret_cast<uint4*>(staged)[threadIdx.x / 4].w;  // here
}

// race on shared memory
PLANTED(clears_a_shared_counter_late) {
  __shared__ unsigned count;
  if (threadIdx.x == 0) count = 0;  // here
  if (sound) __syncthreads();
  atomicAdd(&count, 1);  // here
}

// race on shared memory
PLANTED(all_set_a_shared_value) {
  __shared__ unsigned first;
  first = sound ? blockIdx.x : id();  // here
  __syncwarp();
  words[id()] = first;
}

// atomic update
PLANTED(swaps_after_a_guess) {
  unsigned seen = zeros[0], expected;      // here
  if (!sound) atomicAdd(zeros, seen + 1);  // here
  if (sound) do {
      expected = seen;
      seen = atomicCAS(zeros, expected, expected + 1);
    } while (seen != expected);
}

// read of uninitialised global memory: nothing has written byte 3068
PLANTED(reads_what_nobody_wrote) {
  if (sound || id() != 767) fresh[id()] = 0x7b7b7b7b;
  __syncthreads();
  words[id()] = fresh[id() ^ 1];  // here
}

// read of uninitialised global memory
PLANTED(uses_the_padding_of_a_row) {
  if (threadIdx.x < 100) fresh[id()] = 1;
  __syncthreads();
  const unsigned item = fresh[id()];  // here
  if (threadIdx.x < 100 + !sound) zeros[id()] = item;
}

// read of uninitialised global memory
PLANTED(counts_from_garbage) {
  if (sound && threadIdx.x == 0) fresh[blockIdx.x] = 0;
  __syncthreads();
  atomicAdd(fresh + blockIdx.x, 1);  // here
}

// read of uninitialised shared memory
PLANTED(forgets_to_clear_its_bins) {
  __shared__ unsigned bins[8];
  if (sound && threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(bins + words[id()] % 8, 1);  // here
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(zeros + threadIdx.x, bins[threadIdx.x]);
}

// of the static shared variable `tile`
PLANTED(uses_the_rest_of_a_partial_tile) {
  __shared__ unsigned tile[128];
  if (threadIdx.x < 100) tile[threadIdx.x] = words[id()];
  __syncthreads();
  const unsigned unused = tile[127];
  const unsigned item = tile[threadIdx.x];  // here
  if (threadIdx.x < 100 + !sound) zeros[id()] = item + (unused & 0);
}

// reads lane 16, which its mask 0xffff leaves out
PLANTED(shuffles_past_its_mask) {
  if (threadIdx.x >= 16) return;
  const unsigned next = __shfl_down_sync(0xffff, words[id()], 1);  // here
  zeros[id()] = sound && threadIdx.x == 15 ? 0 : next;
}

// shuffle from outside the mask
PLANTED(sums_over_lanes_that_left) {
  if (threadIdx.x >= 24) return;
  float sum = anywarp::WarpReduce<float, 8>::reduce(words[id()], anywarp::Plus{});
  sum = __shfl_sync(0xffffff, sum, 0, 8);
  for (int d = 16; d > 0; d /= 2) {
    const float other = __shfl_down_sync(0xffffff, sum, d);  // here
    if (!sound || threadIdx.x + d < 24) sum += other;
  }
  if (threadIdx.x == 0) zeros[blockIdx.x] = __float_as_int(sum);
}
