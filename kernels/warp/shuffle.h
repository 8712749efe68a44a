// Moves an item of any type between the lanes of a hardware warp, a word at a time.
//
// Every lane of `members` makes the same call. What is read from a lane outside `members`, or
// outside the warp, is unspecified.
#pragma once

#include "item.h"
#include "warp/thread.h"
#include "where.h"

namespace anywarp {
namespace detail {

template <class T, class Move>
AW_DEVICE T move_words(const T& item, Move move) {
  constexpr int count = div_ceil(sizeof(T), sizeof(u32));
  u32 words[count];
  words[count - 1] = 0;
  target::copy_bytes<sizeof(T)>(words, &item);
  repeat<T, count>([&](int i) { words[i] = move(words[i]); });
  T moved;
  target::copy_bytes<sizeof(T)>(&moved, words);
  return moved;
}

// Apart, since the padding after the flag would be packed and unpacked byte by byte.
template <class T, class Move>
AW_DEVICE Option<T> move_words(const Option<T>& item, Move move) {
  return {move_words(item.value, move), move(bool(item.present)) != 0};
}

}  // namespace detail

// The item of lane `lane`.
template <class T>
AW_DEVICE T shuffle(const T& item, int lane, LaneMask members = all_lanes) {
  return detail::move_words(item, [=](u32 word) { return target::shuffle(members, word, lane); });
}

// The item of the lane `distance` before the caller's.
template <class T>
AW_DEVICE T shuffle_up(const T& item, int distance, LaneMask members = all_lanes) {
  return detail::move_words(item,
                            [=](u32 word) { return target::shuffle_up(members, word, distance); });
}

// The item of the lane `distance` after the caller's.
template <class T>
AW_DEVICE T shuffle_down(const T& item, int distance, LaneMask members = all_lanes) {
  return detail::move_words(
      item, [=](u32 word) { return target::shuffle_down(members, word, distance); });
}

// The item of the lane whose id differs from the caller's in `bits`.
template <class T>
AW_DEVICE T shuffle_xor(const T& item, int bits, LaneMask members = all_lanes) {
  return detail::move_words(item,
                            [=](u32 word) { return target::shuffle_xor(members, word, bits); });
}

// The `item` of the lane before the caller's. The first lane gets the last lane's `wrapped`, which
// in a tile that lies in rounds is its item of the round before. The whole warp calls.
template <class T>
AW_DEVICE T shuffle_previous(const T& item, const T& wrapped) {
  const bool wraps = lane_id() == warp_size - 1;
  return shuffle(choose(wraps, wrapped, item), (lane_id() + warp_size - 1) % warp_size);
}

// The item of the lane at `rank` in the caller's logical warp.
template <int Width = warp_size, class T>
AW_DEVICE T broadcast(const T& item, int rank) {
  return shuffle(item, Warp<Width>::first_lane() + rank, Warp<Width>::members());
}

}  // namespace anywarp
