// Loads and stores: each library's, behind one signature.
#pragma once

#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>
#include <cub/iterator/cache_modified_input_iterator.cuh>
#include <cub/iterator/cache_modified_output_iterator.cuh>

#include "bench.cuh"

// Copies a tile of `T`. Each item gains its index in its thread, so the arrangement shows.
template <class T, int Threads, int Items>
struct Moves {
  static constexpr int threads = Threads, items_each = Items,
                       tile = Threads * Items * sizeof(T) / sizeof(u32);

  template <class Primitive>
  static __device__ void run(const u32* input, u32* output) {
    T items[Items];
    Primitive::template run<Threads>(reinterpret_cast<const T*>(input),
                                     reinterpret_cast<T*>(output), items);
  }
};

template <class T, int Items>
__device__ void mark(T (&items)[Items]) {
  for (int i = 0; i < Items; ++i) items[i] += i;
}

// With `Partial`, the load lacks the last few items, and has a default.
template <bool Ours, bool Partial>
struct WarpTransposed {
  template <int Threads, class T, int Items>
  static __device__ void run(const T* from, T* to, T (&items)[Items]) {
    const int valid = Threads * Items - blockIdx.x % 64;
    if constexpr (Ours) {
      using Load = aw::BlockLoad<T, Threads, Items>;
      __shared__ typename Load::Storage storage;
      Partial ? Load::warp_transposed(storage, from, items, valid, 7)
              : Load::warp_transposed(storage, from, items);
      mark(items);
      __syncthreads();
      aw::BlockStore<T, Threads, Items>::warp_transposed(storage, to, items);
    } else {
      using Load = cub::BlockLoad<T, Threads, Items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
      using Store = cub::BlockStore<T, Threads, Items, cub::BLOCK_STORE_WARP_TRANSPOSE>;
      __shared__ union {
        typename Load::TempStorage load;
        typename Store::TempStorage store;
      } storage;
      Partial ? Load(storage.load).Load(from, items, valid, 7)
              : Load(storage.load).Load(from, items);
      mark(items);
      __syncthreads();
      Store(storage.store).Store(to, items);
    }
  }
};

template <bool Ours>
struct Streaming {
  template <int Threads, class T, int Items>
  static __device__ void run(const T* from, T* to, T (&items)[Items]) {
    if constexpr (Ours) {
      constexpr auto mode = aw::CacheMode::streaming;
      aw::BlockLoad<T, Threads, Items>::vectorized(aw::with_cache<mode>(from), items);
      mark(items);
      aw::BlockStore<T, Threads, Items>::striped(aw::with_cache<mode>(to), items);
    } else {
      cub::BlockLoad<T, Threads, Items, cub::BLOCK_LOAD_VECTORIZE>().Load(
          cub::CacheModifiedInputIterator<cub::LOAD_CS, T>(from), items);
      mark(items);
      cub::BlockStore<T, Threads, Items, cub::BLOCK_STORE_STRIPED>().Store(
          cub::CacheModifiedOutputIterator<cub::STORE_CS, T>(to), items);
    }
  }
};
