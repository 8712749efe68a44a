// The block primitives of rocPRIM, over ours. Each call has a form without storage.
#pragma once

#include "block/reduce.h"
#include "compat/primitives/moves.h"
#include "compat/primitives/operators.h"
#include "compat/primitives/scan.h"
#include "compat/primitives/sort.h"

namespace anywarp::compat {

// rocPRIM's loads and stores, of a block or of a warp.
template <class T, int Items, class Ours>
struct RocprimMover {
  using storage_type = typename Ours::Storage;

  template <class From>
  AW_DEVICE void load(From from, T (&items)[Items], storage_type& storage = Ours::own_storage()) {
    Ours::load(storage, from, items);
  }
  template <class From>
  AW_DEVICE void load(From from, T (&items)[Items], u32 valid,
                      storage_type& storage = Ours::own_storage()) {
    Ours::load(storage, from, items, lesser(valid, Ours::tile));
  }
  template <class From, class Rest>
  AW_DEVICE void load(From from, T (&items)[Items], u32 valid, Rest rest,
                      storage_type& storage = Ours::own_storage()) {
    Ours::load(storage, from, items, lesser(valid, Ours::tile), rest);
  }

  template <class To>
  AW_DEVICE void store(To to, const T (&items)[Items],
                       storage_type& storage = Ours::own_storage()) {
    Ours::store(storage, to, items);
  }
  template <class To>
  AW_DEVICE void store(To to, const T (&items)[Items], u32 valid,
                       storage_type& storage = Ours::own_storage()) {
    Ours::store(storage, to, items, lesser(valid, Ours::tile));
  }
};

namespace rocprim_names {

using namespace operators;
using empty_type = NoValue;
template <class Key, class Value>
using key_value_pair = KeyValuePair<Key, Value>;
using arg_min = ArgExtreme<operators::less<>>;
using arg_max = ArgExtreme<operators::greater<>>;

enum class block_reduce_algorithm {
  using_warp_reduce,
  raking_reduce,
  raking_reduce_commutative_only,
  default_algorithm = using_warp_reduce,
};
enum class block_scan_algorithm {
  using_warp_scan,
  reduce_then_scan,
  default_algorithm = using_warp_scan,
};
enum class block_load_method {
  block_load_direct,
  block_load_striped,
  block_load_vectorize,
  block_load_transpose,
  block_load_warp_transpose,
  default_method = block_load_direct,
};
enum class block_store_method {
  block_store_direct,
  block_store_striped,
  block_store_vectorize,
  block_store_transpose,
  block_store_warp_transpose,
  default_method = block_store_direct,
};

template <class T, u32 DimX, block_reduce_algorithm How = block_reduce_algorithm::default_algorithm,
          u32 DimY = 1, u32 DimZ = 1>
class block_reduce {
  using Ours =
      BlockReduce<T, DimX * DimY * DimZ, method<How != block_reduce_algorithm::using_warp_reduce>>;

 public:
  using storage_type = typename Ours::Storage;

  template <class Op = plus<T>>
  AW_DEVICE void reduce(T in, T& out, storage_type& storage, Op op = {}) {
    out = Ours::reduce(storage, in, op);
  }
  template <class Op = plus<T>>
  AW_DEVICE void reduce(T in, T& out, Op op = {}) {
    out = Ours::reduce(in, op);
  }
  template <u32 Items, class Op = plus<T>>
  AW_DEVICE void reduce(const T (&in)[Items], T& out, storage_type& storage, Op op = {}) {
    out = Ours::reduce(storage, in, op);
  }
  template <u32 Items, class Op = plus<T>>
  AW_DEVICE void reduce(const T (&in)[Items], T& out, Op op = {}) {
    out = Ours::reduce(in, op);
  }
  template <class Op = plus<T>>
  AW_DEVICE void reduce(T in, T& out, u32 valid, storage_type& storage, Op op = {}) {
    out = Ours::reduce(storage, in, op, int(lesser(valid, DimX * DimY * DimZ)));
  }
  template <class Op = plus<T>>
  AW_DEVICE void reduce(T in, T& out, u32 valid, Op op = {}) {
    reduce(in, out, valid, detail::own_storage<storage_type>(), op);
  }
};

// `In` and `Out` are both items or both arrays.
template <class T, u32 DimX, block_scan_algorithm How = block_scan_algorithm::default_algorithm,
          u32 DimY = 1, u32 DimZ = 1>
class block_scan {
  using Ours =
      BlockScanner<T, DimX * DimY * DimZ, method<How == block_scan_algorithm::reduce_then_scan>>;

 public:
  using storage_type = typename Ours::Storage;

// `...` is the parameters up to the output or the initial value.
#define AW_ROCPRIM_SCANS(name, inclusive, start, ...)                                             \
  template <class In, class Out, class Op = plus<T>>                                              \
  AW_DEVICE void name(__VA_ARGS__, storage_type& storage, Op op = {}) {                           \
    Ours::template scan<inclusive>(storage, in, out, start, op);                                  \
  }                                                                                               \
  template <class In, class Out, class Op = plus<T>>                                              \
  AW_DEVICE void name(__VA_ARGS__, Op op = {}) {                                                  \
    Ours::template scan<inclusive>(detail::own_storage<storage_type>(), in, out, start, op);      \
  }                                                                                               \
  template <class In, class Out, class Op = plus<T>>                                              \
  AW_DEVICE void name(__VA_ARGS__, T& aggregate, storage_type& storage, Op op = {}) {             \
    aggregate = Ours::template scan<inclusive>(storage, in, out, start, op);                      \
  }                                                                                               \
  template <class In, class Out, class Op = plus<T>>                                              \
  AW_DEVICE void name(__VA_ARGS__, T& aggregate, Op op = {}) {                                    \
    auto& storage = detail::own_storage<storage_type>();                                          \
    aggregate = Ours::template scan<inclusive>(storage, in, out, start, op);                      \
  }                                                                                               \
  template <class In, class Out, class Callback, class Op>                                        \
  AW_DEVICE void name(const In& in, Out& out, storage_type& storage, Callback& callback, Op op) { \
    Ours::template scan<inclusive>(storage, in, out, FromCallback<Callback>{callback}, op);       \
  }

  AW_ROCPRIM_SCANS(inclusive_scan, true, FromNothing{}, const In& in, Out& out)
  AW_ROCPRIM_SCANS(exclusive_scan, false, FromValue<T>{initial}, const In& in, Out& out, T initial)
#undef AW_ROCPRIM_SCANS
};

template <class T, u32 DimX, u32 Items, block_load_method How = block_load_method::default_method,
          u32 DimY = 1, u32 DimZ = 1>
using block_load = RocprimMover<T, Items, BlockMover<T, DimX * DimY * DimZ, Items, Move(How)>>;

template <class T, u32 DimX, u32 Items, block_store_method How = block_store_method::default_method,
          u32 DimY = 1, u32 DimZ = 1>
using block_store = RocprimMover<T, Items, BlockMover<T, DimX * DimY * DimZ, Items, Move(How)>>;

AW_VENDOR_MOVE(block_load_direct_blocked, load_as, 1, class...)
AW_VENDOR_MOVE(block_load_direct_blocked_vectorized, load_as, 1, class...)
AW_VENDOR_MOVE(block_load_direct_striped, load_as, Threads, u32 Threads)
AW_VENDOR_MOVE(block_load_direct_warp_striped, load_as, Width, u32 Width = warp_size)
AW_VENDOR_MOVE(block_store_direct_blocked, store_as, 1, class...)
AW_VENDOR_MOVE(block_store_direct_blocked_vectorized, store_as, 1, class...)
AW_VENDOR_MOVE(block_store_direct_striped, store_as, Threads, u32 Threads)
AW_VENDOR_MOVE(block_store_direct_warp_striped, store_as, Width, u32 Width = warp_size)

// The last parameter is the bits of a pass in rocPRIM's own sort.
template <class Key, u32 DimX, u32 Items, class Value = empty_type, u32 DimY = 1, u32 DimZ = 1,
          u32 = 0>
class block_radix_sort {
  using Ours = BlockSorter<Key, DimX * DimY * DimZ, Items, Value>;

 public:
  using storage_type = typename Ours::Storage;

#define AW_ROCPRIM_SORT(name, order, to_striped)                                          \
  AW_DEVICE void name(Key(&keys)[Items], storage_type& storage, u32 begin = 0,            \
                      u32 end = Ours::key_bits) {                                         \
    Ours::template sort<SortOrder::order, to_striped>(storage, begin, end, keys);         \
  }                                                                                       \
  AW_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], storage_type& storage,    \
                      u32 begin = 0, u32 end = Ours::key_bits) {                          \
    Ours::template sort<SortOrder::order, to_striped>(storage, begin, end, keys, values); \
  }                                                                                       \
  AW_DEVICE void name(Key(&keys)[Items], u32 begin = 0, u32 end = Ours::key_bits) {       \
    name(keys, detail::own_storage<storage_type>(), begin, end);                          \
  }                                                                                       \
  AW_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], u32 begin = 0,            \
                      u32 end = Ours::key_bits) {                                         \
    name(keys, values, detail::own_storage<storage_type>(), begin, end);                  \
  }

  AW_ROCPRIM_SORT(sort, ascending, false)
  AW_ROCPRIM_SORT(sort_desc, descending, false)
  AW_ROCPRIM_SORT(sort_to_striped, ascending, true)
  AW_ROCPRIM_SORT(sort_desc_to_striped, descending, true)
#undef AW_ROCPRIM_SORT
};

}  // namespace rocprim_names
}  // namespace anywarp::compat
