// Stands in for rocPRIM's headers, and has its warp primitives. docs/porting.md lists what it has.
#pragma once

#include "compat/primitives/rocprim_block.h"

namespace anywarp::compat::rocprim_names {

AW_DEVICE void syncthreads() { sync_block(); }
AW_DEVICE void wave_barrier() { Warp<>::sync(); }
AW_DEVICE u32 lane_id() { return anywarp::lane_id(); }
AW_DEVICE u32 warp_id() { return anywarp::warp_id(); }
AW_DEVICE u32 flat_block_thread_id() { return thread_id(); }
AW_HOST_DEVICE constexpr u32 device_warp_size() { return warp_size; }

template <class T, u32 Width = warp_size, bool ToAll = false>
class warp_reduce {
  using Ours = WarpReduce<T, Width>;

 public:
  using storage_type = typename Ours::Storage;

  template <class Op = plus<T>>
  AW_DEVICE void reduce(T in, T& out, storage_type&, Op op = {}) {
    out = ToAll ? Ours::all_reduce(in, op) : Ours::reduce(in, op);
  }
  template <class Op = plus<T>>
  AW_DEVICE void reduce(T in, T& out, int valid, storage_type&, Op op = {}) {
    out = ToAll ? Ours::all_reduce(in, op, valid) : Ours::reduce(in, op, valid);
  }
  template <class Op = plus<T>>
  AW_DEVICE void head_segmented_reduce(T in, T& out, bool head, storage_type&, Op op = {}) {
    out = Ours::head_segmented(in, head, op);
  }
  template <class Op = plus<T>>
  AW_DEVICE void tail_segmented_reduce(T in, T& out, bool tail, storage_type&, Op op = {}) {
    out = Ours::tail_segmented(in, tail, op);
  }
};

template <class T, u32 Width = warp_size>
class warp_scan {
  using Ours = WarpScan<T, Width>;

 public:
  using storage_type = typename Ours::Storage;

  template <class Op = plus<T>>
  AW_DEVICE void inclusive_scan(T in, T& out, storage_type&, Op op = {}) {
    out = Ours::inclusive(in, op);
  }
  template <class Op = plus<T>>
  AW_DEVICE void inclusive_scan(T in, T& out, T& aggregate, storage_type& storage, Op op = {}) {
    out = Ours::inclusive(in, op);
    aggregate = broadcast(out, Width - 1, storage);
  }
  template <class Op = plus<T>>
  AW_DEVICE void exclusive_scan(T in, T& out, T initial, storage_type&, Op op = {}) {
    out = Ours::exclusive(in, initial, op);
  }
  template <class Op = plus<T>>
  AW_DEVICE void exclusive_scan(T in, T& out, T initial, T& aggregate, storage_type& storage,
                                Op op = {}) {
    T inclusive;
    scan(in, inclusive, out, initial, aggregate, storage, op);
  }

  // Only the exclusive scan starts from `initial`.
  template <class Op = plus<T>>
  AW_DEVICE void scan(T in, T& inclusive, T& exclusive, T initial, T& aggregate, storage_type&,
                      Op op = {}) {
    const Scans<T> sums = scan_warp_from<Width>(in, initial, op);
    inclusive = sums.inclusive, exclusive = sums.exclusive, aggregate = sums.aggregate;
  }
  template <class Op = plus<T>>
  AW_DEVICE void scan(T in, T& inclusive, T& exclusive, T initial, storage_type& storage,
                      Op op = {}) {
    T aggregate;
    scan(in, inclusive, exclusive, initial, aggregate, storage, op);
  }

  AW_DEVICE T broadcast(T item, u32 rank, storage_type&) {
    return anywarp::broadcast<Width>(item, rank);
  }
};

enum class warp_load_method {
  warp_load_direct,
  warp_load_striped,
  warp_load_vectorize,
  warp_load_transpose,
  default_method = warp_load_direct,
};
enum class warp_store_method {
  warp_store_direct,
  warp_store_striped,
  warp_store_vectorize,
  warp_store_transpose,
  default_method = warp_store_direct,
};

template <class T, u32 Items, u32 Width = warp_size,
          warp_load_method How = warp_load_method::default_method>
using warp_load = RocprimMover<T, Items, WarpMover<T, Items, Width, Move(How)>>;

template <class T, u32 Items, u32 Width = warp_size,
          warp_store_method How = warp_store_method::default_method>
using warp_store = RocprimMover<T, Items, WarpMover<T, Items, Width, Move(How)>>;

}  // namespace anywarp::compat::rocprim_names

namespace rocprim {
using namespace anywarp::compat::rocprim_names;
}  // namespace rocprim
