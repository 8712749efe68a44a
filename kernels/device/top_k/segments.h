// The first `k` items of a sort of each segment, for a small `k`, with no block-wide work.
//
// A warp loads as many whole segments as fit its window, and a tournament writes their results. A
// segment that is longer, or that would take too many rounds, passes through a pool instead.
//
// One warp would take too long over a segment of millions. So `FindMinima` first stores the least
// code of each *chunk*, a window's worth, of such a segment. The first `k` keys lie in the `k`
// chunks with the least of those, and the warp reads only these and the segment's ragged ends.
#pragma once

#include "block/merge_path.h"
#include "device/segments/offsets.h"
#include "device/top_k/tournament.h"
#include "device/top_k/warp_pool.h"
#include "device/top_k/words.h"
#include "tuning/chosen.h"
#include "warp/scan.h"

namespace anywarp::top_k {

// What both kernels are given.
template <class OrderType, class Input, class Offsets>
struct Segments {
  using Order = OrderType;
  using Key = typename Input::Item;
  using Code = typename Order::Code;
  using Shape = tuning::SegmentedTopK;
  static constexpr int items =
      floor_power_of_two(lesser(Shape::bytes / greatest(sizeof(Key), sizeof(Code)), 32));
  static constexpr int chunk = items * warp_size, warps = Shape::threads / warp_size;
  static_assert(Shape::blocks > 0, "a row of tuning has threads, bytes and blocks");

  Input input;
  Offsets offsets;
  Order order;

  // A segment with more than `longest_plain` items has `minima`.
  u64 longest_plain;
  Code* minima;

  // How many segments, or chunks, a warp takes at a time: at most one for each lane.
  u32 batch;

  // Calls `work(first)` with the start of each of the warp's batches, among `count`.
  template <class Work>
  AW_DEVICE void for_each_batch(u64 count, Work work) const {
    AW_NO_UNROLL
    for (u64 first = (block_id() * warps + warp_id()) * batch; first < count;
         first += blocks_in_grid() * warps * batch) {
      work(first);
    }
  }
};

template <class Segments>
struct FindMinima {
  using Code = typename Segments::Code;
  using Storage = NoStorage;
  static constexpr int threads = Segments::Shape::threads, blocks = Segments::Shape::blocks;
  static constexpr int tile = Segments::chunk;

  Segments segments;

  AW_DEVICE void run(Storage&) {
    const u64 chunks = segments.input.open() / tile, count = segments.offsets.open();
    segments.for_each_batch(count > 0 ? chunks : 0, [&](u64 first) {
      const u64 own = first + lane_id();
      const bool is_needed =
          lane_id() < segments.batch && own < chunks && is_in_long(own * tile, count);
      AW_NO_UNROLL
      for (LaneMask needed = ballot(is_needed); needed != 0; needed &= needed - 1) {
        find(first + lowest_lane(needed));
      }
    });
  }

 private:
  AW_DEVICE bool is_in_long(u64 item, u64 count) const {
    const auto& offsets = segments.offsets;
    const u64 next = partition_point(u64(1), count, [&](u64 i) { return offsets.at(i) <= item; });
    const u64 begin = offsets.at(next - 1), end = offsets.at(next);
    return begin <= item && item + tile <= end && end - begin > segments.longest_plain;
  }

  AW_DEVICE void find(u64 chunk) const {
    constexpr int items = Segments::items;
    constexpr int width = floor_power_of_two(lesser(items, 16 / decltype(segments.input)::widest));
    typename Segments::Key keys[items] = {};
    load_all<width, width * warp_size>(segments.input, chunk * tile + lane_id() * width, keys);
    Code least = ~Code(0);
    AW_UNROLL
    for (int i = 0; i < items; ++i) least = lesser(least, segments.order.encode(keys[i]));
    least = WarpReduce<Code>::reduce(least, Min{});
    if (lane_id() == 0) segments.minima[chunk] = least;
  }
};

template <class Segments, class Index, class Output, class Sizes>
struct SelectInSegments {
 private:
  using Code = typename Segments::Code;
  using Words = top_k::Words<typename Segments::Order, Index>;
  using Word = typename Words::Word;
  using Game = Tournament<Code, Segments::items>;
  using Pool = WarpPool<Words>;

 public:
  static constexpr int threads = Segments::Shape::threads, blocks = Segments::Shape::blocks;
  static constexpr int tile = Game::window;

  struct WarpStorage {
    typename Game::Storage game;
    typename Pool::Storage pool;
    u32 chunks[Pool::most];
  };
  struct Storage {
    WarpStorage warps[Segments::warps];
  };

  Segments segments;
  Output output;
  Sizes sizes;
  u32 k;

  // The number of results, and where each segment's start. That is null if all have as many.
  Length found;
  const u64* places;
  Fault too_short;

  AW_DEVICE void run(Storage& storage) {
    const u64 length = segments.input.open(), count = segments.offsets.open(), room = found.get();
    const bool fits = open_for(output, room, too_short) && open_for(sizes, count, too_short);
    WarpStorage& own = storage.warps[warp_id()];
    Game::fill_gaps(own.game);
    segments.for_each_batch(fits ? count : 0, [&](u64 first) {
      const int batch = lesser(count - first, segments.batch);
      const u64 segment = first + lesser(lane_id(), batch - 1);
      const u64 begin = segments.offsets.at(segment), end = segments.offsets.at(segment + 1);
      const u64 kept = lesser(end - begin, k), place = places ? places[segment] : segment * kept;
      if (any(begin > end || end > length || place + kept > room)) return segments.offsets.refuse();
      if (lane_id() < batch) sizes.put(segment, kept);
      run_batch(own, {begin, lane_id() < batch ? end - begin : 0, place}, batch);
    });
  }

 private:
  struct Segment {
    u64 begin, size, place;

    AW_DEVICE Segment of_lane(int lane) const {
      return {shuffle(begin, lane), shuffle(size, lane), shuffle(place, lane)};
    }
  };

  // Each of the first `batch` lanes has a segment.
  AW_DEVICE void run_batch(WarpStorage& storage, const Segment& own, int batch) const {
    // A pool takes about as long as this many rounds.
    constexpr int most_rounds = 24;
    const u32 size = lesser(own.size, tile + 1), needed = div_ceil(size, Segments::items);
    const int lanes = needed * lesser(size, k) > most_rounds * warp_size ? warp_size + 1 : needed;
    const int through = WarpScan<int>::inclusive(lanes, Plus{});
    AW_NO_UNROLL
    for (int next = 0, before = 0; next < batch; before = shuffle(through, next - 1)) {
      const int end = count_lanes(ballot(through - before <= warp_size));
      if (end > next) {
        select_short(storage, own, next, end, lanes, through - before);
      } else {
        select_long(storage, own.of_lane(next));
      }
      next = greater(end, next + 1);
    }
  }

  // Takes the segments of lanes `first..end`. The caller's needs `lanes`, and `through` with those
  // before it. Teams share out any lanes that are spare.
  AW_DEVICE void select_short(WarpStorage& storage, const Segment& own, int first, int end,
                              int lanes, int through) const {
    const int needed = shuffle(through, end - 1);
    if (needed == 0) return;
    const int factor = warp_size / u32(needed);
    const bool is_in_window = first <= lane_id() && lane_id() < end;
    const int longest = WarpReduce<int>::all_reduce(is_in_window ? int(own.size) : 0, Max{});
    const u64 start = shuffle(own.begin, first);
    const int count =
        shuffle(int(own.begin + own.size - start), highest_lane(ballot(is_in_window && lanes > 0)));
    load_keys(storage, start, count);

    int owner = 0;
    AW_UNROLL
    for (int step = warp_size / 2; step > 0; step /= 2) {
      if (shuffle(through, owner + step - 1) * factor <= lane_id()) owner += step;
    }
    Segment segment = own.of_lane(owner);
    const int size = shuffle(lanes, owner) * factor, last = shuffle(through, owner) * factor;
    typename Game::Team team = {last - size, size, int(segment.begin - start), int(segment.size)};
    if (lane_id() >= needed * factor) team = {lane_id(), 1, 0, 0};
    Game game(storage.game, team, div_ceil(longest, Segments::items) * factor);

    // The team's lanes take the results in turn, and write them together.
    const int rounds = lesser(longest, k), kept = lesser(team.size, k);
    Word word(0);
    AW_NO_UNROLL
    for (int round = 1, turn = 0;; ++round) {
      const auto least = game.least();
      if (turn++ == game.rank()) word = Words::word(least.code, least.place);
      if (round <= kept && (turn == team.lanes || round == kept)) {
        if (game.rank() < turn) write(segment, round - turn + game.rank(), word);
        turn = 0;
      }
      if (round == rounds) return;
      game.take();
    }
  }

  AW_DEVICE void select_long(WarpStorage& storage, const Segment& segment) const {
    const u64 end = segment.begin + segment.size;
    const u64 first_chunk = div_ceil(segment.begin, tile), end_chunk = end / tile;
    const bool has_minima = segment.size > segments.longest_plain;
    // With minima, the first pass chooses among those. Both passes share one copy of the pool's
    // code.
    AW_NO_UNROLL
    for (bool chooses = has_minima;; chooses = false) {
      const u64 begin = chooses ? first_chunk : segment.begin, stop = chooses ? end_chunk : end;
      const bool skips = has_minima && !chooses;
      Pool pool{storage.pool, int(k)};
      AW_NO_UNROLL
      for (u32 i = 0; i < (skips ? k + 2 : div_ceil(stop - begin, tile)); ++i) {
        u64 from = begin + u64(i) * tile, to = stop;
        if (skips && i == 0) to = first_chunk * tile;
        if (skips && i > 0) from = (i > k ? end_chunk : first_chunk + storage.chunks[i - 1]) * tile;
        const int count = lesser(to - from, tile);
        if (chooses) {
          Game::load(storage.game, Slice<Code>{segments.minima}, from, count, Identity{});
        } else {
          load_keys(storage, from, count);
        }
        pool.offer(from - begin, count, [&](int at) { return Game::code_at(storage.game, at); });
      }
      pool.trim(chooses ? k : pool.sorted_together());
      if (!chooses) pool.sort();
      AW_NO_UNROLL
      for (int i = lane_id(); i < pool.count; i += warp_size) {
        const Word word = storage.pool.words[i];
        chooses ? void(storage.chunks[i] = Words::index_of(word)) : write(segment, i, word);
      }
      Warp<>::sync();  // Shows the chunks, and the pool is free again.
      if (!chooses) return;
    }
  }

  AW_DEVICE void load_keys(WarpStorage& storage, u64 first, int count) const {
    Game::load(storage.game, segments.input, first, count,
               [&](const auto& key) { return segments.order.encode(key); });
  }

  AW_DEVICE void write(const Segment& segment, int rank, const Word& word) const {
    using Pair = typename Output::Item;
    output.put(segment.place + rank,
               Words::template result<Pair>(segments.order, segments.input, segment.begin, word));
  }
};

}  // namespace anywarp::top_k
