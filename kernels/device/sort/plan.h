// The queues of work that a sort fills as it goes. The host allocates room for the worst case.
#pragma once

#include "device/phases.h"
#include "device/sort/shape.h"
#include "warp/vote.h"

namespace anywarp::sort {

// A range that holds the right items, in the wrong order, and too many for one block to sort. A
// level numbers the tiles of all its buckets in one sequence, and `first_tile..end_tile` is in
// that.
struct Bucket {
  u64 begin, size;
  Side side;

  // Whether it needs no count: its codes are equal, or none of its places is wanted.
  bool is_known;

  // In a sort by words, its keys are word `depth`. It has come through `splits` splits by those.
  u8 splits;
  u32 depth;

  u32 first_tile, end_tile;
};

// What the count phase finds among a bucket's neighbouring codes. It stops looking once they are
// `unordered`. `continues` is for sorts by words: more words follow the bucket's first.
struct Found {
  static constexpr u32 rises = 1, falls = 2, ties = 4, continues = 8, unordered = rises | falls;

  template <class Code>
  static AW_DEVICE u32 between(const Code& before, const Code& after) {
    return before == after ? ties : before < after ? rises : falls;
  }

  // All that the warp's lanes have found between codes.
  static AW_DEVICE u32 in_warp(u32 found) {
    return any(found & rises) * rises | any(found & falls) * falls | any(found & ties) * ties;
  }
};

// What a bucket needs. All but `split` are in `device/sort/settle.h`.
enum class Step { copy_back, reverse, next_word, split };

template <class Data>
AW_DEVICE Step step_for(u32 found) {
  const bool has_ties = found & Found::ties;
  if (Data::has_words && has_ties) {
    if (found & Found::unordered) return Step::split;
    return found & Found::continues ? Step::next_word : Step::copy_back;
  }
  if (!(found & Found::falls)) return Step::copy_back;
  return found & Found::rises || (Data::stable && has_ties) ? Step::split : Step::reverse;
}

// A bucket in a level's queue. The count phase fills in the rest, and the scatter phase reads it.
struct QueuedBucket {
  Bucket bucket;
  u32 found;

  // Of its `DigitRule`.
  u32 digits, scale;
};

// What the blocks share about one level.
struct LevelState {
  // The number of buckets in the high half, and of their tiles in the low. So one atomic addition
  // gives a new bucket both its place in the queue and its `first_tile`.
  alignas(32) u64 sizes;
  Phase count, scan, scatter;
};

// Zero before the launch, as are the `LevelState`s that follow it. `root` is level 0's one bucket,
// `groups` the length of the queue of groups, and `tickets` counts those that `Finish` has drawn.
struct alignas(32) Header {
  QueuedBucket root;
  u32 groups, tickets;
};

static_assert(sizeof(QueuedBucket) == 48 && sizeof(ItemRange) == 16 && sizeof(Header) == 64 &&
              sizeof(LevelState) == 224);

// The level at which long segments enter.
inline constexpr int segments_level = 1;

struct Plan {
  Header* header;

  // The queues of buckets. A level reads one and fills the other.
  QueuedBucket* odd_buckets;
  QueuedBucket* even_buckets;

  // The queue for `Finish`: ranges that hold the right items, and that one block can sort.
  ItemRange* groups;

  // For each tile of the current level, its bucket's place in the queue.
  u32* bucket_of_tile;

  // A block counts a *range* of consecutive tiles. Both tables have `digits` columns. Row `t` of
  // the first is how many items have each digit in the range's tiles up to and including `t`. Row
  // `r` of the second is how many have it in all the ranges before `r`.
  u32* tile_counts;
  u64* range_prefixes;

  // The buckets' splitters. Each has `codes_a_tile` places for each of its tiles.
  void* codes;
  u32 codes_a_tile;

  // The most digits of any bucket: a power of two.
  u32 digits;

  // The items in a tile. A short input has shorter tiles than `Split` can take, so that every
  // processor gets one. It is a multiple of 64.
  u32 tile;

  // Whether the queues have been given segments, as if by a level 0 that had made them.
  u32 has_segments;

  // Only the places in `wanted_begin..wanted_end` need their final items.
  u64 wanted_begin, wanted_end;

  AW_DEVICE LevelState& state(int depth) const {
    return reinterpret_cast<LevelState*>(header + 1)[depth];
  }

  AW_DEVICE QueuedBucket* buckets(int depth) const {
    return depth == 0 ? &header->root : depth % 2 ? odd_buckets : even_buckets;
  }

  AW_DEVICE bool wants(u64 begin, u64 size) const {
    return begin < wanted_end && wanted_begin < begin + size;
  }

  AW_DEVICE u32& tile_count(u32 tile, u32 digit) const {
    return (tile_counts + digit)[u64(tile) * digits];
  }
  AW_DEVICE u64& range_prefix(u32 range, u32 digit) const {
    return range_prefixes[range * digits + digit];
  }

  template <class Code>
  AW_DEVICE Code* codes_of(const Bucket& bucket) const {
    return static_cast<Code*>(codes) + u64(bucket.first_tile) * codes_a_tile;
  }

  // A 64-bit division is a call. After one that only some lanes make, NVIDIA's compiler takes the
  // whole kernel for divergent, and gives up its uniform registers.
  AW_DEVICE u32 tiles(u64 size) const { return div_ceil(u32(div_ceil(size, 64)), tile / 64); }

  AW_DEVICE ItemRange items_of(const Bucket& bucket, u32 at) const {
    const u64 before = u64(at - bucket.first_tile) * tile;
    return {bucket.begin + before, u16(lesser(bucket.size - before, tile)), bucket.side,
            bucket.depth};
  }

  // Numbers the bucket's tiles.
  AW_DEVICE void add_bucket(int depth, Bucket bucket, u32 found = 0) const {
    const u32 count = tiles(bucket.size);
    const u64 at = target::atomic_add(&state(depth).sizes, u64(1) << 32 | count);
    bucket.first_tile = u32(at), bucket.end_tile = u32(at) + count;
    buckets(depth)[at >> 32] = {bucket, found, 0, 0};
  }

  AW_DEVICE void add_group(ItemRange group) const {
    groups[target::atomic_add(&header->groups, 1)] = group;
  }
};

// Queues a range of the caller's buffer, in a plan that `has_segments`.
template <class Data>
AW_DEVICE void add_segment(const Plan& plan, u64 begin, u64 size) {
  if (size <= SplitShape<Data>::capacity) return plan.add_group({begin, u16(size), Side::primary});
  plan.add_bucket(segments_level, {begin, size});
}

// A level's sizes, of which each block has a copy.
struct Level {
  int depth;
  u32 buckets, tiles;
  u32 tiles_in_range;

  AW_DEVICE u32 ranges() const { return div_ceil(tiles, tiles_in_range); }

  // How many items of the tiles before `tile` have `digit`.
  AW_DEVICE u64 count_before(const Plan& plan, u32 tile, u32 digit) const {
    // With no branch around the loads, those of several calls are in flight together.
    const u32 last = greater(tile, 1) - 1;
    const u64 through =
        plan.range_prefix(last / tiles_in_range, digit) + plan.tile_count(last, digit);
    return tile > 0 ? through : 0;
  }
};

}  // namespace anywarp::sort
