// CUDA's collectives with a mask, at any warp width.
#pragma once

#include "target.h"

namespace anywarp::dialect {

// The 32-bit mask `0xffffffff` is how kernels say "every lane", so it means that in a wider warp
// too.
struct Mask {
  target::LaneMask lanes;

  template <class Bits>
  AW_DEVICE Mask(Bits bits)
      : lanes(sizeof(Bits) == sizeof(u32) && u32(bits) == ~0u ? ~target::LaneMask(0) : bits) {}
};

template <class T>
AW_DEVICE T read_lane(Mask mask, T value, int lane AW_CALLER) {
  u32 words[(sizeof(T) + sizeof(u32) - 1) / sizeof(u32)] = {};
  target::copy_bytes<sizeof(T)>(words, &value);
  for (u32& word : words) word = target::shuffle(mask.lanes, word, lane AW_PASS_CALLER);
  target::copy_bytes<sizeof(T)>(&value, words);
  return value;
}

// The warp is cut into parts of `width` lanes. A lane that would read outside its own part keeps
// its value, though `shfl_xor` may read an earlier part.
template <class T>
AW_DEVICE T shfl(Mask mask, T value, int from, int width = target::warp_size AW_CALLER) {
  return read_lane(mask, value, (target::lane() & -width) | (from & (width - 1)) AW_PASS_CALLER);
}
template <class T>
AW_DEVICE T shfl_up(Mask mask, T value, u32 distance, int width = target::warp_size AW_CALLER) {
  const u32 lane = target::lane();
  const bool inside = (lane & (width - 1)) >= distance;
  return read_lane(mask, value, inside ? lane - distance : lane AW_PASS_CALLER);
}
template <class T>
AW_DEVICE T shfl_down(Mask mask, T value, u32 distance, int width = target::warp_size AW_CALLER) {
  const u32 lane = target::lane();
  const bool inside = distance < width - (lane & (width - 1));
  return read_lane(mask, value, inside ? lane + distance : lane AW_PASS_CALLER);
}
template <class T>
AW_DEVICE T shfl_xor(Mask mask, T value, int bits, int width = target::warp_size AW_CALLER) {
  const int lane = target::lane(), from = lane ^ bits;
  return read_lane(mask, value, from <= (lane | (width - 1)) ? from : lane AW_PASS_CALLER);
}

AW_DEVICE target::LaneMask ballot(Mask mask, bool vote AW_CALLER) {
  return target::ballot(mask.lanes, vote AW_PASS_CALLER);
}
AW_DEVICE int any(Mask mask, bool vote AW_CALLER) {
  return target::ballot(mask.lanes, vote AW_PASS_CALLER) != 0;
}
AW_DEVICE int all(Mask mask, bool vote AW_CALLER) {
  return target::ballot(mask.lanes, !vote AW_PASS_CALLER) == 0;
}

template <class T>
AW_DEVICE target::LaneMask match_any(Mask mask, T value AW_CALLER) {
  using Bits = Conditional<sizeof(T) <= sizeof(u32), u32, u64>;
  Bits bits = 0;
  target::copy_bytes<sizeof(T)>(&bits, &value);
  target::LaneMask peers = 0;
  // Each round settles the lanes that agree with the lowest one left.
  for (target::LaneMask left = target::ballot(mask.lanes, true AW_PASS_CALLER); left;) {
    const bool same = bits == read_lane(mask, bits, target::trailing_zeros(left) AW_PASS_CALLER);
    const target::LaneMask settled = target::ballot(mask.lanes, same AW_PASS_CALLER);
    if (same) peers = settled;
    left &= ~settled;
  }
  return peers;
}

template <class T>
AW_DEVICE target::LaneMask match_all(Mask mask, T value, int* agree AW_CALLER) {
  const target::LaneMask peers = match_any(mask, value AW_PASS_CALLER);
  *agree = peers == target::ballot(mask.lanes, true AW_PASS_CALLER);
  return *agree ? peers : 0;
}

AW_DEVICE void sync(Mask mask = ~0u AW_CALLER) { target::sync_warp(mask.lanes AW_PASS_CALLER); }

}  // namespace anywarp::dialect

// Macros, so that they also replace the versions that some releases of HIP declare.
#ifndef AW_HAS_CUDA_NAMES
#define __activemask() anywarp::dialect::active_lanes()
#define __shfl_sync anywarp::dialect::shfl
#define __shfl_up_sync anywarp::dialect::shfl_up
#define __shfl_down_sync anywarp::dialect::shfl_down
#define __shfl_xor_sync anywarp::dialect::shfl_xor
#define __ballot_sync anywarp::dialect::ballot
#define __any_sync anywarp::dialect::any
#define __all_sync anywarp::dialect::all
#define __match_any_sync anywarp::dialect::match_any
#define __match_all_sync anywarp::dialect::match_all
#define __syncwarp anywarp::dialect::sync
#endif
