// CUDA's functions on the two halves or four bytes of a word: `__vadd4`, `__vimax3_s32` and their
// kin.
#pragma once

#include "base.h"

#ifndef AW_HAS_CUDA_NAMES

namespace anywarp::dialect {

// Packs `op` of each `Part` of the words.
template <class Part, class Op>
AW_DEVICE u32 each_part(u32 a, u32 b, u32 c, Op op) {
  constexpr u32 bits = 8 * sizeof(Part), mask = ~0u >> (32 - bits);
  u32 word = 0;
  for (u32 at = 0; at < 32; at += bits) {
    word |= (u32(op(Part(a >> at), Part(b >> at), Part(c >> at))) & mask) << at;
  }
  return word;
}

template <class Part>
AW_DEVICE int saturate(int x) {
  constexpr int count = 1 << 8 * sizeof(Part), least = Part(-1) < 0 ? -count / 2 : 0;
  return clamp(x, least, least + count - 1);
}

// Not as an absolute value, which ROCm 6.3 drops for the upper bytes of a word.
AW_DEVICE int distance(int a, int b) { return greater(a, b) - lesser(a, b); }

}  // namespace anywarp::dialect

// Defines `name`, each part of whose result is `result` of the parts `a`, `b` and `c`.
#define AW_PARTS(name, Word, P, parameters, arguments, result)                                \
  AW_FALLBACK Word name parameters {                                                          \
    using namespace anywarp;                                                                  \
    using namespace anywarp::dialect;                                                         \
    using Part = anywarp::P;                                                                  \
    return each_part<Part>(AW_LIST arguments, [](Part a, Part b, Part c) { return result; }); \
  }
#define AW_LIST(...) __VA_ARGS__
#define AW_ONE(name, P, result) AW_PARTS(name, unsigned, P, (unsigned x), (x, 0, 0), result)
#define AW_TWO(name, P, result) \
  AW_PARTS(name, unsigned, P, (unsigned x, unsigned y), (x, y, 0), result)
#define AW_SIZES(define, name, sign, result) \
  define(__v##name##2, sign##16, result) define(__v##name##4, sign##8, result)
#define AW_SIGNS(name, result) \
  AW_SIZES(AW_TWO, name##s, i, result) AW_SIZES(AW_TWO, name##u, u, result)
#define AW_COMPARE(name, op) AW_SIGNS(cmp##name, -(a op b)) AW_SIGNS(set##name, a op b)

// clang-format off
AW_SIZES(AW_ONE, abs, i, distance(a, 0))
AW_SIZES(AW_ONE, absss, i, saturate<Part>(distance(a, 0)))
AW_SIZES(AW_ONE, neg, i, -a)
AW_SIZES(AW_ONE, negss, i, saturate<Part>(-a))
AW_SIZES(AW_TWO, add, u, a + b)
AW_SIZES(AW_TWO, addss, i, saturate<Part>(a + b))
AW_SIZES(AW_TWO, addus, u, saturate<Part>(a + b))
AW_SIZES(AW_TWO, sub, u, a - b)
AW_SIZES(AW_TWO, subss, i, saturate<Part>(a - b))
AW_SIZES(AW_TWO, subus, u, saturate<Part>(a - b))
AW_SIZES(AW_TWO, haddu, u, (a + b) >> 1)
AW_SIZES(AW_TWO, cmpeq, u, -(a == b))
AW_SIZES(AW_TWO, cmpne, u, -(a != b))
AW_SIZES(AW_TWO, seteq, u, a == b)
AW_SIZES(AW_TWO, setne, u, a != b)
AW_SIGNS(absdiff, distance(a, b))
AW_SIGNS(avg, (a + b + (a + b >= 0)) >> 1)
AW_SIGNS(min, lesser(a, b))
AW_SIGNS(max, greater(a, b))
AW_COMPARE(lt, <) AW_COMPARE(le, <=) AW_COMPARE(gt, >) AW_COMPARE(ge, >=)
// clang-format on

#define AW_SUM_OF_DISTANCES(sign)                                        \
  AW_FALLBACK unsigned __vsad##sign##2(unsigned a, unsigned b) {         \
    const unsigned parts = __vabsdiff##sign##2(a, b);                    \
    return (parts & 0xffff) + (parts >> 16);                             \
  }                                                                      \
  AW_FALLBACK unsigned __vsad##sign##4(unsigned a, unsigned b) {         \
    const unsigned parts = __vabsdiff##sign##4(a, b);                    \
    const unsigned pairs = (parts & 0xff00ff) + (parts >> 8 & 0xff00ff); \
    return (pairs & 0xffff) + (pairs >> 16);                             \
  }
    AW_SUM_OF_DISTANCES(s) AW_SUM_OF_DISTANCES(u)

// The functions for dynamic programming. `_relu` makes a negative result zero, and `__vib` also
// says of each part whether `a`'s was chosen.
#define AW_THREE(name, Word, P, result) \
  AW_PARTS(name, Word, P, (Word x, Word y, Word z), (x, y, z), result)
#define AW_EXTREME(which, best, type, Word, P)                  \
  AW_THREE(__vi##which##3_##type, Word, P, best(best(a, b), c)) \
  AW_THREE(__viadd##which##_##type, Word, P, best(Part(u32(a) + b), c))
#define AW_RELU(which, best, type, Word, P)                                        \
  AW_EXTREME(which, best, type, Word, P)                                           \
  AW_PARTS(__vi##which##_##type##_relu, Word, P, (Word x, Word y), (x, y, 0),      \
           greater(best(a, b), 0))                                                 \
  AW_THREE(__vi##which##3_##type##_relu, Word, P, greater(best(best(a, b), c), 0)) \
  AW_THREE(__viadd##which##_##type##_relu, Word, P, greater(best(Part(u32(a) + b), c), 0))
#define AW_CHOICE(which, sign, Word)                                                   \
  AW_FALLBACK Word __vib##which##_##sign##32(Word a, Word b, bool* is_a) {             \
    *is_a = which(a, b) == a;                                                          \
    return which(a, b);                                                                \
  }                                                                                    \
  AW_FALLBACK unsigned __vib##which##_##sign##16x2(unsigned a, unsigned b, bool* high, \
                                                   bool* low) {                        \
    const unsigned best = __v##which##sign##2(a, b);                                   \
    *high = (best ^ a) >> 16 == 0, *low = (best ^ a) << 16 == 0;                       \
    return best;                                                                       \
  }
#define AW_DYNAMIC(which, best)                 \
  AW_RELU(which, best, s32, int, i32)           \
  AW_RELU(which, best, s16x2, unsigned, i16)    \
  AW_EXTREME(which, best, u32, unsigned, u32)   \
  AW_EXTREME(which, best, u16x2, unsigned, u16) \
  AW_CHOICE(which, s, int)                      \
  AW_CHOICE(which, u, unsigned)
        AW_DYNAMIC(min, lesser) AW_DYNAMIC(max, greater)

#undef AW_PARTS
#undef AW_LIST
#undef AW_ONE
#undef AW_TWO
#undef AW_SIZES
#undef AW_SIGNS
#undef AW_COMPARE
#undef AW_SUM_OF_DISTANCES
#undef AW_THREE
#undef AW_EXTREME
#undef AW_RELU
#undef AW_CHOICE
#undef AW_DYNAMIC

#endif
