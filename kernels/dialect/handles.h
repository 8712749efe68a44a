// Types of host libraries, which stay in a file's declarations when its host functions
// are gone. A kernel can do nothing with them.
#pragma once

#ifndef AW_HAS_CUDA_NAMES
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
enum cudaError { cudaSuccess };
using cudaError_t = cudaError;
struct cudaDeviceProp {};
#endif

using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
enum hipError_t { hipSuccess };

#define AW_BLAS(prefix)                                                    \
  using prefix##Handle_t = struct prefix##Context*;                        \
  using prefix##LtHandle_t = struct prefix##LtContext*;                    \
  using prefix##LtMatmulDesc_t = struct prefix##LtMatmulDesc*;             \
  using prefix##LtMatrixLayout_t = struct prefix##LtMatrixLayout*;         \
  using prefix##LtMatmulPreference_t = struct prefix##LtMatmulPreference*; \
  struct prefix##LtMatmulHeuristicResult_t {};                             \
  enum prefix##Status_t{};                                                 \
  enum prefix##ComputeType_t{};
AW_BLAS(cublas)
AW_BLAS(hipblas)
#undef AW_BLAS

using rocblas_handle = struct _rocblas_handle*;
struct FILE;
