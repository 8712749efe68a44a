// The target header for the host: each operation of a GPU becomes a call to the simulator.
// kernels-cu/target.h says what each one means.
#pragma once

#include "machine.h"
#include "types.h"

#define AW_DEVICE inline
#define AW_HOST_DEVICE inline
#define AW_DEVICE_OUTLINED __attribute__((noinline))
#define AW_SHARED thread_local
#define AW_UNROLL
#define AW_NO_UNROLL

#define AW_EXPORT_KERNEL(name, threads, blocks, parameter)                                 \
  static void name(parameter);                                                             \
  AW_SIM_EXPORT constexpr anywarp::sim::Entry anywarp_entry_##name =                       \
      anywarp::sim::Launcher<name>::entry(anywarp::sim::name_of_parameter(name), threads); \
  static void name(parameter)

#define AW_EXPORT_CONSTANT(name) AW_SIM_EXPORT const anywarp::u32 name[]

namespace anywarp::target {

inline constexpr int warp_size = AW_SIM_WARP_SIZE;
using LaneMask = Conditional<warp_size == 32, u32, u64>;
inline constexpr int shared_bytes = sim::shared_bytes;

// These never change within a thread.
#define AW_SIM_PLACE AW_SIM_UNWATCHED __attribute__((const)) inline
// By members, since a program's copy of a whole struct is watched.
#define AW_SIM_AXES(name, member)                 \
  AW_SIM_PLACE Dim3 name() {                      \
    const Dim3& axes = sim::host.place()->member; \
    return {axes.x, axes.y, axes.z};              \
  }
AW_SIM_AXES(thread_index, thread)
AW_SIM_AXES(block_index, block)
AW_SIM_AXES(block_dim, block_dim)
AW_SIM_AXES(grid_dim, grid_dim)
AW_SIM_PLACE int lane() { return sim::host.place()->flat_thread % warp_size; }
AW_SIM_PLACE void* dynamic_shared() { return sim::host.place()->dynamic_shared; }

// A value from outside `members` is poison, and a fault if a program uses it.
AW_DEVICE u32 shuffle(LaneMask members, u32 value, int from, AW_SIM_SITE) {
  return sim::meet(sim::Collective::shuffle, members, value, from, site);
}
AW_DEVICE u32 shuffle_up(LaneMask members, u32 value, int distance, AW_SIM_SITE) {
  return shuffle(members, value, lane() - distance, site);
}
AW_DEVICE u32 shuffle_down(LaneMask members, u32 value, int distance, AW_SIM_SITE) {
  return shuffle(members, value, lane() + distance, site);
}
AW_DEVICE u32 shuffle_xor(LaneMask members, u32 value, int bits, AW_SIM_SITE) {
  return shuffle(members, value, lane() ^ bits, site);
}
AW_DEVICE LaneMask ballot(LaneMask members, bool vote, AW_SIM_SITE) {
  return sim::meet(sim::Collective::ballot, members, vote, 0, site);
}

// The members that hold the same `value`. It spares the library's sorts most of their switches
// between threads. Users' kernels go without, so the portable way is still run.
#ifndef AW_SIM_THOROUGH
#define AW_HAS_MATCH
AW_DEVICE LaneMask match(LaneMask members, u32 value, AW_SIM_SITE) {
  return sim::meet(sim::Collective::match, members, value, 0, site);
}
#endif

AW_DEVICE void sync_warp(LaneMask members, AW_SIM_SITE) {
  sim::meet(sim::Collective::sync_warp, members, 0, 0, site);
}
AW_DEVICE void sync_block(AW_SIM_SITE) { sim::meet(sim::Collective::sync_block, 0, 0, 0, site); }

AW_DEVICE void fence() { sim::fence(sim::Scope::device); }
AW_DEVICE void pause(AW_SIM_SITE) { sim::call<&sim::Host::pause>(site); }

AW_DEVICE void post(u64* word, u64 value) { sim::atomic(word, sim::Atomic::store, value); }
AW_DEVICE u64 peek(const u64* word) { return sim::atomic(word, sim::Atomic::load, u64()); }
AW_DEVICE void post(u32* word, u32 value) { sim::atomic(word, sim::Atomic::store, value); }
AW_DEVICE u32 peek(const u32* word) { return sim::atomic(word, sim::Atomic::load, u32()); }

// No other thread runs between two stores that are not watched.
AW_SIM_UNWATCHED inline void post_pair(u64* words, u64 first, u64 second) {
  words[0] = first;
  words[1] = second;
}

template <class T>
AW_DEVICE T atomic_add(T* at, Exactly<T> value) {
  constexpr bool is_float = is_same<T, f32> || is_same<T, f64>;
  return sim::atomic(at, is_float ? sim::Atomic::add_float : sim::Atomic::add, value);
}
template <class T>
AW_DEVICE T atomic_min(T* at, Exactly<T> value) {
  static_assert(T(1) / 2 == 0, "atomic_min takes integers");
  return sim::atomic(at, T(-1) < 0 ? sim::Atomic::min_signed : sim::Atomic::min, value);
}
template <class T>
AW_DEVICE T atomic_max(T* at, Exactly<T> value) {
  static_assert(T(1) / 2 == 0, "atomic_max takes integers");
  return sim::atomic(at, T(-1) < 0 ? sim::Atomic::max_signed : sim::Atomic::max, value);
}
template <class T>
AW_DEVICE T atomic_and(T* at, Exactly<T> value) {
  return sim::atomic(at, sim::Atomic::bit_and, value);
}
template <class T>
AW_DEVICE T atomic_or(T* at, Exactly<T> value) {
  return sim::atomic(at, sim::Atomic::bit_or, value);
}
template <class T>
AW_DEVICE T atomic_xor(T* at, Exactly<T> value) {
  return sim::atomic(at, sim::Atomic::bit_xor, value);
}
template <class T>
AW_DEVICE T atomic_swap(T* at, Exactly<T> value) {
  return sim::atomic(at, sim::Atomic::swap, value);
}
template <class T>
AW_DEVICE T atomic_compare_swap(T* at, Exactly<T> expected, Exactly<T> value) {
  return sim::atomic(at, sim::Atomic::compare_swap, value, expected);
}

template <CacheMode, int Bytes>
AW_DEVICE Vector<Bytes> load(const Vector<Bytes>* from, AW_SIM_SITE) {
  if (sim::Size(from) % Bytes) sim::call<&sim::Host::fail>("misaligned vector load", site);
  return *from;
}
template <CacheMode, int Bytes>
AW_DEVICE void store(Vector<Bytes>* to, Vector<Bytes> v, AW_SIM_SITE) {
  if (sim::Size(to) % Bytes) sim::call<&sim::Host::fail>("misaligned vector store", site);
  *to = v;
}

// An assignment, because the compiler does not watch a `memcpy` that it expands in place.
template <int Bytes>
AW_DEVICE void copy_bytes(void* to, const void* from) {
  struct Raw {
    u8 bytes[Bytes];
  };
  *static_cast<Raw*>(to) = *static_cast<const Raw*>(from);
}

AW_DEVICE int count_ones(u32 x) { return __builtin_popcount(x); }
AW_DEVICE int count_ones(u64 x) { return __builtin_popcountll(x); }
AW_DEVICE int leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
AW_DEVICE int leading_zeros(u64 x) { return x ? __builtin_clzll(x) : 64; }
AW_DEVICE int trailing_zeros(u32 x) { return x ? __builtin_ctz(x) : 32; }
AW_DEVICE int trailing_zeros(u64 x) { return x ? __builtin_ctzll(x) : 64; }

}  // namespace anywarp::target
