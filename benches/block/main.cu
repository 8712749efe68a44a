// Times block reduce, scan and radix sort beside CUB's, in the same kernels.
//
// Each library runs every variant that it offers for a shape, and its fastest counts. Reduce and
// scan repeat within a kernel, since one call would only time the memory. Every output must equal
// CUB's. Prints one line a row: its name, our time and CUB's in microseconds, with tabs between.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <random>
#include <vector>

#include "anywarp.h"

namespace aw = anywarp;
using aw::f32;
using aw::u32;

constexpr int length = 1 << 24;
constexpr int rounds = 32;
constexpr auto warps = aw::BlockMethod::warps, raking = aw::BlockMethod::raking;

template <aw::BlockMethod Method>
struct OurScan {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    using Scan = aw::BlockScan<T, Threads, Method>;
    __shared__ typename Scan::Storage storage;
    Scan::exclusive(storage, items, T(0), aw::Plus{});
  }
};

template <cub::BlockScanAlgorithm Algorithm>
struct CubScan {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    using Scan = cub::BlockScan<T, Threads, Algorithm>;
    __shared__ typename Scan::TempStorage storage;
    Scan(storage).ExclusiveSum(items, items);
  }
};

template <aw::BlockMethod Method>
struct OurReduce {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    using Reduce = aw::BlockReduce<T, Threads, Method>;
    __shared__ typename Reduce::Storage storage;
    const T sum = Reduce::reduce(storage, items, aw::Plus{});
    if (threadIdx.x == 0) items[0] = sum;
  }
};

template <cub::BlockReduceAlgorithm Algorithm>
struct CubReduce {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    using Reduce = cub::BlockReduce<T, Threads, Algorithm>;
    __shared__ typename Reduce::TempStorage storage;
    const T sum = Reduce(storage).Sum(items);
    if (threadIdx.x == 0) items[0] = sum;
  }
};

template <int DigitBits>
struct OurSort {
  template <int Threads, bool Paired, int Items>
  static __device__ void run(u32 (&keys)[Items], u32 (&values)[Items]) {
    using Sort = aw::BlockRadixSort<u32, Threads, Items, u32, DigitBits>;
    __shared__ typename Sort::Storage storage;
    Paired ? Sort::sort_pairs_to_striped(storage, keys, values)
           : Sort::sort_to_striped(storage, keys);
  }
};

template <int DigitBits>
struct CubSort {
  template <int Threads, bool Paired, int Items>
  static __device__ void run(u32 (&keys)[Items], u32 (&values)[Items]) {
    using Value = aw::Conditional<Paired, u32, cub::NullType>;
    using Sort = cub::BlockRadixSort<u32, Threads, Items, Value, DigitBits>;
    __shared__ typename Sort::TempStorage storage;
    if constexpr (Paired) {
      Sort(storage).SortBlockedToStriped(keys, values);
    } else {
      Sort(storage).SortBlockedToStriped(keys);
    }
  }
};

// Hidden from the optimiser, which would otherwise derive each round's sums from the last's.
template <class T>
__device__ T next(T item) {
  u32 bits = aw::bit_cast<u32>(item + 1);
  asm volatile("" : "+r"(bits));
  return aw::bit_cast<T>(bits);
}

// The items are small whole numbers, so that sums of floats are exact in any order.
template <class T, int Threads, int Items>
struct Sums {
  static constexpr int threads = Threads, tile = Threads * Items;

  template <class Primitive>
  static __device__ void run(const u32* input, u32* output) {
    T items[Items], totals[Items] = {};
    for (int i = 0; i < Items; ++i) items[i] = input[i * Threads] % 8;
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
      T results[Items];
      for (int i = 0; i < Items; ++i) results[i] = items[i] = next(items[i]);
      Primitive::template run<Threads>(results);
      for (int i = 0; i < Items; ++i) totals[i] += results[i];
      __syncthreads();  // Frees the storage for the next round.
    }
    for (int i = 0; i < Items; ++i) output[i * Threads] = totals[i];
  }
};

template <bool Paired, int Threads, int Items>
struct Sorts {
  static constexpr int threads = Threads, tile = Threads * Items;

  template <class Primitive>
  static __device__ void run(const u32* input, u32* output) {
    u32 keys[Items], values[Items];
    for (int i = 0; i < Items; ++i) {
      keys[i] = input[i * Threads];
      values[i] = threadIdx.x * Items + i;
    }
    Primitive::template run<Threads, Paired>(keys, values);
    for (int i = 0; i < Items; ++i) output[i * Threads] = keys[i] + (Paired ? values[i] : 0);
  }
};

template <class Shape, class Primitive>
__global__ void __launch_bounds__(Shape::threads) kernel(const u32* input, u32* output) {
  aw::assume_flat_launch();  // CUB is told the same by its template arguments.
  const int first = blockIdx.x * Shape::tile + threadIdx.x;
  Shape::template run<Primitive>(input + first, output + first);
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(EXIT_FAILURE);
}

class Bench {
 public:
  Bench() {
    std::vector<u32> random(length);
    std::generate(random.begin(), random.end(), std::mt19937(1));
    check(cudaMalloc(&input, bytes));
    check(cudaMalloc(&output, bytes));
    check(cudaMemcpy(input, random.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
  }

  template <class T, int Threads, int Items>
  void sums(const char* type) {
    using Shape = Sums<T, Threads, Items>;
    float cub = fastest<Shape, CubReduce<cub::BLOCK_REDUCE_WARP_REDUCTIONS>,
                        CubReduce<cub::BLOCK_REDUCE_RAKING>>();
    report<Shape>("reduce", type, fastest<Shape, OurReduce<warps>, OurReduce<raking>>(), cub);
    cub = fastest<Shape, CubScan<cub::BLOCK_SCAN_RAKING>, CubScan<cub::BLOCK_SCAN_RAKING_MEMOIZE>,
                  CubScan<cub::BLOCK_SCAN_WARP_SCANS>>();
    report<Shape>("scan", type, fastest<Shape, OurScan<warps>, OurScan<raking>>(), cub);
  }

  template <bool Paired, int Threads, int Items>
  void sorts() {
    using Shape = Sorts<Paired, Threads, Items>;
    const float cub = fastest<Shape, CubSort<4>, CubSort<5>, CubSort<6>>();
    report<Shape>("radix sort", Paired ? "u32,u32" : "u32", fastest<Shape, OurSort<8>>(), cub);
  }

 private:
  static constexpr size_t bytes = length * sizeof(u32);
  u32 *input, *output;
  cudaEvent_t start, stop;
  std::vector<u32> expected;

  template <class Shape, class... Primitives>
  float fastest() {
    return std::min({time<Shape, Primitives>()...});
  }

  // The first variant of a row gives the output that the others must match.
  template <class Shape, class Primitive>
  float time() {
    check(cudaMemset(output, 0, bytes));
    float times[11];
    for (float& time : times) {
      check(cudaEventRecord(start));
      kernel<Shape, Primitive><<<length / Shape::tile, Shape::threads>>>(input, output);
      check(cudaGetLastError());
      check(cudaEventRecord(stop));
      check(cudaEventSynchronize(stop));
      check(cudaEventElapsedTime(&time, start, stop));
    }
    std::vector<u32> got(length);
    check(cudaMemcpy(got.data(), output, bytes, cudaMemcpyDeviceToHost));
    if (expected.empty()) expected = got;
    if (got != expected) {
      fprintf(stderr, "the outputs differ in %s\n", __PRETTY_FUNCTION__);
      exit(EXIT_FAILURE);
    }
    std::sort(std::begin(times), std::end(times));
    return times[std::size(times) / 2] * 1000;
  }

  template <class Shape>
  void report(const char* work, const char* type, float ours, float cub) {
    printf("block %s %s %dx%d\t%.1f\t%.1f\n", work, type, Shape::threads,
           Shape::tile / Shape::threads, ours, cub);
    expected.clear();
  }
};

int main() {
  Bench bench;
  bench.sums<u32, 256, 1>("u32");
  bench.sums<u32, 256, 8>("u32");
  bench.sums<f32, 256, 1>("f32");
  bench.sums<f32, 128, 16>("f32");
  bench.sorts<false, 128, 4>();
  bench.sorts<false, 256, 8>();
  bench.sorts<false, 256, 16>();
  bench.sorts<true, 256, 8>();
}
