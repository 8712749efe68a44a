// The target header for AMD: all that the kernels know of the hardware. It is written on compiler
// builtins, so hipRTC, hipcc and a clang with no HIP headers all take it.
#pragma once

#include "types.h"

#define AW_DEVICE __attribute__((device, always_inline)) inline
#define AW_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#define AW_DEVICE_OUTLINED __attribute__((device, noinline))
#define AW_SHARED __attribute__((shared))
#define AW_UNROLL _Pragma("unroll")
#define AW_NO_UNROLL _Pragma("unroll 1")

// Declares `name`, a kernel of `threads` threads that leaves room for `blocks` blocks on a
// processor. Its body follows.
#define AW_EXPORT_KERNEL(name, threads, blocks, parameter)                                     \
  extern "C"                                                                                   \
      __attribute__((global, amdgpu_flat_work_group_size(1, threads),                          \
                     amdgpu_waves_per_eu(anywarp::amd::waves_per_simd(threads, blocks)))) void \
      name(parameter)

// Declares an array that the host can read. Its initialiser follows.
#define AW_EXPORT_CONSTANT(name) extern "C" __attribute__((device, used)) const anywarp::u32 name[]

// Optional: hides from the optimiser a word that lanes bring out of a loop at different times. ROCm
// 6.3 would reuse the loop's last comparison of it, which is false in the lanes that left earlier.
#define AW_HIDE_LOOP_RESULT(word) asm("" : "+v"(word))

// A relaxed atomic operation that the whole device sees, by its name in each of two families of
// builtins. HIP's own is deprecated, and numbers its scopes differently from its successor.
#if __has_builtin(__scoped_atomic_load_n)
#define AW_AMD_ATOMIC(scoped, hip, ...) \
  __scoped_atomic_##scoped(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#else
#define AW_AMD_ATOMIC(scoped, hip, ...) \
  __hip_atomic_##hip(__VA_ARGS__, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#endif

namespace anywarp::amd {

// GCN and CDNA run 64 lanes. RDNA runs 32, and so, it is assumed, do chips yet to come; where the
// compiler disagrees, it refuses `ballot`.
#if defined(__GFX8__) || defined(__GFX9__)
inline constexpr int wave_size = 64;
#else
inline constexpr int wave_size = 32;
#endif

// Which cross-lane instructions a chip has. One that is not listed moves everything by `permute`.
enum class Family { cdna, rdna, unlisted };
#if defined(__GFX9__)
inline constexpr Family family = Family::cdna;
#elif defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
inline constexpr Family family = Family::rdna;
#else
inline constexpr Family family = Family::unlisted;
#endif

// A processor has four SIMDs, and on every chip each can hold eight waves.
constexpr int waves_per_simd(int threads, int blocks) {
  const int waves = (threads + wave_size - 1) / wave_size * blocks / 4;
  return waves < 1 ? 1 : waves > 8 ? 8 : waves;
}

// Any pattern, through the crossbar of shared memory.
AW_DEVICE u32 permute(u32 value, int from) { return __builtin_amdgcn_ds_bpermute(from * 4, value); }

// A fixed pattern, within the vector unit. A row is 16 lanes.
template <int Pattern>
AW_DEVICE u32 dpp(u32 value) {
  return __builtin_amdgcn_update_dpp(0, int(value), Pattern, 0xf, 0xf, true);
}
inline constexpr int swap_neighbours = 0xb1, swap_pairs = 0x4e, row_rotate_up = 0x120;
inline constexpr int wave_down_one = 0x130, wave_up_one = 0x138, row_xor = 0x160;

// Each lane reads lane `lane ^ Bits`, for `Bits` below 32.
template <int Bits, Family F = family>
AW_DEVICE u32 exchange(u32 value) {
  if constexpr (Bits <= 2) {
    return dpp<Bits == 1 ? swap_neighbours : swap_pairs>(value);
  } else if constexpr (Bits == 8) {
    return dpp<row_rotate_up + 8>(value);
  } else if constexpr (F == Family::rdna && Bits == 16) {
    u32 traded = __builtin_amdgcn_permlanex16(value, value, 0x76543210, 0xfedcba98, false, false);
    // Pins it here. hipRTC 6.3 would sink it into a branch that uses the result, where the lanes
    // that it reads are inactive.
    asm volatile("" : "+v"(traded));
    return traded;
  } else if constexpr (F == Family::rdna) {
    return dpp<row_xor + Bits>(value);
  } else {
    return __builtin_amdgcn_ds_swizzle(value, Bits << 10 | 0x1f);
  }
}

// Each lane of a whole RDNA wave reads lane `lane - Up`, modulo 32: the rows rotate, and then
// trade the values that wrapped round.
template <int Up>
AW_DEVICE u32 rotate(u32 value, int lane) {
  if constexpr (Up % 16 == 0) {
    return exchange<16>(value);
  } else {
    const u32 rotated = dpp<row_rotate_up + (Up & 15)>(value);
    const u32 traded = exchange<16>(rotated);
    return u32((lane & 15) - Up) < 16 ? rotated : traded;
  }
}

// Each lane reads lane `lane - Sign * distance`. A pattern must be a template argument, so these
// two compare a distance that inlining has made constant with each power of two.
template <int Sign, int Step = 1>
AW_DEVICE u32 shift(bool whole_wave, u32 value, int lane, int distance) {
  if constexpr (family == Family::cdna && Step == 1) {
    if (__builtin_constant_p(distance) && distance == 1) {
      return dpp<(Sign > 0 ? wave_up_one : wave_down_one)>(value);
    }
  } else if constexpr (family == Family::rdna && Step <= 16) {
    if (__builtin_constant_p(distance) && distance == Step && whole_wave) {
      return rotate<Sign * Step>(value, lane);
    }
    return shift<Sign, 2 * Step>(whole_wave, value, lane, distance);
  }
  return permute(value, lane - Sign * distance);
}
template <int Step = 1>
AW_DEVICE u32 butterfly(u32 value, int lane, int bits) {
  if constexpr (family != Family::unlisted && Step <= 16) {
    if (__builtin_constant_p(bits) && bits == Step) return exchange<Step>(value);
    return butterfly<2 * Step>(value, lane, bits);
  } else {
    return permute(value, lane ^ bits);
  }
}

// Belongs between the two halves of a fence. On CDNA the first writes the L2 cache back, and older
// LLVM does not count that as pending, so it may drop its own wait for it.
AW_DEVICE void await_write_back() {
  if constexpr (family == Family::cdna) asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
}

template <int Words>
using Lanes = u32 __attribute__((ext_vector_type(Words)));

// A `Vector<Bytes>` as one of the compiler's own types.
template <int Bytes>
using Word = Conditional<(Bytes > 4), Lanes<(Bytes + 3) / 4>,
                         Conditional<Bytes == 4, u32, Conditional<Bytes == 2, u16, u8>>>;

}  // namespace anywarp::amd

namespace anywarp::target {

inline constexpr int warp_size = amd::wave_size;
using LaneMask = Conditional<warp_size == 64, u64, u32>;

// The most shared memory that a block can have.
inline constexpr int shared_bytes = 64 * 1024;

AW_DEVICE Dim3 thread_index() {
  return {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
          __builtin_amdgcn_workitem_id_z()};
}
AW_DEVICE Dim3 block_index() {
  return {__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
          __builtin_amdgcn_workgroup_id_z()};
}
AW_DEVICE Dim3 block_dim() {
  return {__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(),
          __builtin_amdgcn_workgroup_size_z()};
}
// The hardware counts a grid in threads.
AW_DEVICE Dim3 grid_dim() {
  const Dim3 block = block_dim();
  return {__builtin_amdgcn_grid_size_x() / block.x, __builtin_amdgcn_grid_size_y() / block.y,
          __builtin_amdgcn_grid_size_z() / block.z};
}

AW_DEVICE int lane() {
  u32 lane = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  if constexpr (warp_size == 64) lane = __builtin_amdgcn_mbcnt_hi(~0u, lane);
  __builtin_assume(lane < warp_size);
  return lane;
}

AW_DEVICE void* dynamic_shared() {
  extern __attribute__((shared, aligned(16))) u8 anywarp_dynamic_shared[];
  return anywarp_dynamic_shared;
}

// Collectives. Every lane of `members` makes the same call. A value read from a lane outside
// `members`, or outside the warp, is unspecified.
AW_DEVICE u32 shuffle(LaneMask, u32 value, int from) {
  from &= warp_size - 1;
  if (__builtin_constant_p(from)) return __builtin_amdgcn_readlane(value, from);
  return amd::permute(value, from);
}
AW_DEVICE u32 shuffle_up(LaneMask members, u32 value, int distance) {
  return amd::shift<+1>(__builtin_constant_p(members) && !~members, value, lane(), distance);
}
AW_DEVICE u32 shuffle_down(LaneMask members, u32 value, int distance) {
  return amd::shift<-1>(__builtin_constant_p(members) && !~members, value, lane(), distance);
}
AW_DEVICE u32 shuffle_xor(LaneMask, u32 value, int bits) {
  return amd::butterfly(value, lane(), bits);
}
AW_DEVICE LaneMask ballot(LaneMask members, bool vote) {
  if constexpr (warp_size == 64) {
    return __builtin_amdgcn_ballot_w64(vote) & members;
  } else {
    return __builtin_amdgcn_ballot_w32(vote) & members;
  }
}

// Barriers. Each makes the participants' earlier writes visible to the others. A wave's lanes run
// in lockstep, so `sync_warp` only has to restrain the compiler.
AW_DEVICE void sync_warp(LaneMask) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
AW_DEVICE void sync_block() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Orders this thread's earlier accesses before its later ones, as the whole device sees them.
// Slow on gfx942 and gfx950, where it flushes the L2 cache of a whole die.
AW_DEVICE void fence() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  amd::await_write_back();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}

// Belongs in every loop that waits for another block. Some gfx908 chips hang without it.
AW_DEVICE void pause() { __builtin_amdgcn_s_sleep(1); }

// All traffic between running blocks goes through these two. A word arrives whole, and orders
// nothing else: whatever says that it is valid travels inside it.
AW_DEVICE void post(u64* word, u64 value) { AW_AMD_ATOMIC(store_n, store, word, value); }
AW_DEVICE u64 peek(const u64* word) { return AW_AMD_ATOMIC(load_n, load, word); }
AW_DEVICE void post(u32* word, u32 value) { AW_AMD_ATOMIC(store_n, store, word, value); }
AW_DEVICE u32 peek(const u32* word) { return AW_AMD_ATOMIC(load_n, load, word); }

// Two words at a multiple of 16 bytes, in one store, so that they are those of one thread.
AW_DEVICE void post_pair(u64* words, u64 first, u64 second) {
  using Pair = u64 __attribute__((ext_vector_type(2)));
  *(__attribute__((address_space(1))) Pair*)words = Pair{first, second};
}

// Relaxed atomics on shared or global memory, which return the old value. `T` is `u32` or `u64`;
// `atomic_min` and `atomic_max` also take `i32` and `i64`, and `atomic_add` `f32` and `f64`.
#define AW_ATOMIC(name, scoped, hip)              \
  template <class T>                              \
  AW_DEVICE T name(T* at, Exactly<T> value) {     \
    return AW_AMD_ATOMIC(scoped, hip, at, value); \
  }
AW_ATOMIC(atomic_min, fetch_min, fetch_min)
AW_ATOMIC(atomic_max, fetch_max, fetch_max)
AW_ATOMIC(atomic_and, fetch_and, fetch_and)
AW_ATOMIC(atomic_or, fetch_or, fetch_or)
AW_ATOMIC(atomic_xor, fetch_xor, fetch_xor)
AW_ATOMIC(atomic_swap, exchange_n, exchange)
#undef AW_ATOMIC
template <class T>
AW_DEVICE T atomic_add(T* at, Exactly<T> value) {
  // Where all lanes have one address, LLVM adds up their values first. Floats then round elsewhere,
  // and the old values that come back never were in memory. So the address must seem to vary.
  u32 zero = 0;
  if constexpr (is_same<T, f32> || is_same<T, f64>) asm("" : "+v"(zero));
  return AW_AMD_ATOMIC(fetch_add, fetch_add, at + zero, value);
}
template <class T>
AW_DEVICE T atomic_compare_swap(T* at, Exactly<T> expected, Exactly<T> value) {
#if __has_builtin(__scoped_atomic_load_n)
  AW_AMD_ATOMIC(compare_exchange_n, , at, &expected, value, /*weak=*/false, __ATOMIC_RELAXED);
#else
  AW_AMD_ATOMIC(, compare_exchange_strong, at, &expected, value, __ATOMIC_RELAXED);
#endif
  return expected;
}

// One aligned access to global memory. A volatile one passes the caches that other blocks cannot
// see, which serves both `CacheMode::device` and `CacheMode::none`.
template <CacheMode How, int Bytes>
AW_DEVICE Vector<Bytes> load(const Vector<Bytes>* from) {
  using Word = amd::Word<Bytes>;
  const Word* word = reinterpret_cast<const Word*>(from);
  if constexpr (How == CacheMode::streaming || How == CacheMode::last_use) {
    return __builtin_bit_cast(Vector<Bytes>, __builtin_nontemporal_load(word));
  } else if constexpr (How == CacheMode::device || How == CacheMode::none) {
    const Word fresh = *static_cast<const volatile Word*>(word);
    return __builtin_bit_cast(Vector<Bytes>, fresh);
  } else {
    return *from;
  }
}
template <CacheMode How, int Bytes>
AW_DEVICE void store(Vector<Bytes>* to, Vector<Bytes> v) {
  using Word = amd::Word<Bytes>;
  if constexpr (How == CacheMode::streaming) {
    __builtin_nontemporal_store(__builtin_bit_cast(Word, v), reinterpret_cast<Word*>(to));
  } else if constexpr (How == CacheMode::device || How == CacheMode::none) {
    *reinterpret_cast<volatile Word*>(to) = __builtin_bit_cast(Word, v);
  } else {
    *to = v;
  }
}

// Copies a few bytes between objects of any types; the compiler turns it into register moves.
template <int Bytes>
AW_DEVICE void copy_bytes(void* to, const void* from) {
  __builtin_memcpy(to, from, Bytes);
}

// Bit counts. Zero has as many leading and trailing zeros as it has bits.
AW_DEVICE int count_ones(u32 x) { return __builtin_popcount(x); }
AW_DEVICE int count_ones(u64 x) { return __builtin_popcountll(x); }
AW_DEVICE int leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
AW_DEVICE int leading_zeros(u64 x) { return x ? __builtin_clzll(x) : 64; }
AW_DEVICE int trailing_zeros(u32 x) { return x ? __builtin_ctz(x) : 32; }
AW_DEVICE int trailing_zeros(u64 x) { return x ? __builtin_ctzll(x) : 64; }

}  // namespace anywarp::target
