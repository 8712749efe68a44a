// The block primitives of CUB and hipCUB, over ours.
#pragma once

#include "block/reduce.h"
#include "compat/primitives/moves.h"
#include "compat/primitives/operators.h"
#include "compat/primitives/scan.h"
#include "compat/primitives/sort.h"

namespace anywarp::compat {

// What each of CUB's block primitives has: the storage that it was given, or some of its own.
template <class Storage>
class WithStorage {
 public:
  using TempStorage = Storage;

  AW_DEVICE WithStorage() : storage(detail::own_storage<Storage>()) {}
  AW_DEVICE WithStorage(Storage& storage) : storage(storage) {}

 protected:
  Storage& storage;
};

// CUB's loads and stores, of a block or of a warp.
template <class T, int Items, class Ours>
class CubMover {
 public:
  using TempStorage = typename Ours::Storage;

  AW_DEVICE CubMover() : storage(Ours::own_storage()) {}
  AW_DEVICE CubMover(TempStorage& storage) : storage(storage) {}

  template <class From, class Rest = detail::Kept>
  AW_DEVICE void Load(From from, T (&items)[Items], int valid = Ours::tile, Rest rest = {}) {
    Ours::load(storage, from, items, valid, rest);
  }
  template <class To>
  AW_DEVICE void Store(To to, const T (&items)[Items], int valid = Ours::tile) {
    Ours::store(storage, to, items, valid);
  }

 private:
  TempStorage& storage;
};

namespace cub_names {

using NullType = NoValue;
using compat::KeyValuePair;

using Sum = operators::plus<>;
using Min = operators::minimum<>;
using Max = operators::maximum<>;
using Equality = operators::equal_to<>;
using Inequality = operators::not_equal_to<>;
using ArgMin = ArgExtreme<operators::less<>>;
using ArgMax = ArgExtreme<operators::greater<>>;

enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS,
  BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC,
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED,
};

// In each template, the parameter after the block's shape is the architecture, which older versions
// of CUB take.

template <class T, int DimX, BlockReduceAlgorithm How = BLOCK_REDUCE_WARP_REDUCTIONS, int DimY = 1,
          int DimZ = 1, int = 0,
          class Ours =
              anywarp::BlockReduce<T, DimX * DimY * DimZ, method<(How <= BLOCK_REDUCE_RAKING)>>>
struct BlockReduce : WithStorage<typename Ours::Storage> {
  using WithStorage<typename Ours::Storage>::WithStorage;

  template <class Op>
  AW_DEVICE T Reduce(T item, Op op, int valid = DimX * DimY * DimZ) {
    return Ours::reduce(this->storage, item, op, valid);
  }
  template <int Items, class Op>
  AW_DEVICE T Reduce(const T (&items)[Items], Op op) {
    return Ours::reduce(this->storage, items, op);
  }

  AW_DEVICE T Sum(T item, int valid = DimX * DimY * DimZ) {
    return Reduce(item, cub_names::Sum{}, valid);
  }
  template <int Items>
  AW_DEVICE T Sum(const T (&items)[Items]) {
    return Reduce(items, cub_names::Sum{});
  }
};

// `In` and `Out` are both items or both arrays.
template <class T, int DimX, BlockScanAlgorithm How = BLOCK_SCAN_RAKING, int DimY = 1, int DimZ = 1,
          int = 0,
          class Ours = BlockScanner<T, DimX * DimY * DimZ, method<How != BLOCK_SCAN_WARP_SCANS>>>
struct BlockScan : WithStorage<typename Ours::Storage> {
  using WithStorage<typename Ours::Storage>::WithStorage;

#define AW_CUB_SCANS(Kind, inclusive, start_of_sum)                                   \
  template <class In, class Out>                                                      \
  AW_DEVICE void Kind##Sum(const In& in, Out& out) {                                  \
    scan<inclusive>(in, out, start_of_sum, Sum{});                                    \
  }                                                                                   \
  template <class In, class Out>                                                      \
  AW_DEVICE void Kind##Sum(const In& in, Out& out, T& aggregate) {                    \
    aggregate = scan<inclusive>(in, out, start_of_sum, Sum{});                        \
  }                                                                                   \
  template <class In, class Out, class Callback>                                      \
  AW_DEVICE void Kind##Sum(const In& in, Out& out, Callback& callback) {              \
    scan<inclusive>(in, out, FromCallback<Callback>{callback}, Sum{});                \
  }                                                                                   \
  template <class In, class Out, class Op>                                            \
  AW_DEVICE void Kind##Scan(const In& in, Out& out, Op op) {                          \
    scan<inclusive>(in, out, FromNothing{}, op);                                      \
  }                                                                                   \
  template <class In, class Out, class Op>                                            \
  AW_DEVICE void Kind##Scan(const In& in, Out& out, Op op, T& aggregate) {            \
    aggregate = scan<inclusive>(in, out, FromNothing{}, op);                          \
  }                                                                                   \
  template <class In, class Out, class Op, class Callback>                            \
  AW_DEVICE void Kind##Scan(const In& in, Out& out, Op op, Callback& callback) {      \
    scan<inclusive>(in, out, FromCallback<Callback>{callback}, op);                   \
  }                                                                                   \
  template <class In, class Out, class Op>                                            \
  AW_DEVICE void Kind##Scan(const In& in, Out& out, T initial, Op op) {               \
    scan<inclusive>(in, out, FromValue<T>{initial}, op);                              \
  }                                                                                   \
  template <class In, class Out, class Op>                                            \
  AW_DEVICE void Kind##Scan(const In& in, Out& out, T initial, Op op, T& aggregate) { \
    aggregate = scan<inclusive>(in, out, FromValue<T>{initial}, op);                  \
  }

  AW_CUB_SCANS(Inclusive, true, FromNothing{})
  AW_CUB_SCANS(Exclusive, false, FromValue<T>{T{}})
#undef AW_CUB_SCANS

 private:
  template <bool Inclusive, class In, class Out, class Start, class Op>
  AW_DEVICE T scan(const In& in, Out& out, Start start, Op op) {
    return Ours::template scan<Inclusive>(this->storage, in, out, start, op);
  }
};

template <class T, int DimX, int Items, BlockLoadAlgorithm How = BLOCK_LOAD_DIRECT, int DimY = 1,
          int DimZ = 1, int = 0>
using BlockLoad = CubMover<T, Items, BlockMover<T, DimX * DimY * DimZ, Items, Move(How)>>;

template <class T, int DimX, int Items, BlockStoreAlgorithm How = BLOCK_STORE_DIRECT, int DimY = 1,
          int DimZ = 1, int = 0>
using BlockStore = CubMover<T, Items, BlockMover<T, DimX * DimY * DimZ, Items, Move(How)>>;

AW_VENDOR_MOVE(LoadDirectBlocked, load_as, 1, class...)
AW_VENDOR_MOVE(LoadDirectBlockedVectorized, load_as, 1, class...)
AW_VENDOR_MOVE(LoadDirectStriped, load_as, Threads, int Threads)
AW_VENDOR_MOVE(StoreDirectBlocked, store_as, 1, class...)
AW_VENDOR_MOVE(StoreDirectBlockedVectorized, store_as, 1, class...)
AW_VENDOR_MOVE(StoreDirectStriped, store_as, Threads, int Threads)

// The four parameters after `Value` tune CUB's own way of ranking.
template <class Key, int DimX, int Items, class Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int = 0, int DimY = 1, int DimZ = 1, int = 0,
          class Ours = BlockSorter<Key, DimX * DimY * DimZ, Items, Value>>
struct BlockRadixSort : WithStorage<typename Ours::Storage> {
  using WithStorage<typename Ours::Storage>::WithStorage;

#define AW_CUB_SORT(name, order, to_striped)                                                    \
  AW_DEVICE void name(Key(&keys)[Items], int begin = 0, int end = Ours::key_bits) {             \
    Ours::template sort<SortOrder::order, to_striped>(this->storage, begin, end, keys);         \
  }                                                                                             \
  AW_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], int begin = 0,                  \
                      int end = Ours::key_bits) {                                               \
    Ours::template sort<SortOrder::order, to_striped>(this->storage, begin, end, keys, values); \
  }

  AW_CUB_SORT(Sort, ascending, false)
  AW_CUB_SORT(SortDescending, descending, false)
  AW_CUB_SORT(SortBlockedToStriped, ascending, true)
  AW_CUB_SORT(SortDescendingBlockedToStriped, descending, true)
#undef AW_CUB_SORT
};

}  // namespace cub_names
}  // namespace anywarp::compat
