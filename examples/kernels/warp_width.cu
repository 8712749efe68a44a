// Two kernels that count the odd items. Each warp votes, and its first lane adds up the votes.

// On 64 lanes `unsigned` loses the upper half of the ballot, and the lower half is counted twice.
__global__ void assumes_32_lanes(const unsigned* items, unsigned* count) {
  const bool odd = items[blockIdx.x * blockDim.x + threadIdx.x] % 2;
  const unsigned votes = __ballot_sync(0xffffffff, odd);
  if (threadIdx.x % 32 == 0) atomicAdd(count, __popc(votes));
}

__global__ void any_width(const unsigned* items, unsigned* count) {
  const bool odd = items[blockIdx.x * blockDim.x + threadIdx.x] % 2;
  const unsigned long long votes = __ballot_sync(0xffffffff, odd);
  if (threadIdx.x % warpSize == 0) atomicAdd(count, __popcll(votes));
}
