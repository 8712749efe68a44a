#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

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
