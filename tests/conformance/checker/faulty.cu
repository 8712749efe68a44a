// Kernels that the simulator must catch. Each takes 256 words of zeros, and runs as 6 blocks of 128
// threads with 512 bytes of dynamic shared memory.
#include "base.h"

__global__ void returns_before_barrier(unsigned*) {
  if (threadIdx.x == 77) return;
  __syncthreads();
}

__global__ void two_barriers(unsigned*) {
  if (threadIdx.x < 64) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void skips_shuffle(unsigned* words) {
  if (threadIdx.x != 3) words[0] = __shfl_sync(0xffffffff, 0u, 0);
}

__global__ void mixes_collectives(unsigned* words) {
  words[0] = threadIdx.x % 2 ? __shfl_sync(0xffffffff, 0u, 0) : __any_sync(0xffffffff, false);
}

__global__ void calls_outside_mask(unsigned*) { __syncwarp(0xffff); }

__global__ void reads_before_barrier(unsigned* words) {
  __shared__ unsigned staged[128];
  staged[threadIdx.x] = threadIdx.x;
  words[threadIdx.x] = staged[127 - threadIdx.x];
}

__global__ void overwrites_before_barrier(unsigned* words) {
  extern __shared__ unsigned char bytes[];
  bytes[threadIdx.x] = 1;
  __syncthreads();
  words[threadIdx.x] = bytes[0];
  if (threadIdx.x == 0) bytes[0] = 2;
}

// Right only if lanes run in lockstep.
__global__ void trusts_lockstep(unsigned* words) {
  __shared__ volatile unsigned least[256];
  least[threadIdx.x] = least[threadIdx.x + 128] = 128 - threadIdx.x;
  __syncthreads();
  if (threadIdx.x >= 16) return;
  for (int d = 16; d > 0; d /= 2)
    least[threadIdx.x] = min(least[threadIdx.x], least[threadIdx.x + d]);
  words[blockIdx.x * 16 + threadIdx.x] = least[0];
}

__global__ void syncs_only_its_warp(unsigned* words) {
  __shared__ unsigned staged[128];
  staged[threadIdx.x] = threadIdx.x;
  __syncwarp();
  words[threadIdx.x] = staged[threadIdx.x ^ 64];
}

__global__ void copies_in_a_race(unsigned* words) {
  __shared__ unsigned staged[128];
  const unsigned own = threadIdx.x;
  memcpy(staged + own / 2, &own, 4 + words[200]);
  __syncthreads();
  words[128 + threadIdx.x % 64] = staged[0];
}

__global__ void reads_past_buffer(unsigned* words) { assert(words[threadIdx.x + 129] == 0); }

__global__ void writes_before_buffer(unsigned* words) { words[int(threadIdx.x) - 1] = 0; }

__global__ void writes_past_shared(unsigned*) {
  extern __shared__ unsigned dynamic[];
  dynamic[threadIdx.x + 1] = 0;
}

__global__ void misaligns_vector(unsigned* words) {
  words[8] = reinterpret_cast<uint4*>(words + 2)->w;
}

__global__ void divides_by_zero(unsigned* words) { words[0] = threadIdx.x / words[1]; }

__global__ void asserts(unsigned*) { assert(threadIdx.x != 99); }

// What an earlier block left in its shared memory does not count.
__global__ void reads_fresh_shared(unsigned* words) {
  extern __shared__ unsigned dynamic[];
  if (threadIdx.x != 0) return;
  if (blockIdx.x != 4) dynamic[0] = 0;
  words[blockIdx.x] = dynamic[0];
}

// A barrier across more blocks than are resident.
__global__ void waits_for_all_blocks(unsigned* words) {
  if (threadIdx.x == 0) {
    atomicAdd(words, 1);
    while (*static_cast<volatile unsigned*>(words) < gridDim.x) {
    }
  }
  __syncthreads();
}

// The rest are sound. This one notes the order in which threads run.
__global__ void takes_tickets(unsigned* words) {
  words[1 + atomicAdd(words, 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

// Each block waits for the one that started before it, with its ticket in shared memory.
__global__ void waits_in_ticket_order(unsigned* words) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(words, 1);
  __syncthreads();
  while (anywarp::target::peek(words + 1) != ticket) anywarp::target::pause();
  __syncthreads();
  if (threadIdx.x == 0) anywarp::target::post(words + 1, ticket + 1);
}
