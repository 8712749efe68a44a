// Primitives that work on a thread's items in place: each library's, behind one signature.
#pragma once

#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/thread/thread_scan.cuh>
#include <cub/thread/thread_sort.cuh>
#include <cub/warp/warp_reduce_batched.cuh>

#include "bench.cuh"

// One call would only time the memory.
constexpr int rounds = 32;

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
  static constexpr int threads = Threads, items_each = Items, tile = Threads * Items;

  template <class Primitive>
  static __device__ void run(const u32* input, u32* output) {
    T items[Items], totals[Items] = {};
    for (int i = 0; i < Items; ++i) items[i] = input[threadIdx.x + i * Threads] % 8;
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
      T results[Items];
      for (int i = 0; i < Items; ++i) results[i] = items[i] = next(items[i]);
      Primitive::template run<Threads>(results);
      for (int i = 0; i < Items; ++i) totals[i] += results[i];
      __syncthreads();  // Frees the storage for the next round.
    }
    for (int i = 0; i < Items; ++i) output[threadIdx.x + i * Threads] = totals[i];
  }
};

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

struct Differ {
  __device__ bool operator()(u32 a, u32 b) const { return a != b; }
};

// Runs also end at every hundredth place.
struct DifferByPlace {
  __device__ bool operator()(u32 a, u32 b, int place) const { return a != b || place % 100 == 0; }
};

template <bool Ours, class Op>
struct HeadsAndTails {
  template <int Threads, int Items>
  static __device__ void run(u32 (&items)[Items]) {
    u32 heads[Items], tails[Items];
    if constexpr (Ours) {
      using Edges = aw::BlockDiscontinuity<u32, Threads>;
      __shared__ typename Edges::Storage storage;
      Edges::heads_and_tails(storage, items, heads, tails, Op{});
    } else {
      using Edges = cub::BlockDiscontinuity<u32, Threads>;
      __shared__ typename Edges::TempStorage storage;
      Edges(storage).FlagHeadsAndTails(heads, tails, items, Op{});
    }
    for (int i = 0; i < Items; ++i) items[i] = 2 * heads[i] + tails[i];
  }
};

// A thread has an item of each batch.
template <bool Ours>
struct BatchedReduce {
  template <int Threads, class T, int Batches>
  static __device__ void run(T (&items)[Batches]) {
    T sum;
    if constexpr (Ours) {
      sum = aw::WarpBatchedReduce<T, Batches>::reduce(items, aw::Plus{});
    } else {
      typename cub::WarpReduceBatched<T, Batches>::TempStorage storage;
      sum = cub::WarpReduceBatched<T, Batches>(storage).Sum(items);
    }
    if (threadIdx.x % 32 < Batches) items[0] = sum;
  }
};

template <bool Ours>
struct ThreadSum {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    items[0] = Ours ? aw::ThreadReduce::reduce(items, aw::Plus{})
                    : cub::ThreadReduce(items, cuda::std::plus<>{});
  }
};

template <bool Ours>
struct ThreadMax {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    items[0] = Ours ? aw::ThreadReduce::reduce(items, aw::Max{})
                    : cub::ThreadReduce(items, cuda::maximum<>{});
  }
};

template <bool Ours>
struct ThreadScan {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    if constexpr (Ours) {
      aw::ThreadScan::inclusive(items, aw::Plus{});
    } else {
      cub::detail::ThreadScanInclusive(items, items, cuda::std::plus<>{});
    }
  }
};

template <bool Ours>
struct ThreadSort {
  template <int Threads, class T, int Items>
  static __device__ void run(T (&items)[Items]) {
    if constexpr (Ours) {
      aw::ThreadSort::sort(items, aw::Less{});
    } else {
      cub::NullType values[Items];
      cub::StableOddEvenSort(items, values, cuda::std::less<>{});
    }
  }
};
