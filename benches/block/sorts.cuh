// Radix sort and top-k: each library's, behind one signature.
#pragma once

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_topk.cuh>

#include "bench.cuh"

template <bool Paired, int Threads, int Items>
struct Sorts {
  static constexpr int threads = Threads, items_each = Items, tile = Threads * Items;

  template <class Primitive>
  static __device__ void run(const u32* input, u32* output) {
    u32 keys[Items], values[Items];
    for (int i = 0; i < Items; ++i) {
      keys[i] = input[threadIdx.x + i * Threads];
      values[i] = threadIdx.x * Items + i;
    }
    Primitive::template run<Threads, Paired>(keys, values);
    for (int i = 0; i < Items; ++i)
      output[threadIdx.x + i * Threads] = keys[i] + (Paired ? values[i] : 0);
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

// The libraries leave the chosen items in different orders, so a block's output is their sum.
template <class Key, bool Paired, int K, int Threads, int Items>
struct Selections {
  static constexpr int threads = Threads, items_each = Items, tile = Threads * Items;

  template <class Primitive>
  static __device__ void run(const u32* input, u32* output) {
    Key keys[Items];
    u32 values[Items], sum = 0;
    for (int i = 0; i < Items; ++i) {
      // Hidden from the optimiser, which would know that such a float is no NaN.
      keys[i] =
          aw::bit_cast<Key>(aw::opaque(aw::bit_cast<u32>(Key(input[threadIdx.x + i * Threads]))));
      values[i] = 3 * aw::bit_cast<u32>(keys[i]);
    }
    Primitive::template run<Threads, Paired>(keys, values, K);
    for (int i = 0; i < Items; ++i) {
      if (threadIdx.x * Items + i < K) sum += aw::bit_cast<u32>(keys[i]) + (Paired ? values[i] : 0);
    }
    if (sum) atomicAdd(output, sum);
  }
};

template <bool Ours>
struct TopK {
  template <int Threads, bool Paired, class Key, int Items>
  static __device__ void run(Key (&keys)[Items], u32 (&values)[Items], int k) {
    if constexpr (Ours) {
      using Select = aw::BlockTopK<Key, Threads, Items, u32>;
      __shared__ typename Select::Storage storage;
      Paired ? Select::select_pairs(storage, keys, values, k) : Select::select(storage, keys, k);
    } else {
      using Value = aw::Conditional<Paired, u32, cub::NullType>;
      using Select = cub::detail::block_topk<Key, Threads, Items, Value>;
      __shared__ typename Select::TempStorage storage;
      if constexpr (Paired) {
        Select(storage).template max_pairs<true>(keys, values, k, Threads * Items);
      } else {
        Select(storage).template max_keys<true>(keys, k, Threads * Items);
      }
    }
  }
};
