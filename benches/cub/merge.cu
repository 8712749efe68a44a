#include <thrust/execution_policy.h>
#include <thrust/set_operations.h>

#include <cub/device/device_find.cuh>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <utility>

#include "row.cuh"

// Buffers: keys, sorted keys.
ROW(sort_by_u32) {
  return CUB(DeviceMergeSort::SortKeysCopy, a.in<u32>(0), a.out<u32>(1), a.len, Less{});
}

// Buffers: the left input, whose length is the parameter; the right input; the output.
ROW(merge_u32) {
  return CUB(DeviceMerge::MergeKeys, a.in<u32>(0), a.parameter, a.in<u32>(1), a.len - a.parameter,
             a.out<u32>(2), Less{});
}

// Buffers: the sorted haystack, as many needles, the answers.
ROW(lower_bound_u32) {
  return CUB(DeviceFind::LowerBound, a.in<u32>(0), a.len, a.in<u32>(1), a.len, a.out<u32>(2),
             Less{});
}

// Hands Thrust pieces of the row's scratch, so that it does not allocate while it is timed.
struct FromScratch {
  using value_type = char;
  char* next;

  char* allocate(size_t bytes) { return std::exchange(next, next + (bytes + 255) / 256 * 256); }
  void deallocate(char*, size_t) {}
};

// Buffers as for the merge. CUB has no set operations. Thrust waits for the result's length.
ROW(union_u32) {
  if (!a.scratch) {
    a.scratch_bytes = a.len / 4 + (1 << 20);
    return cudaSuccess;
  }
  FromScratch scratch{static_cast<char*>(a.scratch)};
  const u32 *left = a.in<u32>(0), *right = a.in<u32>(1);
  thrust::set_union(thrust::cuda::par_nosync(scratch).on(a.stream), left, left + a.parameter, right,
                    right + (a.len - a.parameter), a.out<u32>(2), Less{});
  return cudaGetLastError();
}
