// Runs each warp primitive in every logical warp of `WIDTH` lanes in a block.
#include "harness.h"

using Team = Warp<WIDTH>;
constexpr int teams_in_warp = warp_size / WIDTH;
constexpr int teams = THREADS / warp_size * teams_in_warp;

AW_DEVICE int team_id() { return warp_id() * teams_in_warp + lane_id() / WIDTH; }
AW_DEVICE bool left_over() { return lane_id() >= teams_in_warp * WIDTH; }

TEST_KERNEL(sums) {
  if (left_over()) return;
  using Reduce = WarpReduce<Item, WIDTH>;
  using Scan = WarpScan<Item, WIDTH>;
  Table<Team> table(test, team_id());
  Reduce::Storage reduce;
  Scan::Storage scan;
  const Compose op{test.strays};
  const int lanes = table.valid_threads();
  const Item whole = table.one(), part = table.one(lanes);
  const bool flag = peek_word(whole) % 4 == 0;

  table.row(broadcast<WIDTH>(whole, lanes - 1));
  table.row(CALL(reduce, Reduce::reduce, part, op, lanes));
  table.row(CALL(reduce, Reduce::all_reduce, whole, op));
  table.row(CALL(reduce, Reduce::all_reduce, part, op, lanes));
  table.row(CALL(reduce, Reduce::head_segmented, whole, flag, op));
  table.row(CALL(reduce, Reduce::tail_segmented, whole, flag, op));
  table.row(CALL(scan, Scan::inclusive, whole, op));
  table.row(CALL(scan, Scan::exclusive, part, wrap(table.input[0]), op, lanes));
  const Scans<Item> sums = CALL(scan, Scan::scan, part, op, lanes);
  table.row(sums.inclusive);
  table.row(sums.exclusive);
  table.row(sums.aggregate);
  table.row(CALL(scan, Scan::segmented_inclusive, whole, flag, op));

  // Some targets have an instruction for each of these.
  const u32 word = peek_word(whole) * 4;
  table.row(WarpReduce<u32, WIDTH>::all_reduce(word, Plus{}));
  table.row(WarpReduce<i32, WIDTH>::all_reduce(word, Min{}));
  table.row(WarpReduce<u32, WIDTH>::all_reduce(word, Max{}));
}

TEST_KERNEL(moves) {
  if (left_over()) return;
  using Exchange = WarpExchange<Item, ITEMS, WIDTH>;
  Table<Team> table(test, team_id());
  move_tiles<WarpLoad<Item, ITEMS, WIDTH>, WarpStore<Item, ITEMS, WIDTH>, Exchange>(
      table, storage_for<Exchange::Storage, teams>(test, team_id()),
      static_cast<Item*>(test.scratch) + team_id() * (table.tile + 16));
}

TEST_KERNEL(sorts) {
  if (left_over()) return;
  using Sort = WarpSort<Item, ITEMS, WIDTH>;
  Table<Team> table(test, team_id());
  Sort::Storage storage;
  Item keys[ITEMS];
  u32 places[ITEMS];
  table.read(keys, table.valid);
  for (int i = 0; i < ITEMS; ++i) places[i] = Team::rank() * ITEMS + i;
  CALL(storage, Sort::sort_pairs, keys, places, ByLowBits{test.strays}, table.valid);
  table.row(keys);
  table.row(places);

  for (int i = 0; i < ITEMS; ++i) places[i] = table.input[Team::rank() * ITEMS + i];
  WarpSort<u32, ITEMS, WIDTH>::sort(places, Greater{});
  table.row(places);
}

TEST_KERNEL(batches) {
  if (left_over()) return;
  Table<Team> table(test, team_id());
  const Compose op{test.strays};
  // A lane's item of batch `b` is at `b + rank`, around the tile.
  const auto word = [&](int batch) { return table.input[(batch + Team::rank()) % table.tile]; };

  using Many = WarpBatchedReduce<Item, WIDTH + 3, WIDTH>;
  Many::Storage storage;
  Item items[WIDTH + 3], sums[Many::sums_each];
  for (int batch = 0; batch < WIDTH + 3; ++batch) items[batch] = wrap(word(batch));
  CALL(storage, Many::reduce_to_striped, items, sums, op);
  table.row(sums[0]);
  table.row(sums[1]);

  constexpr int few = lesser(WIDTH, 5);
  u32 words[few];
  for (int batch = 0; batch < few; ++batch) words[batch] = word(batch);
  table.row(WarpBatchedReduce<u32, few, WIDTH>::reduce(words, Plus{}));
}

// Each lane works on the first `Count` items of the tile, and reports the one at its own rank.
template <int Count>
AW_DEVICE void work_alone(Table<Team>& table, const Case& test) {
  const int valid = table.valid;
  Item items[Count];
  u32 places[Count];
  const auto run = [&](auto work) {
    for (int i = 0; i < Count; ++i) {
      items[i] = wrap(i < valid ? table.input[i] : 0), places[i] = i;
    }
    work();
    table.row(items[Team::rank() % Count]);
  };
  const Compose op{test.strays};
  const Item initial = wrap(table.input[0]);
  run([&] { items[0] = ThreadReduce::reduce(items, op, valid); });
  run([&] { ThreadScan::inclusive(items, op, valid); });
  run([&] { ThreadScan::inclusive_from(items, initial, op, valid); });
  run([&] { ThreadScan::exclusive(items, initial, op, valid); });
  run([&] { ThreadSort::sort_pairs(items, places, ByLowBits{test.strays}, valid); });
  table.row(places[Team::rank() % Count]);
}

TEST_KERNEL(alone) {
  if (left_over()) return;
  Table<Team> table(test, team_id());
  work_alone<5>(table, test);
  work_alone<18>(table, test);
}
