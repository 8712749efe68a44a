// `float4` and its kin, with CUDA's alignments, for compilers that lack them.
#pragma once

#include "target.h"

#define AW_VECTORS(name, T)                                                     \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  AW_HOST_DEVICE name##1 make_##name##1(T x) { return {x}; }                    \
  AW_HOST_DEVICE name##2 make_##name##2(T x, T y) { return {x, y}; }            \
  AW_HOST_DEVICE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }    \
  AW_HOST_DEVICE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

AW_VECTORS(char, signed char)
AW_VECTORS(uchar, unsigned char)
AW_VECTORS(short, short)
AW_VECTORS(ushort, unsigned short)
AW_VECTORS(int, int)
AW_VECTORS(uint, unsigned)
AW_VECTORS(long, long)
AW_VECTORS(ulong, unsigned long)
AW_VECTORS(longlong, long long)
AW_VECTORS(ulonglong, unsigned long long)
AW_VECTORS(float, float)
AW_VECTORS(double, double)

#undef AW_VECTORS
