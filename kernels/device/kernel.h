// How the library's own kernels are written and exported.
//
// A kernel is a struct. Its data members are its arguments, which the host packs by C's rules. It
// has `threads` in a block, takes `tile` items at a time, leaves room for `blocks` blocks on a
// processor, and its `run(Storage&)` gets its shared memory. The host reads these numbers from the
// compiled code, so tuning is stated once, in C++.
#pragma once

#include "base.h"

namespace anywarp {

// The `Storage` of a kernel that needs no shared memory.
struct NoStorage {};

// The number of items in a slice: `bound`, or fewer if a count on the device says so.
struct Length {
  u64 bound;
  const u64* count;

  AW_DEVICE u64 get() const { return count ? lesser(*count, bound) : bound; }
  AW_DEVICE u64 open() const { return get(); }
};

// In the order of the Rust enum. Zero is no fault.
enum class FaultKind : u32 {
  index_out_of_range = 1,
  division_by_zero,
  division_overflow,
  bad_argument,
  bad_offsets,
  output_too_short,
  lengths_differ,
  bad_edges,
  ragged_rows,
  negative_count,
  too_many_copies,
  run_too_long,
  unsorted,
  invalid_item,
};

// What a call's kernels have reported: see `Report` in `src/runtime/fault.rs`. All zeros is no
// fault.
struct Report {
  u32 word;
  u64 log;
  u64 bad_index[2];

  AW_DEVICE bool has_fault() const { return word || bad_index[1]; }
};

// Where a kernel reports what only it can see. If several threads do, any one wins.
struct Fault {
  Report* report;
  u32 site;
  u32 closure;

  AW_DEVICE void raise(FaultKind kind) const {
    target::post(&report->word, site << 20 | u32(kind));
  }

  // It is inlined for each item of a thread, so it is one store and no branch.
  AW_DEVICE void raise_index(u64 index, u64 length) const {
    raise_index_of_slice(index, u64(lesser(u32(length >> 32), has_index - 1)) << 32 | u32(length));
  }
  // No memory is so long that its length needs capping.
  AW_DEVICE void raise_index_of_slice(u64 index, u64 length) const {
    target::post_pair(report->bad_index, index, u64(site << 20 | has_index) << 32 | length);
  }

  static constexpr u32 has_index = 1 << 19;
};

template <class Kernel>
inline constexpr u32 storage_bytes =
    is_same<typename Kernel::Storage, NoStorage> ? 0 : sizeof(typename Kernel::Storage);

// The largest grid of a kernel that has a `most_blocks`, and else zero.
template <class Kernel, class = void>
inline constexpr u32 most_blocks = 0;
template <class Kernel>
inline constexpr u32 most_blocks<Kernel, decltype(void(Kernel::most_blocks))> = Kernel::most_blocks;

// Whether a `tile` is two `halves`: see `device/halves.h`.
template <class Kernel, class = void>
inline constexpr bool doubles = false;
template <class Kernel>
inline constexpr bool doubles<Kernel, decltype(void(Kernel::halves))> = Kernel::halves > 1;

}  // namespace anywarp

#define AW_EXPORT(name, Kernel)                                                                \
  static_assert(anywarp::storage_bytes<Kernel> <= anywarp::target::shared_bytes,               \
                "the items are too large for this kernel's shared memory");                    \
  AW_EXPORT_CONSTANT(name##_shape) = {Kernel::threads,         Kernel::tile,                   \
                                      Kernel::blocks,          anywarp::storage_bytes<Kernel>, \
                                      sizeof(Kernel),          anywarp::most_blocks<Kernel>,   \
                                      anywarp::doubles<Kernel>};                               \
  AW_EXPORT_KERNEL(name, Kernel::threads, Kernel::blocks, Kernel kernel) {                     \
    kernel.run(*static_cast<Kernel::Storage*>(anywarp::target::dynamic_shared()));             \
  }
