// `float4` and its kin, with CUDA's alignments, for compilers that lack them.
#pragma once

#include "target.h"

#define AW_VECTORS(name, T)                                                     \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  AW_BUILT_IN name##2 make_##name##2(T x, T y) { return {x, y}; }               \
  AW_BUILT_IN name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }       \
  AW_BUILT_IN name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

AW_VECTORS(int, int)
AW_VECTORS(uint, unsigned)
AW_VECTORS(float, float)
AW_VECTORS(double, double)

#ifndef AW_PLAIN_VECTORS
#define AW_SCALAR(name, T) \
  struct name##1 { T x; }; \
  AW_BUILT_IN name##1 make_##name##1(T x) { return {x}; }
#define AW_ALL_SIZES(name, T) AW_SCALAR(name, T) AW_VECTORS(name, T)
AW_SCALAR(int, int)
AW_SCALAR(uint, unsigned)
AW_SCALAR(float, float)
AW_SCALAR(double, double)
AW_ALL_SIZES(char, signed char)
AW_ALL_SIZES(uchar, unsigned char)
AW_ALL_SIZES(short, short)
AW_ALL_SIZES(ushort, unsigned short)
AW_ALL_SIZES(long, long)
AW_ALL_SIZES(ulong, unsigned long)
AW_ALL_SIZES(longlong, long long)
AW_ALL_SIZES(ulonglong, unsigned long long)
#undef AW_SCALAR
#undef AW_ALL_SIZES
#endif

#undef AW_VECTORS
