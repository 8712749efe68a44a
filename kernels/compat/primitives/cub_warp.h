// The warp primitives of CUB and hipCUB, over ours.
#pragma once

#include "compat/primitives/cub_block.h"

namespace anywarp::compat {

template <class T, int Width>
struct CubWarpReduce {
  using Ours = WarpReduce<T, Width>;
  using TempStorage = typename Ours::Storage;

  AW_DEVICE CubWarpReduce(TempStorage&) {}

  template <class Op>
  AW_DEVICE T Reduce(T item, Op op) {
    return Ours::reduce(item, op);
  }
  template <class Op>
  AW_DEVICE T Reduce(T item, Op op, int valid) {
    return Ours::reduce(item, op, valid);
  }
  template <int Items, class Op>
  AW_DEVICE T Reduce(const T (&items)[Items], Op op) {
    return Ours::reduce(ThreadReduce::reduce(items, op), op);
  }

#define AW_CUB_REDUCE(name)                         \
  template <class In, class... Valid>               \
  AW_DEVICE T name(const In& in, Valid... valid) {  \
    return Reduce(in, cub_names::name{}, valid...); \
  }
  AW_CUB_REDUCE(Sum)
  AW_CUB_REDUCE(Min)
  AW_CUB_REDUCE(Max)
#undef AW_CUB_REDUCE

  template <class Op>
  AW_DEVICE T HeadSegmentedReduce(T item, bool head, Op op) {
    return Ours::head_segmented(item, head, op);
  }
  template <class Op>
  AW_DEVICE T TailSegmentedReduce(T item, bool tail, Op op) {
    return Ours::tail_segmented(item, tail, op);
  }
  AW_DEVICE T HeadSegmentedSum(T item, bool head) {
    return HeadSegmentedReduce(item, head, cub_names::Sum{});
  }
  AW_DEVICE T TailSegmentedSum(T item, bool tail) {
    return TailSegmentedReduce(item, tail, cub_names::Sum{});
  }
};

template <class T, int Width>
struct CubWarpScan {
  using Ours = WarpScan<T, Width>;
  using TempStorage = typename Ours::Storage;

  AW_DEVICE CubWarpScan(TempStorage&) {}

  template <class Op>
  AW_DEVICE void InclusiveScan(T in, T& out, Op op) {
    out = Ours::inclusive(in, op);
  }
  template <class Op>
  AW_DEVICE void InclusiveScan(T in, T& out, Op op, T& aggregate) {
    out = Ours::inclusive(in, op);
    aggregate = Broadcast(out, Width - 1);
  }
  template <class Op>
  AW_DEVICE void InclusiveScan(T in, T& out, T initial, Op op) {
    out = op(initial, Ours::inclusive(in, op));
  }
  template <class Op>
  AW_DEVICE void InclusiveScan(T in, T& out, T initial, Op op, T& aggregate) {
    InclusiveScan(in, out, op, aggregate);
    out = op(initial, out);
  }

  template <class Op>
  AW_DEVICE void ExclusiveScan(T in, T& out, Op op) {
    out = shuffle_up(Ours::inclusive(in, op), 1, Warp<Width>::members());
  }
  template <class Op>
  AW_DEVICE void ExclusiveScan(T in, T& out, Op op, T& aggregate) {
    const Scans<T> sums = Ours::scan(in, op);
    out = sums.exclusive, aggregate = sums.aggregate;
  }
  template <class Op>
  AW_DEVICE void ExclusiveScan(T in, T& out, T initial, Op op) {
    out = Ours::exclusive(in, initial, op);
  }
  template <class Op>
  AW_DEVICE void ExclusiveScan(T in, T& out, T initial, Op op, T& aggregate) {
    const Scans<T> sums = scan_warp_from<Width>(in, initial, op);
    out = sums.exclusive, aggregate = sums.aggregate;
  }

  template <class... Aggregate>
  AW_DEVICE void InclusiveSum(T in, T& out, Aggregate&... aggregate) {
    InclusiveScan(in, out, cub_names::Sum{}, aggregate...);
  }
  template <class... Aggregate>
  AW_DEVICE void ExclusiveSum(T in, T& out, Aggregate&... aggregate) {
    ExclusiveScan(in, out, T{}, cub_names::Sum{}, aggregate...);
  }

  template <class Op>
  AW_DEVICE void Scan(T in, T& inclusive, T& exclusive, Op op) {
    const Scans<T> sums = Ours::scan(in, op);
    inclusive = sums.inclusive, exclusive = sums.exclusive;
  }
  template <class Op>
  AW_DEVICE void Scan(T in, T& inclusive, T& exclusive, T initial, Op op) {
    const Scans<T> sums = scan_warp_from<Width>(in, initial, op);
    inclusive = op(initial, sums.inclusive), exclusive = sums.exclusive;
  }

  AW_DEVICE T Broadcast(T item, int rank) { return broadcast<Width>(item, rank); }
};

namespace cub_names {
enum WarpLoadAlgorithm {
  WARP_LOAD_DIRECT,
  WARP_LOAD_STRIPED,
  WARP_LOAD_VECTORIZE,
  WARP_LOAD_TRANSPOSE,
};
enum WarpStoreAlgorithm {
  WARP_STORE_DIRECT,
  WARP_STORE_STRIPED,
  WARP_STORE_VECTORIZE,
  WARP_STORE_TRANSPOSE,
};
}  // namespace cub_names

}  // namespace anywarp::compat

// Fills a namespace with CUB's names, for warps of `lanes` lanes unless a template is told others.
#define AW_CUB_NAMES(lanes)                                                                    \
  using namespace anywarp::compat::cub_names;                                                  \
  template <class T, int Width = lanes, int = 0>                                               \
  using WarpReduce = anywarp::compat::CubWarpReduce<T, Width>;                                 \
  template <class T, int Width = lanes, int = 0>                                               \
  using WarpScan = anywarp::compat::CubWarpScan<T, Width>;                                     \
  template <class T, int Items, WarpLoadAlgorithm How = WARP_LOAD_DIRECT, int Width = lanes,   \
            int = 0>                                                                           \
  using WarpLoad = anywarp::compat::CubMover<                                                  \
      T, Items, anywarp::compat::WarpMover<T, Items, Width, anywarp::compat::Move(How)>>;      \
  template <class T, int Items, WarpStoreAlgorithm How = WARP_STORE_DIRECT, int Width = lanes, \
            int = 0>                                                                           \
  using WarpStore = WarpLoad<T, Items, WarpLoadAlgorithm(How), Width>;                         \
  AW_VENDOR_MOVE(LoadDirectWarpStriped, load_as, lanes, class...)                              \
  AW_VENDOR_MOVE(StoreDirectWarpStriped, store_as, lanes, class...)
