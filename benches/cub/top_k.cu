#include <cub/device/device_topk.cuh>

#include "row.cuh"

// Buffers: keys; the largest, in no order. The parameter is k.
ROW(top_k_u32) {
  namespace execution = cuda::execution;
  auto only_mode = execution::require(execution::determinism::not_guaranteed,
                                      execution::output_ordering::unsorted);
  cuda::std::execution::env options{cuda::stream_ref{a.stream}, only_mode};
  return cub::DeviceTopK::MaxKeys(a.scratch, a.scratch_bytes, a.in<u32>(0), a.out<u32>(1), a.len,
                                  a.parameter, options);
}
