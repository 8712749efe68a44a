// Kernels in which lanes, waves and blocks work together. Each checks itself against a formula.
#pragma once

#include "arithmetic.h"

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))
#define EXPECT(...) ((__VA_ARGS__) ? void() : void(failed_line = __LINE__))

#ifdef __gfx942__
constexpr u32 kLanes = 64;
#else
constexpr u32 kLanes = 32;
#endif

// The host reads this through hipModuleGetGlobal.
__attribute__((device)) int failed_line;

DEVICE u32 thread() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE u32 mark(u32 lane) { return lane * 2654435761u + 1; }

DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

template <int kControl, int kRows = 15, int kBanks = 15, bool kZeroIfMissing = false>
DEVICE u32 dpp(u32 value) {
  return __builtin_amdgcn_update_dpp(7u, value, kControl, kRows, kBanks, kZeroIfMissing);
}

KERNEL lanes(u64*) {
  u32 lane = __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)), own = mark(lane);
  EXPECT(lane == thread() % kLanes);
  EXPECT(__builtin_amdgcn_ballot_w64(lane % 4 == 1) == 0x2222222222222222 >> (64 - kLanes));
  EXPECT(__builtin_amdgcn_readlane(own, 19) == mark(19));
  EXPECT(__builtin_amdgcn_ds_bpermute(4 * (lane ^ 21), own) == mark(lane ^ 21));
  EXPECT(__builtin_amdgcn_ds_permute(4 * (lane + 1), own) == mark((lane - 1) % kLanes));
  EXPECT(__builtin_amdgcn_ds_swizzle(own, 0x1e0) == mark((lane & 32) + 15));
  EXPECT(__builtin_amdgcn_ds_swizzle(own, 0x801b) == mark(lane ^ 3));
  EXPECT(dpp<0xb1>(own) == mark(lane ^ 1));
  EXPECT(dpp<0x102>(own) == (lane % 16 < 14 ? mark(lane + 2) : 7));
  EXPECT(dpp<0x113, 15, 15, true>(own) + own == (lane % 16 >= 3 ? mark(lane - 3) : 0) + own);
  EXPECT(dpp<0x121>(own) == mark((lane & ~15) | ((lane - 1) & 15)));
  EXPECT(dpp<0x140, 0xa, 0x3>(own) == ((lane & 24) == 16 ? mark(lane ^ 15) : 7));
#ifdef __gfx942__
  EXPECT(dpp<0x138>(own) == (lane ? mark(lane - 1) : 7));
  EXPECT(dpp<0x142, 0xa>(own) == (lane & 16 ? mark((lane & ~15) - 1) : 7));
  EXPECT(dpp<0x143, 0xc>(own) == (lane & 32 ? mark(31) : 7));
#else
  EXPECT(dpp<0x155>(own) == mark((lane & 16) + 5));
  EXPECT(__builtin_amdgcn_permlanex16(own, own, -1, -1, false, false) == mark((lane ^ 16) | 15));
  EXPECT(__builtin_amdgcn_mov_dpp8(own, 0x53977) == mark(lane ^ 7));
#endif
  if (lane > 4) EXPECT(__builtin_amdgcn_readfirstlane(own) == mark(5));
}

// All 256 threads apply each kind of atomic to a zeroed cell of its own.
template <class T>
DEVICE void apply_atomics(T* cells) {
  constexpr int relaxed = __ATOMIC_RELAXED, scope = __HIP_MEMORY_SCOPE_AGENT;
  constexpr bool is_signed = T(-1) < 0;
  T own = thread(), seen = 0;
  T before = __hip_atomic_fetch_add(cells, T(1), relaxed, scope);
  __hip_atomic_fetch_add(cells + 1, before, relaxed, scope);
  __hip_atomic_fetch_min(cells + 2, T(own - 9), relaxed, scope);
  __hip_atomic_fetch_max(cells + 3, T(own - 9), relaxed, scope);
  __hip_atomic_fetch_add(cells + 4, __hip_atomic_exchange(cells + 5, own, relaxed, scope), relaxed,
                         scope);
  while (
      !__hip_atomic_compare_exchange_strong(cells + 6, &seen, seen + 2, relaxed, relaxed, scope));
  if constexpr (!__is_floating_point(T)) {
    __hip_atomic_fetch_or(cells + 7, own, relaxed, scope);
    __hip_atomic_fetch_xor(cells + 8, own + 1, relaxed, scope);
    __atomic_fetch_sub(cells + 9, own, relaxed);
    __hip_atomic_fetch_and(cells + 10, own, relaxed, scope);
  }
  barrier();  // Makes every thread's atomics visible to the checks.
  EXPECT(cells[0] == 256 && cells[1] == 32640 && cells[4] + cells[5] == 32640 && cells[6] == 512);
  EXPECT(cells[2] == T(is_signed ? -9 : 0) && cells[3] == T(is_signed ? 246 : -1));
  if constexpr (!__is_floating_point(T)) {
    EXPECT(cells[7] == 255 && cells[8] == 256 && cells[9] == T(-32640) && cells[10] == 0);
  }
}

template <class... T>
DEVICE void apply_atomics_as(u64* cells) {
  ((apply_atomics(reinterpret_cast<T*>(cells)), cells += 16), ...);
}

DEVICE void apply_all_atomics(u64* cells) {
  apply_atomics_as<u32, int, u64, long long, float, double, short>(cells);
}

// Hides which memory a pointer is in, so that the compiler must use flat instructions.
__attribute__((device, noinline)) void apply_flat_atomics(u64* cells) { apply_all_atomics(cells); }

KERNEL atomics(u64* global) {
  SHARED u64 shared[256];
  shared[thread()] = 0;
  barrier();  // Makes the zeros visible to all.
  apply_all_atomics(global);
  apply_all_atomics(shared);
  apply_flat_atomics(global + 128);
  apply_flat_atomics(shared + 128);
}

template <class T>
DEVICE void exchange_through(void* memory) {
  T* cells = static_cast<T*>(memory);
  auto item = [](u32 index) { return T(mark(index)); };
  auto same = [](T a, T b) {
    if constexpr (sizeof(T) == 16 || !__is_integral(T))
      return a[0] == b[0] && a[2] == b[2];
    else
      return a == b;
  };
  u32 own = thread(), other = 255 - own;
  cells[own] = item(own), cells[own + 256] = item(own + 256);
  barrier();  // Makes each thread's items visible to its opposite.
  EXPECT(same(cells[other], item(other)) && same(cells[other + 256], item(other + 256)));
  if constexpr (sizeof(T) <= 2) {
    Vector<short, 2> halves = {cells[other], cells[own ^ 1]};
    halves *= halves;
    EXPECT(halves.x == short(item(other) * item(other)) &&
           halves.y == short(item(own ^ 1) * item(own ^ 1)));
  }
  barrier();  // Ends the reads before the next type overwrites the cells.
}

template <class... T>
DEVICE void exchange_each(void* memory) {
  (exchange_through<T>(memory), ...);
}

KERNEL widths(u64* global) {
  extern SHARED u64 dynamic[];
  void* const memories[] = {global, dynamic};
#pragma unroll
  for (void* memory : memories) {
    exchange_each<u8, signed char, short, u32, u64, Vector<u32, 3>, Vector<u32, 4>>(memory);
  }
}

// More live values than a block of 1024 threads has registers for.
KERNEL spills(volatile u32* global) {
  u32 values[160], sum = 0;
#pragma unroll
  for (u32 i = 0; i < 160; i++) values[i] = global[thread()] + mark(i + thread());
#pragma unroll
  for (u32 i = 0; i < 160; i++) {
    asm volatile("" : "+v"(values[i]));
  }
#pragma unroll
  for (u32 i = 0; i < 160; i++) {
    asm volatile("" : "+v"(values[i]));
    sum |= values[i] ^ mark(i + thread());
  }
  EXPECT(sum == 0);
#ifdef __gfx942__
  u32 parked = thread();
  asm volatile("" : "+a"(parked));
  EXPECT(parked == thread());
#endif
}

// Launched as 3 x 2 x 2 blocks of 5 x 4 x 3 threads. The sizes come from the hidden arguments.
KERNEL grid(u64* visits) {
  u32 x = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + thread();
  u32 y = __builtin_amdgcn_workgroup_id_y() * __builtin_amdgcn_workgroup_size_y() +
          __builtin_amdgcn_workitem_id_y();
  u32 z = __builtin_amdgcn_workgroup_id_z() * __builtin_amdgcn_workgroup_size_z() +
          __builtin_amdgcn_workitem_id_z();
  EXPECT(__builtin_amdgcn_grid_size_x() == 15 && __builtin_amdgcn_grid_size_z() == 6);
  visits[(z * 8 + y) * 15 + x] += 1;
}
