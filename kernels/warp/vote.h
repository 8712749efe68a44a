// Votes among the lanes of a hardware warp. Every lane of `members` makes the same call.
//
// CUDA declares an obsolete `ballot`, `any` and `all` of its own, so outside this namespace write
// `anywarp::ballot`, even after `using namespace anywarp`.
#pragma once

#include "where.h"

namespace anywarp {

// The members whose `vote` is true.
AW_DEVICE LaneMask ballot(bool vote, LaneMask members = all_lanes) {
  return target::ballot(members, vote) & members;
}

AW_DEVICE bool any(bool vote, LaneMask members = all_lanes) { return ballot(vote, members) != 0; }
AW_DEVICE bool all(bool vote, LaneMask members = all_lanes) { return !any(!vote, members); }

// The members whose integer `key` agrees with the caller's in its low `Bits` bits, or in all of
// them. It takes a ballot a bit, whatever the keys: NVIDIA's own instruction slows down with the
// number of distinct keys, and AMD has none.
template <int Bits = 0, class Key>
AW_DEVICE LaneMask match(Key key, LaneMask members = all_lanes) {
  static_assert(Bits >= 0 && Bits <= 8 * sizeof(Key), "the key has fewer bits than that");
#ifdef AW_HAS_MATCH
  if constexpr (Bits > 0 && Bits < 32) return target::match(members, key & ((1u << Bits) - 1));
#endif
  LaneMask peers = members;
  AW_UNROLL
  for (int bit = 0; bit < (Bits ? Bits : 8 * int(sizeof(Key))); ++bit) {
    u32 mask = 1u << bit % 32;
#ifdef AW_OPAQUE
    AW_OPAQUE(mask);  // Else each test becomes a shift, a mask and a comparison.
#endif
    const bool set = u32(key >> (bit - bit % 32)) & mask;
    const LaneMask voters = target::ballot(members, set);
    peers &= set ? voters : ~voters;
  }
  return peers;
}

}  // namespace anywarp
