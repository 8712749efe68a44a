// The qualifiers and hints that only some compilers know.
#pragma once

#ifndef __grid_constant__
#define __grid_constant__
#endif
#ifndef __builtin_align__
#define __builtin_align__ __align__
#endif
#ifndef HIP_DYNAMIC_SHARED
#define HIP_DYNAMIC_SHARED(Type, name) extern __shared__ Type name[];
#endif

#ifdef AW_HAS_CUDA_NAMES
#define __extension__
#else
#define __maxnreg__(registers)
#define __assume __builtin_assume
#if !__has_builtin(__builtin_assume)
#define __builtin_assume(condition) void(0)
#endif
#endif
