// The macros by which code learns that it is being compiled as CUDA, and for which chip. The
// dialect has the names of an H100. Defining `__CUDA_ARCH__` as 0 leaves them all out.
#pragma once

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 0
#undef __CUDA_ARCH__
#elif !defined(__CUDACC__)
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#endif
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define CUDART_VERSION 12040
#endif

#if defined(CUDART_VERSION) && !defined(CUDA_VERSION)
#define CUDA_VERSION CUDART_VERSION
#endif
