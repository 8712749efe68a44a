// The functions that HIP has and CUDA lacks.
#pragma once

#include "dialect/intrinsics.h"
#include "dialect/warp.h"

#define AW_BIT_FIELD(name, Word)                                                              \
  AW_FALLBACK Word __bitextract_##name(Word word, unsigned first, unsigned bits) {            \
    constexpr unsigned width = 8 * sizeof(Word);                                              \
    return word >> first % width & ((Word(1) << bits % width) - 1);                           \
  }                                                                                           \
  AW_FALLBACK Word __bitinsert_##name(Word word, Word field, unsigned first, unsigned bits) { \
    constexpr unsigned width = 8 * sizeof(Word);                                              \
    const Word mask = ((Word(1) << bits % width) - 1) << first % width;                       \
    return (word & ~mask) | (field << first % width & mask);                                  \
  }
AW_BIT_FIELD(u32, anywarp::u32)
AW_BIT_FIELD(u64, anywarp::u64)
#undef AW_BIT_FIELD

AW_FALLBACK unsigned __lane_id() { return anywarp::target::lane(); }
AW_FALLBACK anywarp::u64 __lanemask_eq() { return 1ull << __lane_id(); }
AW_FALLBACK anywarp::u64 __lanemask_lt() { return __lanemask_eq() - 1; }
AW_FALLBACK anywarp::u64 __lanemask_gt() { return anywarp::target::LaneMask(-2 * __lanemask_eq()); }
#define __ballot64(vote) anywarp::u64(__ballot(vote))
#define __match_any(value) anywarp::dialect::match_any(__activemask(), value)
#define __match_all(...) anywarp::dialect::match_all(__activemask(), __VA_ARGS__)

AW_FALLBACK long long __clock64() { return clock64(); }
AW_FALLBACK long long __clock() { return clock64(); }
AW_FALLBACK void abort(AW_ONLY_CALLER) { __trap(AW_PASS_ONLY_CALLER); }
