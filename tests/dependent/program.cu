// A plain CUDA or HIP program that uses the headers beside the standard library's and the vendor's.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

#include "anywarp.h"

constexpr int threads = 96, items = 3, length = threads * items - 5;

// The standard integer types need not be the ones that the headers name.
__global__ void sorted_sums(std::int64_t* data) {
  using namespace anywarp;
  std::int64_t own[items];
  BlockLoad<std::int64_t, threads, items>::transposed(data, own, length);
  BlockRadixSort<std::int64_t, threads, items>::sort(own, SortOrder::ascending, length);
  BlockScan<std::int64_t, threads>::inclusive(own, Plus{}, length);
  BlockStore<std::int64_t, threads, items>::transposed(data, own, length);
}

int main() {
  std::vector<std::int64_t> expected(length), found(length);
  for (int i = 0; i < length; ++i) expected[i] = i * 7919 % 201 - 100;
  const size_t bytes = length * sizeof(std::int64_t);

  std::int64_t* data;
  if (GPU(Malloc)(&data, bytes)) return 2;
  if (GPU(Memcpy)(data, expected.data(), bytes, GPU(MemcpyHostToDevice))) return 2;
  sorted_sums<<<1, threads>>>(data);
  if (GPU(Memcpy)(found.data(), data, bytes, GPU(MemcpyDeviceToHost))) return 2;

  std::sort(expected.begin(), expected.end());
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  std::puts(found == expected ? "correct" : "wrong");
  return found != expected;
}
