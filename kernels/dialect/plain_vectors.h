// A program that defines `+=` or the like for `float3` would clash with the operators that HIP's
// vectors have. So there it gets plain structs, as CUDA's are, with operators that give way.
#pragma once

#ifdef AW_HAS_HIP_NAMES
#define AW_PLAIN_VECTORS
#define int2 anywarp_int2
#define int3 anywarp_int3
#define int4 anywarp_int4
#define uint2 anywarp_uint2
#define uint3 anywarp_uint3
#define uint4 anywarp_uint4
#define float2 anywarp_float2
#define float3 anywarp_float3
#define float4 anywarp_float4
#define double2 anywarp_double2
#define double3 anywarp_double3
#define double4 anywarp_double4

#include "dialect/vectors.h"

#include "dialect/vector_operators.h"
#endif
