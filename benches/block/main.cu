// Times block, warp and thread primitives beside CUB's, in the same kernels.
//
// Each library runs every variant that it offers for a shape, and its fastest counts. Every output
// must equal CUB's.
#include "moves.cuh"
#include "sorts.cuh"
#include "sums.cuh"

template <class T, int Threads, int Items>
void sums(Bench& bench, const std::string& type) {
  constexpr auto warps = aw::BlockMethod::warps, raking = aw::BlockMethod::raking;
  using Shape = Sums<T, Threads, Items>;
  bench.row<
      Shape, AnyOf<OurReduce<warps>, OurReduce<raking>>,
      AnyOf<CubReduce<cub::BLOCK_REDUCE_WARP_REDUCTIONS>, CubReduce<cub::BLOCK_REDUCE_RAKING>>>(
      "block reduce " + type);
  bench.row<Shape, AnyOf<OurScan<warps>, OurScan<raking>>,
            AnyOf<CubScan<cub::BLOCK_SCAN_RAKING>, CubScan<cub::BLOCK_SCAN_RAKING_MEMOIZE>,
                  CubScan<cub::BLOCK_SCAN_WARP_SCANS>>>("block scan " + type);
}

template <bool Paired, int Threads, int Items>
void sorts(Bench& bench) {
  bench.row<Sorts<Paired, Threads, Items>, OurSort<8>, AnyOf<CubSort<4>, CubSort<5>, CubSort<6>>>(
      Paired ? "block radix sort u32,u32" : "block radix sort u32");
}

// `Primitive<true>` is ours, and `Primitive<false>` CUB's.
template <template <bool> class Primitive, class Shape>
void both(Bench& bench, const char* name) {
  bench.row<Shape, Primitive<true>, Primitive<false>>(name);
}

template <bool Ours>
using Edges = HeadsAndTails<Ours, Differ>;
template <bool Ours>
using EdgesByPlace = HeadsAndTails<Ours, DifferByPlace>;
template <bool Ours>
using WholeTiles = WarpTransposed<Ours, false>;
template <bool Ours>
using PartialTiles = WarpTransposed<Ours, true>;

int main() {
  Bench bench;
  sums<u32, 256, 1>(bench, "u32");
  sums<u32, 256, 8>(bench, "u32");
  sums<f32, 256, 1>(bench, "f32");
  sums<f32, 128, 16>(bench, "f32");
  sorts<false, 128, 4>(bench);
  sorts<false, 256, 8>(bench);
  sorts<false, 256, 16>(bench);
  sorts<true, 256, 8>(bench);

  both<TopK, Selections<u32, false, 8, 128, 4>>(bench, "block top 8 u32");
  both<TopK, Selections<f32, false, 50, 256, 16>>(bench, "block top 50 f32");
  both<TopK, Selections<u32, true, 512, 256, 8>>(bench, "block top 512 u32,u32");
  both<TopK, Selections<f32, true, 50, 256, 8>>(bench, "block top 50 f32,u32");
  both<Edges, Sums<u32, 256, 1>>(bench, "block heads and tails u32");
  both<Edges, Sums<u32, 256, 8>>(bench, "block heads and tails u32");
  both<EdgesByPlace, Sums<u32, 256, 8>>(bench, "block heads and tails with the index u32");
  both<WholeTiles, Moves<u32, 128, 4>>(bench, "block warp-transposed copy u32");
  both<WholeTiles, Moves<u32, 256, 16>>(bench, "block warp-transposed copy u32");
  both<WholeTiles, Moves<aw::u8, 256, 8>>(bench, "block warp-transposed copy u8");
  both<PartialTiles, Moves<u32, 256, 8>>(bench, "block copy with a default u32");
  both<PartialTiles, Moves<aw::u16, 256, 4>>(bench, "block copy with a default u16");
  both<Streaming, Moves<u32, 256, 8>>(bench, "block streaming copy u32");

  both<BatchedReduce, Sums<u32, 256, 4>>(bench, "warp batched reduce u32");
  both<BatchedReduce, Sums<u32, 256, 16>>(bench, "warp batched reduce u32");
  both<BatchedReduce, Sums<f32, 256, 8>>(bench, "warp batched reduce f32");
  both<BatchedReduce, Sums<f32, 128, 32>>(bench, "warp batched reduce f32");

  both<ThreadSum, Sums<f32, 256, 16>>(bench, "thread sum f32");
  both<ThreadMax, Sums<u32, 256, 16>>(bench, "thread max u32");
  both<ThreadScan, Sums<u32, 256, 16>>(bench, "thread scan u32");
  both<ThreadSort, Sums<u32, 256, 8>>(bench, "thread sort u32");
  both<ThreadSort, Sums<f32, 256, 16>>(bench, "thread sort f32");
}
