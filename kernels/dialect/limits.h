// The rest of the macros of `<stdint.h>`, `<limits.h>`, `<float.h>`, `<math.h>` and `<stddef.h>`.
#pragma once

#include "maths.h"

#ifndef INT8_MAX
#define INT8_MAX 0x7f
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX 0xff
#define INT16_MAX 0x7fff
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX 0xffff
#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 0xffffffffu
#define INT64_MAX 0x7fffffffffffffffll
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 0xffffffffffffffffull
#ifdef __LP64__
#define SIZE_MAX ULONG_MAX
#define PTRDIFF_MAX LONG_MAX
#else
#define SIZE_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#endif
#define UINTPTR_MAX SIZE_MAX
#define INT8_C(x) x
#define UINT8_C(x) x
#define INT16_C(x) x
#define UINT16_C(x) x
#define INT32_C(x) x
#define UINT32_C(x) x##u
#define INT64_C(x) x##ll
#define UINT64_C(x) x##ull
#endif

#ifndef CHAR_BIT
#define CHAR_BIT 8
#define SCHAR_MAX INT8_MAX
#define SCHAR_MIN INT8_MIN
#define UCHAR_MAX UINT8_MAX
#define SHRT_MAX INT16_MAX
#define SHRT_MIN INT16_MIN
#define USHRT_MAX UINT16_MAX
#define LLONG_MAX INT64_MAX
#define LLONG_MIN INT64_MIN
#define ULLONG_MAX UINT64_MAX
#define CHAR_MAX INT8_MAX
#define CHAR_MIN INT8_MIN
#ifdef __LP64__
#define LONG_MAX 0x7fffffffffffffffl
#else
#define LONG_MAX 0x7fffffffl
#endif
#define ULONG_MAX (2ul * LONG_MAX + 1)
#define LONG_MIN (-LONG_MAX - 1)
#endif

#ifndef FLT_RADIX
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MAX_EXP 128
#define FLT_MIN_EXP (-125)
#define FLT_TRUE_MIN 0x1p-149f
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MAX_EXP 1024
#define DBL_MIN_EXP (-1021)
#define DBL_TRUE_MIN 0x1p-1074
#endif

#ifndef M_E
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#ifndef HUGE_VAL
#define HUGE_VAL (double(INFINITY))
#define HUGE_VALF INFINITY
#endif

#ifndef offsetof
#define offsetof(Type, field) size_t(AW_OFFSET_OF(Type, field))
#endif
