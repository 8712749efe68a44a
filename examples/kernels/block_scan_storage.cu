// One block scan, with its storage in each of the places where it can live.
#include "block/load.h"
#include "block/scan.h"
#include "block/store.h"
#include "functional.h"

using Load = anywarp::BlockLoad<int, THREADS, ITEMS>;
using Scan = anywarp::BlockScan<int, THREADS>;
using Store = anywarp::BlockStore<int, THREADS, ITEMS>;

// Replaces the block's tile with its running sums.
__device__ void scan_tile(int* tiles, Scan::Storage& storage) {
  int* tile = tiles + blockIdx.x * Load::tile;
  int items[ITEMS];
  Load::vectorized(tile, items);
  Scan::inclusive(storage, items, anywarp::Plus{});
  Store::vectorized(tile, items);
}

__global__ void in_static_shared_memory(int* tiles) {
  __shared__ Scan::Storage storage;
  scan_tile(tiles, storage);
}

__global__ void in_dynamic_shared_memory(int* tiles) {
  extern __shared__ Scan::Storage dynamic[];
  scan_tile(tiles, dynamic[0]);
}

__global__ void in_global_memory(int* tiles, Scan::Storage* storages) {
  scan_tile(tiles, storages[blockIdx.x]);
}

// Steps that take turns can share their memory, with a barrier between one and the next.
__global__ void in_a_union(int* tiles) {
  __shared__ union {
    Load::Storage load;
    Scan::Storage scan;
    Store::Storage store;
  } storage;

  int* tile = tiles + blockIdx.x * Load::tile;
  int items[ITEMS];
  Load::transposed(storage.load, tile, items);
  __syncthreads();
  Scan::inclusive(storage.scan, items, anywarp::Plus{});
  __syncthreads();
  Store::transposed(storage.store, tile, items);
}
