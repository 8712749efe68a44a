// How compiled kernels talk to the simulator. The layouts here match those in backend-cpu/src/sim.
#pragma once

#include "types.h"

// Marks the simulator's own code, whose memory accesses are not the kernel's.
#ifdef __clang__
#define AW_SIM_UNWATCHED __attribute__((disable_sanitizer_instrumentation, noinline))
#else
#define AW_SIM_UNWATCHED __attribute__((no_sanitize("thread", "undefined"), noinline))
#endif
#define AW_SIM_EXPORT extern "C" __attribute__((visibility("default")))

// A last parameter that holds the line of the call.
#define AW_SIM_SITE const ::anywarp::sim::Site& site = ::anywarp::sim::here()

namespace anywarp::sim {

using Size = decltype(sizeof 0);

inline constexpr int shared_bytes = (AW_SIM_WARP_SIZE == 32 ? 227 : 64) * 1024;
inline constexpr Size stack_bytes = 512 * 1024;

struct Site {
  const char* file;
  Size line;
};
__attribute__((always_inline)) constexpr Site here(const char* file = __builtin_FILE(),
                                                   Size line = __builtin_LINE()) {
  return {file, line};
}

struct Place {
  Dim3 thread, block, block_dim, grid_dim;
  u32 flat_thread;
  void* dynamic_shared;
};

enum class Collective : u32 { shuffle, ballot, match, sync_warp, sync_block, converge };

enum class Atomic : u32 {
  load,
  store,
  swap,
  compare_swap,
  add,
  add_float,
  min,
  max,
  min_signed,
  max_signed,
  bit_and,
  bit_or,
  bit_xor,
};

enum class Scope : u32 { block, device };

// The simulator follows the chain of frames from this one to the line that a report should name.
#define AW_SIM_FRAME __builtin_frame_address(0)
using Frame = const void*;
using Watch = void (*)(const void* at, Size bytes, Size align, Frame frame);

// Filled in before the first launch.
struct Host {
  const Place* (*place)();
  Watch read, write, volatile_read, volatile_write;
  void* (*copy)(void* to, const void* from, Size bytes, Frame frame);
  void* (*fill)(void* to, int byte, Size bytes, Frame frame);
  u64 (*atomic)(const void* at, Size bytes, Atomic op, u64 value, u64 expected, Frame frame);
  u64 (*meet)(Collective kind, u64 members, u32 value, int from, Site site, Frame frame);
  void (*pause)(Site site);
  void (*fence)(Scope scope);
  u32 (*swap_author)(u32 author);
  void (*narrow)(const void* at, Size bytes);
  void (*fail)(const char* what, Site site);
};
static Host host;

// Calls one of the host's functions without the reading of `host` being watched.
template <auto Hook, class... Args>
AW_SIM_UNWATCHED auto call(Args... args) {
  return (host.*Hook)(args...);
}

AW_SIM_UNWATCHED inline u64 meet(Collective kind, u64 members, u32 value, int from,
                                 const Site& site) {
  return host.meet(kind, members, value, from, {site.file, site.line}, AW_SIM_FRAME);
}

AW_SIM_UNWATCHED inline u64 atomic_word(const void* at, Size bytes, Atomic op, u64 value,
                                        u64 expected) {
  return host.atomic(at, bytes, op, value, expected, AW_SIM_FRAME);
}

AW_SIM_UNWATCHED inline void fence(Scope scope) { host.fence(scope); }

#ifdef AW_SIM_TRACED
// While one lives, its thread's accesses are those of the closure with this number, or else:
struct Author {
  static constexpr u32 nobody = 0;
  // A filter's in place, whose writes depend on the reads of what they replace.
  static constexpr u32 in_place = ~0u - 1;
  // A scatter's, of whose writes to one place any may win.
  static constexpr u32 scatter = ~0u;

  u32 outer;

  AW_SIM_UNWATCHED Author(u32 author) : outer(host.swap_author(author)) {}
  AW_SIM_UNWATCHED ~Author() { host.swap_author(outer); }
};
#define AW_ACCESSES_OF(author) ::anywarp::sim::Author accesses(author)

// While one lives, an atomic on the word around a narrower number counts as one on that number.
struct Narrow {
  AW_SIM_UNWATCHED Narrow(const void* at, Size bytes) { host.narrow(at, bytes); }
  AW_SIM_UNWATCHED ~Narrow() { host.narrow(nullptr, 0); }
};
#define AW_UPDATES_ONLY(at) ::anywarp::sim::Narrow narrow(at, sizeof *at)
#endif

// Initialises what was declared `extern __shared__` in a function.
struct DynamicShared {
  template <class Array>
  operator Array&() const {
    return *static_cast<Array*>(call<&Host::place>()->dynamic_shared);
  }
};

template <class T>
T atomic(const T* at, Atomic op, T value, T expected = T()) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "atomics are 4 or 8 bytes wide");
  using Word = Conditional<sizeof(T) == 4, u32, u64>;
  const Word old = atomic_word(at, sizeof(T), op, u64(__builtin_bit_cast(Word, value)),
                               u64(__builtin_bit_cast(Word, expected)));
  return __builtin_bit_cast(T, old);
}

// A kernel, as the host finds it.
struct Entry {
  void (*body)(void* const* arguments);
  const char* name;
  const Size* sizes;
  u32 count;
  u32 max_threads;
};

template <auto Kernel, class Signature = decltype(Kernel)>
struct Launcher;
template <auto Kernel, class... Parameters>
struct Launcher<Kernel, void (*)(Parameters...)> {
  static constexpr Size sizes[] = {sizeof(Parameters)..., 0};

  // Gathers one argument at a time, since a call's arguments are evaluated in any order.
  template <class Next, class... Rest, class... Gathered>
  __attribute__((always_inline)) static void gather(void (*)(Next, Rest...), void* const* arguments,
                                                    Gathered*... gathered) {
    gather(static_cast<void (*)(Rest...)>(nullptr), arguments + 1, gathered...,
           static_cast<Next*>(*arguments));
  }
  __attribute__((always_inline)) static void gather(void (*)(), void* const*,
                                                    Parameters*... gathered) {
    Kernel(*gathered...);
  }
  static void body(void* const* arguments) {
    gather(static_cast<void (*)(Parameters...)>(nullptr), arguments);
  }

  static constexpr Entry entry(const char* name, u32 max_threads) {
    return {body, name, sizes, sizeof...(Parameters), max_threads};
  }
};

template <class T>
constexpr const char* name_of_parameter(void (*)(T)) {
  return __PRETTY_FUNCTION__;
}

struct About {
  Host* host;
  void* array;
  Size array_bytes;
};

}  // namespace anywarp::sim

#define AW_SIM_INSTANTIATE(symbol, name, ...)                             \
  AW_SIM_EXPORT constexpr anywarp::sim::Entry anywarp_instance_##symbol = \
      anywarp::sim::Launcher<&__VA_ARGS__>::entry(name, 1024)

#define AW_SIM_EXPOSE(symbol, ...)                                                          \
  struct anywarp_place_##symbol {                                                           \
    volatile void* at;                                                                      \
    anywarp::sim::Size bytes;                                                               \
  };                                                                                        \
  AW_SIM_EXPORT constexpr anywarp_place_##symbol anywarp_variable_##symbol = {&__VA_ARGS__, \
                                                                              sizeof(__VA_ARGS__)}

// Shared variables are thread-local, and this one shows the host where they are. It is dynamic
// shared memory too, for the kernels that declare it outside any function.
#ifdef AW_SIM_EXTERN_SHARED
#define AW_SIM_ARRAY_BYTES (anywarp::sim::shared_bytes + 1024)
extern "C" {
alignas(128) __thread char anywarp_extern_shared[AW_SIM_ARRAY_BYTES];
}
#else
#define AW_SIM_ARRAY_BYTES 0
alignas(4) static __thread char anywarp_extern_shared[4];
#endif

AW_SIM_EXPORT const anywarp::u32 anywarp_sim_warp_size = AW_SIM_WARP_SIZE;
AW_SIM_EXPORT AW_SIM_UNWATCHED anywarp::sim::About anywarp_sim_about_3() {
  return {&anywarp::sim::host, anywarp_extern_shared, AW_SIM_ARRAY_BYTES};
}

#include "watch.h"
