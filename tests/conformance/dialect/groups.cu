// Each thread writes a row of what its cooperative groups tell it.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

// Any group will do.
__device__ int next_of(cg::thread_group group, int* staged, int value) {
  staged[group.thread_rank()] = value;
  group.sync();
  value = staged[(group.thread_rank() + 1) % group.size()];
  cg::sync(group);
  return value;
}

__global__ void groups(const int* in, int* out) {
  __shared__ int items[256], staged[256];
  const cg::thread_block block = cg::this_thread_block();
  const int t = block.thread_rank();
  out += 16 * cg::this_grid().thread_rank();
  cg::memcpy_async(block, items, in, sizeof items);
  cg::wait(block);
  const int x = items[255 - t];
  *out++ = next_of(block, staged, x);

  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  *out++ = cg::reduce(warp, x, cg::greater<int>());
  *out++ = cg::exclusive_scan(eight, x);
  *out++ = eight.shfl_down(x, 3);
  *out++ = eight.ballot(x % 2);
  *out++ = 100 * warp.meta_group_rank() + 10 * eight.meta_group_rank() + eight.meta_group_size();
  *out++ = next_of(cg::tiled_partition(block, 4), staged + t / 4 * 4, x);

  const cg::coalesced_group alike = cg::labeled_partition(warp, x % 3);
  *out++ = cg::reduce(alike, x, cg::plus<int>());
  *out++ = alike.shfl(x, 0);
  *out++ = cg::binary_partition(warp, x % 2).thread_rank();

  // Only one of the two wide tiles takes the branch.
  const auto wide = cg::tiled_partition<128>(block);
  *out++ = wide.meta_group_rank() ? cg::reduce(wide, x, cg::plus<int>()) : 0;
  *out++ = cg::inclusive_scan(wide, x);
  *out++ = wide.any(t == 200);

  *out++ = __reduce_add_sync(0xffffffff, x);
  int agree;
  __match_all_sync(0xffffffff, t < 70, &agree);
  *out++ = agree;
  // Which lanes arrive together is not promised, but they agree on it.
  *out = 1;
  if (x % 2) {
    const cg::coalesced_group active = cg::coalesced_threads();
    *out = cg::reduce(active, x % 2, cg::plus<int>()) == active.size();
  }
}
