// Runs each block primitive in one block of `THREADS` threads.
#include "harness.h"

using Team = Block<THREADS>;

TEST_KERNEL(reduces) {
  using Reduce = BlockReduce<Item, THREADS, BlockMethod::METHOD>;
  auto& storage = storage_for<Reduce::Storage>(test);
  Table<Team> table(test, 0);
  const Compose op{test.strays};
  const int threads = table.valid_threads();
  Item items[ITEMS];

  table.row(CALL(storage, Reduce::reduce, table.one(), op));
  table.row(CALL(storage, Reduce::reduce, table.one(threads), op, threads));
  table.read(items);
  table.row(CALL(storage, Reduce::reduce, items, op));
  table.read(items, table.valid);
  table.row(CALL(storage, Reduce::all_reduce, items, op, table.valid));
  table.row(BlockReduce<u32, THREADS>::reduce(table.input[thread_id()], Plus{}));
}

TEST_KERNEL(scans) {
  using Scan = BlockScan<Item, THREADS, BlockMethod::METHOD>;
  auto& storage = storage_for<Scan::Storage>(test);
  Table<Team> table(test, 0);
  const Compose op{test.strays};
  const int valid = table.valid, threads = table.valid_threads();
  const Item initial = wrap(table.input[0]);
  Item items[ITEMS];
  const auto scan_tile = [&](auto scan) {
    table.read(items, valid);
    table.row(scan());
    table.row(items);
  };

  table.row(CALL(storage, Scan::inclusive, table.one(), op).value);
  const Scanned<Item> sums =
      CALL(storage, Scan::exclusive, table.one(threads), initial, op, threads);
  table.row(sums.value);
  table.row(sums.aggregate);
  scan_tile([&] { return CALL(storage, Scan::inclusive, items, op, valid); });
  scan_tile([&] { return CALL(storage, Scan::inclusive_from, items, initial, op, valid); });
  RunningPrefix<Item, Compose> prefix{initial, op};
  scan_tile([&] { return CALL(storage, Scan::exclusive_chained, items, prefix, op, valid); });
  scan_tile([&] { return CALL(storage, Scan::inclusive_chained, items, prefix, op, valid); });

  // Some targets have a way of their own for this.
  const auto plus =
      BlockScan<u32, THREADS>::exclusive(table.input[thread_id()], 7, Plus{}, threads);
  table.row(plus.value);
  table.row(plus.aggregate);
}

TEST_KERNEL(moves) {
  using Load = BlockLoad<Item, THREADS, ITEMS>;
  using Store = BlockStore<Item, THREADS, ITEMS>;
  using Exchange = BlockExchange<Item, THREADS, ITEMS>;
  auto& storage = storage_for<Exchange::Storage>(test);
  Table<Team> table(test, 0);
  Item* memory = static_cast<Item*>(test.scratch);
  move_tiles<Load, Store, Exchange>(table, storage, memory);

  Item items[ITEMS];
  table.read(items);
  CALL(storage, Exchange::blocked_to_warp_striped, items);
  table.row(items);
  table.row_through(memory, [&](Item* to) { Store::warp_striped(to, items); });
  table.read(items, 0);
  Load::warp_striped(memory, items, table.valid);
  CALL(storage, Exchange::warp_striped_to_blocked, items);
  table.row(items);

  table.read(items);
  table.row_through(
      memory, [&](Item* to) { CALL(storage, Store::warp_transposed, to, items, table.valid); });
  table.read(items, 0);
  CALL(storage, Load::warp_transposed, memory, items, table.valid);
  table.row(items);
  CALL(storage, Load::warp_transposed, memory, items, table.valid, wrap(7));
  table.row(items);
}

TEST_KERNEL(neighbours) {
  using Shuffle = BlockShuffle<Item, THREADS>;
  using Difference = BlockAdjacentDifference<Item, THREADS>;
  using Edges = BlockDiscontinuity<Item, THREADS>;
  auto& edges = storage_for<Edges::Storage>(test);
  auto& storage = reinterpret_cast<Shuffle::Storage&>(edges);
  Table<Team> table(test, 0);
  const Compose op{test.strays};
  const ByLowBits less{test.strays};
  const int valid = table.valid;
  const Item outer = wrap(table.input[0]);
  Item items[ITEMS];

  table.row(CALL(storage, Shuffle::offset, table.one(), 2));
  table.row(CALL(storage, Shuffle::rotate, table.one(), -valid));
  table.read(items);
  table.row(CALL(storage, Shuffle::up, items, outer));
  table.row(items);
  table.read(items);
  table.row(CALL(storage, Shuffle::down, items, outer));
  table.row(items);

  AW_NO_UNROLL
  for (int bounded = 0; bounded < 2; ++bounded) {
    const Item* beyond = bounded ? &outer : nullptr;
    u32 heads[ITEMS] = {}, tails[ITEMS] = {};
    table.read(items, valid);
    CALL(edges, Edges::heads, items, heads, less, valid, beyond);
    table.row(heads);
    CALL(edges, Edges::tails, items, tails, less, valid, beyond);
    table.row(tails);
    const auto with_place = [&](const Item& a, const Item& b, int place) {
      return 2 * place + less(a, b);
    };
    CALL(edges, Edges::heads_and_tails, items, heads, tails, with_place, valid, beyond, beyond);
    table.row(heads);
    table.row(tails);
    CALL(storage, Difference::left, items, items, op, valid, beyond);
    table.row(items);
    table.read(items, valid);
    CALL(storage, Difference::right, items, items, op, valid, beyond);
    table.row(items);
  }
}

TEST_KERNEL(merge_sorts) {
  using Sort = BlockMergeSort<Item, THREADS, ITEMS, u32>;
  auto& storage = storage_for<Sort::Storage>(test);
  Table<Team> table(test, 0);
  Item keys[ITEMS];
  u32 words[ITEMS];
  table.read(keys, table.valid);
  for (int i = 0; i < ITEMS; ++i) words[i] = thread_id() * ITEMS + i;
  CALL(storage, Sort::sort_pairs, keys, words, ByLowBits{test.strays}, table.valid);
  table.row(keys);
  table.row(words);

  BlockLoad<u32, THREADS, ITEMS>::direct(table.input, words);
  BlockMergeSort<u32, THREADS, ITEMS>::sort(words, Greater{});
  table.row(words);
}

TEST_KERNEL(radix_sorts) {
  using Sort = BlockRadixSort<u32, THREADS, ITEMS, Item, DIGIT_BITS>;
  auto& storage = storage_for<Sort::Storage>(test);
  Table<Team> table(test, 0);
  u32 keys[ITEMS];
  Item values[ITEMS];

  const BitRange ranges[] = {{0, 32}, {3, 12}, {32, 32}};
  AW_NO_UNROLL
  for (int i = 0; i < 6; ++i) {
    BlockLoad<u32, THREADS, ITEMS>::direct(table.input, keys);
    table.read(values);
    const SortOrder order = i % 2 ? SortOrder::descending : SortOrder::ascending;
    CALL(storage, Sort::sort_pairs, keys, values, order, table.valid, ranges[i / 2]);
    table.row(keys);
    table.row(values);
  }

  i64 wide[ITEMS];
  for (int i = 0; i < ITEMS; ++i) wide[i] = i32(table.input[thread_id() * ITEMS + i] * 4);
  BlockRadixSort<i64, THREADS, ITEMS, NoValue, DIGIT_BITS>::sort_to_striped(wide);
  for (int i = 0; i < ITEMS; ++i) keys[i] = wide[i];
  table.row(keys);

  int ranks[ITEMS];
  BlockLoad<u32, THREADS, ITEMS>::warp_striped(table.input, keys);
  Sort::Rank::rank(storage.rank, keys, ranks, [](u32 key) { return key % 8; });
  table.row(ranks);
  table.row(Sort::Rank::start_of(storage.rank, thread_id() % 8));
}

TEST_KERNEL(top_k) {
  using Pairs = BlockTopK<u32, THREADS, ITEMS, Item>;
  auto& storage = storage_for<Pairs::Storage>(test);
  Table<Team> table(test, 0);
  const int valid = table.valid, counts[] = {1, valid / 3, valid - 1, valid + 1};
  const u32 masks[] = {~0u, 0x30003, 0};
  u32 keys[ITEMS];
  Item values[ITEMS];

  AW_NO_UNROLL
  for (int i = 0; i < 12; ++i) {
    table.read(values);
    for (int j = 0; j < ITEMS; ++j) keys[j] = peek_word(values[j]) & masks[i / 4];
    const SortOrder order = (i + i / 4) % 2 ? SortOrder::descending : SortOrder::ascending;
    CALL(storage, Pairs::select_pairs, keys, values, counts[i % 4], order, valid);
    table.row(keys);
    table.row(values);
  }

  f32 floats[ITEMS];
  for (int i = 0; i < ITEMS; ++i) floats[i] = special_float(table.input[thread_id() * ITEMS + i]);
  BlockLoad<u32, THREADS, ITEMS>::direct(table.input, keys);
  BlockTopK<f32, THREADS, ITEMS, u32>::select_pairs(floats, keys, valid);
  table.row(keys);

  for (int i = 0; i < ITEMS; ++i) floats[i] = table.input[thread_id() * ITEMS + i] % 512 - 99.0f;
  BlockTopK<f32, THREADS, ITEMS>::select(floats, valid, SortOrder::ascending);
  for (int i = 0; i < ITEMS; ++i) keys[i] = floats[i] + 99;
  table.row(keys);
}

TEST_KERNEL(counts) {
  using Histogram = BlockHistogram<THREADS, 5>;
  using Decode = BlockRunLengthDecode<Item, THREADS, ITEMS>;
  __shared__ u32 counts[5];
  Histogram::Storage none;
  auto& storage = storage_for<Decode::Storage>(test);
  Table<Team> table(test, 0);
  int bins[ITEMS];
  u32 lengths[ITEMS];
  for (int i = 0; i < ITEMS; ++i) {
    bins[i] = table.input[thread_id() * ITEMS + i] % 7 - 1;
    lengths[i] = table.input[thread_id() * ITEMS + i] % 4;
  }

  CALL(none, Histogram::count, bins, counts, table.valid);
  table.row(counts[thread_id() % 5]);
  CALL(none, Histogram::add, bins, counts);
  table.row(counts[thread_id() % 5]);

  Item items[ITEMS];
  table.read(items);
  const Decode::Decoded decoded = CALL(storage, Decode::decode, items, lengths, table.valid);
  table.row(decoded.length);
  AW_NO_UNROLL
  for (int window = 0; window < 2; ++window) {
    u32 ranks[ITEMS] = {};
    table.read(items, 0);
    decoded.window(window * table.tile, items, ranks);
    table.row(items);
    table.row(ranks);
  }
}
