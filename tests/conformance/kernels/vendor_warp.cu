// Runs the warp primitives by the vendors' names, in each logical warp of `WIDTH` lanes.
#include <hipcub/hipcub.hpp>
#include <rocprim/warp/warp_scan.hpp>

#include "harness.h"

namespace cub = hipcub;
using Team = Warp<WIDTH>;

TEST_KERNEL(cub_warps) {
  using Reduce = cub::WarpReduce<Item, WIDTH>;
  using Scan = cub::WarpScan<Item, WIDTH>;
  using Load = cub::WarpLoad<u32, ITEMS, cub::WARP_LOAD_TRANSPOSE, WIDTH>;
  using Store = cub::WarpStore<Item, ITEMS, cub::WARP_STORE_VECTORIZE, WIDTH>;
  __shared__ Reduce::TempStorage reduce[THREADS / WIDTH];
  __shared__ Scan::TempStorage scan[THREADS / WIDTH];
  __shared__ Load::TempStorage load[THREADS / WIDTH];
  const int team = thread_id() / WIDTH;
  Table<Team> table(test, team);
  const Compose op{test.strays};
  const Item one = table.one(), initial = wrap(table.input[0]);
  Item out, other, items[ITEMS];

  table.row(Reduce(reduce[team]).Reduce(one, op, table.valid_threads()));
  table.row(Reduce(reduce[team]).HeadSegmentedReduce(one, Team::rank() == 3, op));
  Scan(scan[team]).InclusiveScan(one, out, op, other);
  table.row(out), table.row(other);
  Scan(scan[team]).ExclusiveScan(one, out, initial, op, other);
  table.row(out), table.row(other);
  table.row(Scan(scan[team]).Broadcast(one, 2));

  u32 word = peek_word(one), words[ITEMS];
  cub::WarpScan<u32, WIDTH>::TempStorage scan_words;
  cub::WarpReduce<u32, WIDTH>::TempStorage reduce_words;
  table.row(cub::WarpReduce<u32, WIDTH>(reduce_words).Sum(word));
  cub::WarpScan<u32, WIDTH>(scan_words).ExclusiveSum(word, word);
  table.row(word);

  Load(load[team]).Load(table.input, words, table.valid, 7);
  table.row(words);
  table.read(items);
  table.row_through(static_cast<Item*>(test.scratch) + team * table.tile,
                    [&](Item* to) { Store().Store(to, items, table.valid); });
}

TEST_KERNEL(rocprim_warps) {
  using Reduce = rocprim::warp_reduce<Item, WIDTH>;
  using Scan = rocprim::warp_scan<Item, WIDTH>;
  using Load = rocprim::warp_load<u32, ITEMS, WIDTH>;
  using Store =
      rocprim::warp_store<Item, ITEMS, WIDTH, rocprim::warp_store_method::warp_store_transpose>;
  __shared__ Reduce::storage_type reduce[THREADS / WIDTH];
  __shared__ Scan::storage_type scan[THREADS / WIDTH];
  __shared__ Load::storage_type load[THREADS / WIDTH];
  __shared__ Store::storage_type store[THREADS / WIDTH];
  const int team = rocprim::flat_block_thread_id() / WIDTH;
  Table<Team> table(test, team);
  const Compose op{test.strays};
  const Item one = table.one(), initial = wrap(table.input[0]);
  Item out, other, items[ITEMS];

  Reduce().reduce(one, out, table.valid_threads(), reduce[team], op);
  table.row(out);
  Reduce().head_segmented_reduce(one, out, Team::rank() == 3, reduce[team], op);
  table.row(out);
  Scan().inclusive_scan(one, out, other, scan[team], op);
  table.row(out), table.row(other);
  Scan().exclusive_scan(one, out, initial, other, scan[team], op);
  table.row(out), table.row(other);
  table.row(Scan().broadcast(one, 2, scan[team]));

  u32 word = peek_word(one), total, words[ITEMS];
  rocprim::warp_scan<u32, WIDTH>::storage_type scan_words;
  rocprim::warp_reduce<u32, WIDTH>::storage_type reduce_words;
  rocprim::warp_reduce<u32, WIDTH>().reduce(word, total, reduce_words);
  table.row(total);
  rocprim::warp_scan<u32, WIDTH>().exclusive_scan(word, word, 0, scan_words);
  table.row(word);

  Load().load(table.input, words, table.valid, 7, load[team]);
  table.row(words);
  table.read(items);
  table.row_through(static_cast<Item*>(test.scratch) + team * table.tile,
                    [&](Item* to) { Store().store(to, items, table.valid, store[team]); });
}
