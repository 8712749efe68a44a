// Kernels that use nothing of anywarp's, written as they would be for nvcc or hipcc.
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>

struct Affine {
  uint8_t offset;
  int64_t scale;
};

__host__ __device__ __forceinline__ int64_t apply(Affine f, int x) {
  return f.scale * x + f.offset;
}

extern "C" __global__ void __launch_bounds__(256)
    transform(const int* __restrict__ in, int64_t* out, Affine f, const int* extra, size_t n) {
  const size_t i = size_t(hipBlockIdx_x) * hipBlockDim_x + hipThreadIdx_x;
  if (i < n) out[i] = apply(f, __ldg(in + i)) + *extra;
}

// Each thread writes its own coordinates, a decimal digit for each axis.
__global__ void coordinates(unsigned* out) {
  const dim3 block = blockDim, grid = gridDim;
  const dim3 t = threadIdx, b = blockIdx;
  const unsigned thread = (t.z * block.y + t.y) * block.x + t.x;
  const unsigned first = ((b.z * grid.y + b.y) * grid.x + b.x) * block.x * block.y * block.z;
  out[first + thread] = t.x + 10 * (t.y + 10 * (t.z + 10 * (b.x + 10 * (b.y + 10 * b.z))));
}

template <class T, int Step>
__global__ void reverse(T* items, int n) {
  extern __shared__ __align__(16) unsigned char bytes[];
  T* staged = reinterpret_cast<T*>(bytes);
  items += blockIdx.x * n;
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = items[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) items[i] = staged[n - 1 - i] + Step;
}

namespace outer {
extern __shared__ int partial[];

// Static and dynamic shared memory at once, with atomics so that blocks interleave.
__global__ void block_sums(const int* in, int* sums) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  partial[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  atomicAdd(&total, partial[blockDim.x - 1 - threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = total;
}
}  // namespace outer

__global__ void collectives(unsigned long long* out) {
  const int t = threadIdx.x;
  out += 12 * t;
  double sum = t;
  for (int d = warpSize / 2; d > 0; d /= 2) sum += __shfl_xor_sync(0xffffffff, sum, d);
  out[0] = sum;
  out[1] = __shfl_sync(0xffffffff, t, 11, 8);
  out[2] = __shfl_up_sync(0xffffffff, t, 3, 16);
  out[3] = __shfl_down_sync(0xffffffff, t, 5);
  out[4] = __ballot_sync(0xffffffff, t % 3 == 0);
  out[5] = 2 * __any_sync(0xffffffff, t == 70) + __all_sync(0xffffffff, t != 5);
  out[6] = __match_any_sync(0xffffffff, t % 5);
  __syncwarp();
  out[7] = __syncthreads_count(t % 4 == 1);
  out[8] = 2 * !!__syncthreads_or(t == 9) + !!__syncthreads_and(t != 9);
  out[9] = __shfl_down(t, 1);
  out[10] = __ballot(t % 2);
  out[11] = warpSize;
}

__global__ void atomics(int* signed_words, unsigned* words, unsigned long long* wide, float* real) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicSub(&signed_words[0], i);
  atomicMin(&signed_words[1], 100 - i);
  atomicMax(&signed_words[2], i - 100);
  atomicOr(&words[0], 1u << i % 20);
  atomicXor(&words[1], i * i);
  atomicInc(&words[2], 6);
  atomicDec(&words[3], 6);
  atomicAdd(&words[4], atomicCAS(&words[5], 0, 7) == 0);
  atomicAdd(&words[6], atomicExch(&words[7], 1));
  atomicAdd(wide, 1ull << 32);
  atomicAdd(real, 0.5f);
}

__global__ void maths(const float4* in, float4* out, int4* bits) {
  const float4 v = in[threadIdx.x];
  const float root = sqrtf(fabsf(v.x)) + rsqrtf(4.0f);
  out[threadIdx.x] = make_float4(root, expf(v.y) + sin(double(v.y)), powf(2, floorf(v.z)),
                                 fminf(v.w, 1.0f) + max(v.w, -INFINITY));
  const unsigned word = __float_as_uint(v.x);
  bits[threadIdx.x] = make_int4(__popc(word), __clz(word), __ffs(word), __brev(word));
}
