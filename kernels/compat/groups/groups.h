// The cooperative groups, and how they are partitioned, at any warp width.
#pragma once

#include "compat/std/base.h"
#include "dialect/warp.h"
#include "where.h"

// hipRTC has a smaller version of its own.
#ifdef AW_HAS_HIP_NAMES
#define cooperative_groups anywarp_cooperative_groups
#endif

namespace cooperative_groups {

namespace detail {

using namespace anywarp;

AW_DEVICE dim3 as_dim3(Dim3 v) { return dim3(v.x, v.y, v.z); }

// The lane of `lanes` that has this rank among them.
AW_DEVICE int lane_of(LaneMask lanes, u32 rank) {
  for (; rank > 0; --rank) lanes &= lanes - 1;
  return lowest_lane(lanes);
}

// The lanes of this warp that the block has threads for.
AW_DEVICE LaneMask lanes_in_block() {
  return first_lanes(lesser(threads_in_block() - warp_id() * warp_size, warp_size));
}

// A tile wider than a warp has no barrier in hardware, so its warps count their arrivals. The tiles
// of every size form a binary tree, whose nodes are numbered from 1.
struct WideTiles {
  static constexpr int most_threads = 1024;

  AW_DEVICE static u32* arrivals() {
    AW_SHARED u32 counts[most_threads / warp_size];
    return counts;
  }

  // The whole block calls it. The first barrier lets earlier tiles finish with the counts.
  AW_DEVICE static void clear(AW_ONLY_CALLER) {
    target::sync_block(AW_PASS_ONLY_CALLER);
    if (thread_id() < most_threads / warp_size) arrivals()[thread_id()] = 0;
    target::sync_block(AW_PASS_ONLY_CALLER);
  }

  AW_DEVICE static void sync(u32 size AW_CALLER) {
    u32* const count = arrivals() + (most_threads + thread_id()) / size;
    const u32 warps = size / warp_size;
    target::sync_warp(all_lanes AW_PASS_CALLER);
    if (lane_id() == 0) {
      __threadfence_block();
      const u32 last = target::atomic_add(count, 1) | (warps - 1);
      while (int(target::peek(count) - last) <= 0) target::pause(AW_PASS_ONLY_CALLER);
      __threadfence_block();
    }
    target::sync_warp(all_lanes AW_PASS_CALLER);
  }

  AW_DEVICE static u32* mailboxes() {
    AW_SHARED u32 words[most_threads];
    return words;
  }

  // The `value` of the thread of rank `from`. The second barrier keeps a word until it has been
  // read.
  template <class T>
  AW_DEVICE static T read(u32 size, T value, u32 from AW_CALLER) {
    u32 words[div_ceil(sizeof(T), sizeof(u32))] = {};
    target::copy_bytes<sizeof(T)>(words, &value);
    for (u32& word : words) {
      target::post(mailboxes() + thread_id(), word);
      sync(size AW_PASS_CALLER);
      word = target::peek(mailboxes() + thread_id() / size * size + from);
      sync(size AW_PASS_CALLER);
    }
    target::copy_bytes<sizeof(T)>(&value, words);
    return value;
  }
};

}  // namespace detail

// Any group within a warp, or the whole block.
class thread_group {
 public:
  AW_DEVICE thread_group(anywarp::LaneMask lanes, unsigned size, unsigned rank)
      : lanes_(lanes), size_(size), rank_(rank) {}

  AW_DEVICE unsigned size() const { return size_; }
  AW_DEVICE unsigned num_threads() const { return size_; }
  AW_DEVICE unsigned thread_rank() const { return rank_; }
  AW_DEVICE bool is_valid() const { return true; }
  AW_DEVICE void sync(AW_ONLY_CALLER) const {
    if (lanes_) return anywarp::target::sync_warp(lanes_ AW_PASS_CALLER);
    anywarp::target::sync_block(AW_PASS_ONLY_CALLER);
  }

  // Its lanes of this warp, or none if it is the block.
  anywarp::LaneMask lanes_;

 private:
  unsigned size_, rank_;
};

class thread_block : public thread_group {
 public:
  AW_DEVICE thread_block() : thread_group(0, size(), thread_rank()) {}

  AW_DEVICE static unsigned size() { return anywarp::threads_in_block(); }
  AW_DEVICE static unsigned num_threads() { return size(); }
  AW_DEVICE static unsigned thread_rank() { return anywarp::thread_id(); }
  AW_DEVICE static dim3 thread_index() { return detail::as_dim3(anywarp::target::thread_index()); }
  AW_DEVICE static dim3 group_index() { return detail::as_dim3(anywarp::target::block_index()); }
  AW_DEVICE static dim3 dim_threads() { return detail::as_dim3(anywarp::target::block_dim()); }
  AW_DEVICE static dim3 group_dim() { return dim_threads(); }
  AW_DEVICE static void sync(AW_ONLY_CALLER) { anywarp::target::sync_block(AW_PASS_ONLY_CALLER); }
};

// Tiles wider than a warp find their own shared memory.
template <unsigned MaxBlockSize = 1024>
struct block_tile_memory {};

AW_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned MaxBlockSize>
AW_DEVICE thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
  return {};
}

class grid_group {
 public:
  AW_DEVICE static anywarp::u64 num_blocks() { return anywarp::blocks_in_grid(); }
  AW_DEVICE static anywarp::u64 block_rank() { return anywarp::block_id(); }
  AW_DEVICE static anywarp::u64 size() { return num_blocks() * thread_block::size(); }
  AW_DEVICE static anywarp::u64 num_threads() { return size(); }
  AW_DEVICE static anywarp::u64 thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  AW_DEVICE static dim3 block_index() { return thread_block::group_index(); }
  AW_DEVICE static dim3 dim_blocks() { return detail::as_dim3(anywarp::target::grid_dim()); }
  AW_DEVICE static dim3 group_dim() { return dim_blocks(); }
  // Whether it can be synchronised.
  AW_DEVICE static bool is_valid() { return false; }

  template <bool IsCooperative = false>
  AW_DEVICE static void sync() {
    static_assert(IsCooperative,
                  "anywarp has no cooperative launch, so a grid has no barrier: use two kernels");
  }
};

AW_DEVICE grid_group this_grid() { return {}; }

namespace detail {

// A group whose threads exchange values: a tile of `Size` threads, or with 0 any lanes of a warp.
template <unsigned Size>
class Exchanging : public thread_group {
  static constexpr bool is_wide = Size > warp_size;

 public:
  AW_DEVICE Exchanging(thread_group group, unsigned meta_rank, unsigned meta_size)
      : thread_group(group), meta_rank_(meta_rank), meta_size_(meta_size) {}

  AW_DEVICE unsigned meta_group_rank() const { return meta_rank_; }
  AW_DEVICE unsigned meta_group_size() const { return meta_size_; }

  AW_DEVICE void sync(AW_ONLY_CALLER) const {
    if constexpr (is_wide) {
      WideTiles::sync(Size AW_PASS_CALLER);
    } else {
      target::sync_warp(lanes_ AW_PASS_CALLER);
    }
  }

  template <class T>
  AW_DEVICE T shfl(T value, unsigned from AW_CALLER) const {
    if constexpr (is_wide) {
      return WideTiles::read(Size, value, from % Size AW_PASS_CALLER);
    } else if constexpr (Size > 0) {
      return dialect::shfl(lanes_, value, from, Size AW_PASS_CALLER);
    } else {
      return dialect::read_lane(lanes_, value, lane_of(lanes_, from % size()) AW_PASS_CALLER);
    }
  }
  // A thread that would read outside the group keeps its value.
  template <class T>
  AW_DEVICE T shfl_up(T value, unsigned distance AW_CALLER) const {
    const unsigned rank = thread_rank();
    return shfl(value, distance <= rank ? rank - distance : rank AW_PASS_CALLER);
  }
  template <class T>
  AW_DEVICE T shfl_down(T value, unsigned distance AW_CALLER) const {
    const unsigned rank = thread_rank();
    return shfl(value, distance < size() - rank ? rank + distance : rank AW_PASS_CALLER);
  }
  template <class T>
  AW_DEVICE T shfl_xor(T value, unsigned bits AW_CALLER) const {
    if (Size > 0 && bits < lesser(Size, warp_size)) {
      return dialect::shfl_xor(lanes_, value, bits, warp_size AW_PASS_CALLER);
    }
    const unsigned rank = thread_rank();
    return shfl(value, (rank ^ bits) < size() ? rank ^ bits : rank AW_PASS_CALLER);
  }

  AW_DEVICE int any(int vote AW_CALLER) const {
    int found = dialect::any(lanes_, vote AW_PASS_CALLER);
    if constexpr (is_wide) {
      for (unsigned bit = warp_size; bit < Size; bit *= 2)
        found |= shfl_xor(found, bit AW_PASS_CALLER);
    }
    return found;
  }
  AW_DEVICE int all(int vote AW_CALLER) const { return !any(!vote AW_PASS_CALLER); }

  // These three have a bit for each rank.
  AW_DEVICE LaneMask ballot(int vote AW_CALLER) const {
    return by_rank(dialect::ballot(lanes_, vote AW_PASS_CALLER));
  }
  template <class T>
  AW_DEVICE LaneMask match_any(T value AW_CALLER) const {
    return by_rank(dialect::match_any(lanes_, value AW_PASS_CALLER));
  }
  template <class T>
  AW_DEVICE LaneMask match_all(T value, int& agree AW_CALLER) const {
    return by_rank(dialect::match_all(lanes_, value, &agree AW_PASS_CALLER));
  }

 private:
  AW_DEVICE LaneMask by_rank(LaneMask votes) const {
    static_assert(!is_wide, "a tile wider than a warp has no ballot and no match");
    if constexpr (Size > 0) return votes >> (lane_id() - thread_rank());
    LaneMask packed = 0;
    for (; votes; votes &= votes - 1) {
      packed |= LaneMask(1) << count_lanes(lanes_ & first_lanes(lowest_lane(votes)));
    }
    return packed;
  }

  unsigned meta_rank_, meta_size_;
};

AW_DEVICE thread_group group_of(LaneMask lanes) {
  return {lanes, unsigned(count_lanes(lanes)),
          unsigned(count_lanes(lanes & first_lanes(lane_id())))};
}

// The caller's tile, where the block is cut into tiles of `size`, a power of two.
AW_DEVICE thread_group tile_of(u32 size) {
  const u32 rank = thread_id() % size, width = lesser(size, warp_size);
  return {LaneMask(first_lanes(width) << (lane_id() & -width)), size, rank};
}

}  // namespace detail

class coalesced_group : public detail::Exchanging<0> {
 public:
  using Exchanging::Exchanging;
};

template <unsigned Size, class Parent = void>
class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void> : public detail::Exchanging<Size> {
  static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0,
                "a tile's size is a power of two, up to 1024");

 public:
  AW_DEVICE thread_block_tile(unsigned meta_rank, unsigned meta_size)
      : detail::Exchanging<Size>(detail::tile_of(Size), meta_rank, meta_size) {}

  AW_DEVICE static constexpr unsigned size() { return Size; }
  AW_DEVICE static constexpr unsigned num_threads() { return Size; }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size, void> {
 public:
  using thread_block_tile<Size, void>::thread_block_tile;
};

template <unsigned Size, class Parent>
AW_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent AW_CALLER) {
  if constexpr (Size > anywarp::warp_size && anywarp::is_same<Parent, thread_block>) {
    detail::WideTiles::clear(AW_PASS_ONLY_CALLER);
  }
  return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}

// `size` is at most a warp's.
AW_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  using namespace detail;
  const unsigned tile = parent.thread_rank() / size, tiles = div_ceil(parent.size(), size);
  if (!parent.lanes_ || parent.size() > warp_size)
    return {group_of(tile_of(size).lanes_ & lanes_in_block()), tile, tiles};
  const unsigned last = lesser(tile * size + size, parent.size()) - 1;
  const LaneMask span = first_lanes(lane_of(parent.lanes_, last) + 1) &
                        ~first_lanes(lane_of(parent.lanes_, tile * size));
  return {group_of(parent.lanes_ & span), tile, tiles};
}

AW_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }

AW_DEVICE coalesced_group coalesced_threads(AW_ONLY_CALLER) {
  return {detail::group_of(anywarp::dialect::active_lanes(AW_PASS_ONLY_CALLER)), 0, 1};
}

// The groups are ranked by their first lanes.
template <unsigned Size, class Label>
AW_DEVICE coalesced_group labeled_partition(const detail::Exchanging<Size>& parent,
                                            Label label AW_CALLER) {
  using namespace detail;
  static_assert(Size <= warp_size, "a tile wider than a warp cannot be partitioned by label");
  const LaneMask peers = dialect::match_any(parent.lanes_, label AW_PASS_CALLER);
  const int first = lowest_lane(peers);
  const LaneMask firsts = target::ballot(parent.lanes_, lane_id() == first AW_PASS_CALLER);
  return {group_of(peers), unsigned(count_lanes(firsts & first_lanes(first))),
          unsigned(count_lanes(firsts))};
}
template <unsigned Size>
AW_DEVICE coalesced_group binary_partition(const detail::Exchanging<Size>& parent,
                                           bool side AW_CALLER) {
  return {labeled_partition(parent, int(side) AW_PASS_CALLER), side, 2};
}

template <class Group>
AW_DEVICE void sync(const Group& group AW_CALLER) {
  group.sync(AW_PASS_ONLY_CALLER);
}
template <bool IsCooperative = false>
AW_DEVICE void sync(const grid_group&) {
  grid_group::sync<IsCooperative>();
}
template <class Group>
AW_DEVICE auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
AW_DEVICE auto group_size(const Group& group) {
  return group.size();
}

}  // namespace cooperative_groups
