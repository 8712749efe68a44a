// Runs the block primitives by CUB's names and by rocPRIM's, in a block of 16 by 4 by 2 threads.
#include <cub/cub.cuh>
#include <rocprim/rocprim.hpp>

#include "harness.h"

using Team = Block<THREADS>;

// What both vendors' kernels start with.
struct Fixture : Table<Team> {
  Compose op;
  Item initial, out, aggregate, items[ITEMS];
  RunningPrefix<Item, Compose> prefix;
  Item* memory;

  AW_DEVICE Fixture(const Case& test)
      : Table(test, 0),
        op{test.strays},
        initial(wrap(input[0])),
        prefix{initial, op},
        memory(static_cast<Item*>(test.scratch)) {}

  // Writes a row of `items` as `call` leaves them.
  template <class Call>
  AW_DEVICE void tile_after(Call call, int count = tile) {
    read(items, count);
    call();
    row(items);
  }
};

TEST_KERNEL(cub_sums) {
  using Reduce = cub::BlockReduce<Item, 16, cub::BLOCK_REDUCE_RAKING, 4, 2>;
  using Scan = cub::BlockScan<Item, 16, cub::BLOCK_SCAN_RAKING, 4, 2>;
  __shared__ union {
    Reduce::TempStorage reduce;
    Scan::TempStorage scan;
  } storage;
  Fixture t(test);

  t.row(Reduce(storage.reduce).Reduce(t.one(t.valid_threads()), t.op, t.valid_threads()));
  t.read(t.items);
  t.row(Reduce().Reduce(t.items, t.op));
  Scan(storage.scan).InclusiveScan(t.one(), t.out, t.op, t.aggregate);
  t.row(t.out), t.row(t.aggregate);
  Scan(storage.scan).ExclusiveScan(t.one(), t.out, t.initial, t.op);
  t.row(t.out);
  t.tile_after([&] { Scan().InclusiveScan(t.items, t.items, t.op); });
  t.tile_after([&] { Scan().ExclusiveScan(t.items, t.items, t.initial, t.op, t.aggregate); });
  t.row(t.aggregate);
  t.tile_after([&] { Scan(storage.scan).ExclusiveScan(t.items, t.items, t.op, t.prefix); });
  Scan(storage.scan).InclusiveScan(t.one(), t.out, t.op, t.prefix);
  t.row(t.out);

  using Words = cub::BlockScan<u32, 16, cub::BLOCK_SCAN_WARP_SCANS, 4, 2>;
  u32 word = t.input[thread_id()], total;
  t.row(cub::BlockReduce<u32, THREADS>().Sum(word));
  t.row(cub::BlockReduce<u32, THREADS>().Reduce(word, cub::Max()));
  using Pair = cub::KeyValuePair<int, u32>;
  t.row(cub::BlockReduce<Pair, THREADS>().Reduce(Pair(thread_id(), word % 8), cub::ArgMax()).key);
  Words().ExclusiveSum(word, word, total);
  t.row(word), t.row(total);

  t.tile_after([&] { Scan().InclusiveScan(t.items, t.items, t.initial, t.op); });
  t.tile_after([&] { Scan().ExclusiveScan(t.items, t.items, t.op); });
}

TEST_KERNEL(rocprim_sums) {
  using Reduce =
      rocprim::block_reduce<Item, 16, rocprim::block_reduce_algorithm::raking_reduce, 4, 2>;
  using Scan = rocprim::block_scan<Item, 16, rocprim::block_scan_algorithm::using_warp_scan, 4, 2>;
  __shared__ Reduce::storage_type shared;
  auto& global = *static_cast<Scan::storage_type*>(test.scratch);
  Fixture t(test);

  Reduce().reduce(t.one(t.valid_threads()), t.out, t.valid_threads(), shared, t.op);
  t.row(t.out);
  t.read(t.items);
  Reduce().reduce(t.items, t.out, t.op);
  t.row(t.out);
  Scan().inclusive_scan(t.one(), t.out, t.aggregate, global, t.op);
  t.row(t.out), t.row(t.aggregate);
  Scan().exclusive_scan(t.one(), t.out, t.initial, global, t.op);
  t.row(t.out);
  t.tile_after([&] { Scan().inclusive_scan(t.items, t.items, t.op); });
  t.tile_after([&] { Scan().exclusive_scan(t.items, t.items, t.initial, t.aggregate, t.op); });
  t.row(t.aggregate);
  t.tile_after([&] { Scan().exclusive_scan(t.items, t.items, global, t.prefix, t.op); });
  Scan().inclusive_scan(t.one(), t.out, global, t.prefix, t.op);
  t.row(t.out);

  u32 word = t.input[thread_id()], total;
  rocprim::block_reduce<u32, THREADS>().reduce(word, total);
  t.row(total);
  rocprim::block_reduce<u32, THREADS>().reduce(word, total, rocprim::maximum<u32>());
  t.row(total);
  rocprim::key_value_pair<int, u32> pair(thread_id(), word % 8);
  rocprim::block_reduce<decltype(pair), THREADS>().reduce(pair, pair, rocprim::arg_max());
  t.row(pair.key);
  rocprim::block_scan<u32, THREADS>().exclusive_scan(word, word, 0, total);
  t.row(word), t.row(total);
}

template <int... Method>
AW_DEVICE void move_as_cub(Fixture& t) {
  const auto move = [&](auto load, auto store) {
    t.read(t.items);
    t.row_through(t.memory, [&](Item* to) { store.Store(to, t.items, t.valid); });
    t.tile_after([&] { load.Load(t.memory, t.items, t.valid, wrap(7)); }, 0);
  };
  (move(cub::BlockLoad<Item, 16, ITEMS, cub::BlockLoadAlgorithm(Method), 4, 2>(),
        cub::BlockStore<Item, 16, ITEMS, cub::BlockStoreAlgorithm(Method), 4, 2>()),
   ...);
}

TEST_KERNEL(cub_moves) {
  Fixture t(test);
  move_as_cub<cub::BLOCK_LOAD_DIRECT, cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_LOAD_TRANSPOSE,
              cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_LOAD_STRIPED>(t);
  t.read(t.items);
  t.row_through(t.memory,
                [&](Item* to) { cub::StoreDirectBlocked(thread_id(), to, t.items, t.valid); });
  u32 words[ITEMS];
  cub::LoadDirectStriped<THREADS>(thread_id(), t.input, words, t.valid, 7);
  t.row(words);
}

template <rocprim::block_load_method... Method>
AW_DEVICE void move_as_rocprim(Fixture& t) {
  const auto move = [&](auto load, auto store) {
    auto& storage = *reinterpret_cast<typename decltype(load)::storage_type*>(t.memory + t.tile);
    t.read(t.items);
    t.row_through(t.memory, [&](Item* to) { store.store(to, t.items, t.valid); });
    t.tile_after([&] { load.load(t.memory, t.items, t.valid, wrap(7), storage); }, 0);
  };
  (move(rocprim::block_load<Item, 16, ITEMS, Method, 4, 2>(),
        rocprim::block_store<Item, 16, ITEMS, rocprim::block_store_method(Method), 4, 2>()),
   ...);
}

TEST_KERNEL(rocprim_moves) {
  using Method = rocprim::block_load_method;
  Fixture t(test);
  move_as_rocprim<Method::block_load_direct, Method::block_load_vectorize,
                  Method::block_load_transpose, Method::block_load_warp_transpose,
                  Method::block_load_striped>(t);
  t.read(t.items);
  t.row_through(t.memory, [&](Item* to) {
    rocprim::block_store_direct_blocked(thread_id(), to, t.items, t.valid);
  });
  u32 words[ITEMS];
  rocprim::block_load_direct_striped<THREADS>(thread_id(), t.input, words, t.valid, 7);
  t.row(words);
}

// Sorts words with their places, and then floats.
template <class SortPairs, class SortFloats>
AW_DEVICE void sort_with(const Case& test, SortPairs sort_pairs, SortFloats sort_floats) {
  Fixture t(test);
  u32 keys[ITEMS], places[ITEMS];
  f32 floats[ITEMS];
  for (int i = 0; i < ITEMS; ++i) {
    places[i] = thread_id() * ITEMS + i;
    keys[i] = t.input[places[i]];
    floats[i] = special_float(keys[i]);
  }
  sort_pairs(keys, places);
  t.row(keys), t.row(places);
  sort_floats(floats);
  for (int i = 0; i < ITEMS; ++i) keys[i] = bit_cast<u32>(floats[i]);
  t.row(keys);
}

TEST_KERNEL(cub_sorts) {
  using Sort = cub::BlockRadixSort<u32, THREADS, ITEMS, u32>;
  __shared__ Sort::TempStorage storage;
  sort_with(
      test, [&](auto& keys, auto& places) { Sort(storage).SortDescending(keys, places, 2, 7); },
      [](auto& floats) {
        cub::BlockRadixSort<f32, THREADS, ITEMS>().SortBlockedToStriped(floats);
      });
}

TEST_KERNEL(rocprim_sorts) {
  using Sort = rocprim::block_radix_sort<u32, 16, ITEMS, u32, 4, 2>;
  __shared__ Sort::storage_type storage;
  sort_with(
      test, [&](auto& keys, auto& places) { Sort().sort_desc(keys, places, storage, 2, 7); },
      [](auto& floats) {
        rocprim::block_radix_sort<f32, THREADS, ITEMS>().sort_to_striped(floats);
      });
}
