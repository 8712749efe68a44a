// The functions that the compiler's thread sanitiser calls before each memory access. Its own
// run-time library is not linked; these hand the access to the simulator.
#pragma once

#ifdef AW_SIM_CHECKED

// Most accesses are to the thread's own stack, just above this frame, and end here.
#define AW_SIM_WATCH(access, bytes, align)                                              \
  char frame;                                                                           \
  if (anywarp::sim::Size(at) - anywarp::sim::Size(&frame) >= anywarp::sim::stack_bytes) \
  anywarp::sim::host.access(at, bytes, align, AW_SIM_FRAME)

#define AW_SIM_HOOK extern "C" AW_SIM_UNWATCHED

// Compilers use the hooks of 16 bytes for anything aligned to 8. A volatile read may be a poll.
#define AW_SIM_HOOKS(bytes, align)                                                      \
  AW_SIM_HOOK void __tsan_read##bytes(void* at) { AW_SIM_WATCH(read, bytes, align); }   \
  AW_SIM_HOOK void __tsan_write##bytes(void* at) { AW_SIM_WATCH(write, bytes, align); } \
  AW_SIM_HOOK void __tsan_volatile_read##bytes(void* at) {                              \
    anywarp::sim::host.volatile_read(at, bytes, align, AW_SIM_FRAME);                   \
  }                                                                                     \
  AW_SIM_HOOK void __tsan_volatile_write##bytes(void* at) {                             \
    AW_SIM_WATCH(volatile_write, bytes, align);                                         \
  }
AW_SIM_HOOKS(1, 1)
AW_SIM_HOOKS(2, 2)
AW_SIM_HOOKS(4, 4)
AW_SIM_HOOKS(8, 8)
AW_SIM_HOOKS(16, 8)

AW_SIM_HOOK void __tsan_init() {}

#ifdef __clang__
#define AW_SIM_UNALIGNED_HOOKS(bytes)                                                       \
  AW_SIM_HOOK void __tsan_unaligned_read##bytes(void* at) { AW_SIM_WATCH(read, bytes, 1); } \
  AW_SIM_HOOK void __tsan_unaligned_write##bytes(void* at) { AW_SIM_WATCH(write, bytes, 1); }
AW_SIM_UNALIGNED_HOOKS(2)
AW_SIM_UNALIGNED_HOOKS(4)
AW_SIM_UNALIGNED_HOOKS(8)
AW_SIM_UNALIGNED_HOOKS(16)
#define AW_SIM_LIBC(name) __tsan_##name
#else
AW_SIM_HOOK void __tsan_read_range(void* at, long bytes) { AW_SIM_WATCH(read, bytes, 1); }
AW_SIM_HOOK void __tsan_write_range(void* at, long bytes) { AW_SIM_WATCH(write, bytes, 1); }
#define AW_SIM_LIBC(name) name
#endif

AW_SIM_HOOK void* AW_SIM_LIBC(memcpy)(void* to, const void* from, anywarp::sim::Size bytes) {
  return anywarp::sim::host.copy(to, from, bytes, AW_SIM_FRAME);
}
AW_SIM_HOOK void* AW_SIM_LIBC(memmove)(void* to, const void* from, anywarp::sim::Size bytes) {
  return anywarp::sim::host.copy(to, from, bytes, AW_SIM_FRAME);
}
AW_SIM_HOOK void* AW_SIM_LIBC(memset)(void* to, int byte, anywarp::sim::Size bytes) {
  return anywarp::sim::host.fill(to, byte, bytes, AW_SIM_FRAME);
}

#ifdef AW_SIM_THOROUGH
// The undefined-behaviour sanitiser's reports. Each starts with a file and a line.
#define AW_SIM_REPORT(hook, what, ...)                                \
  AW_SIM_HOOK void __ubsan_handle_##hook(void* report, __VA_ARGS__) { \
    struct Location {                                                 \
      const char* file;                                               \
      anywarp::u32 line;                                              \
    } const at = *static_cast<Location*>(report);                     \
    anywarp::sim::host.fail(what, {at.file, at.line});                \
  }
AW_SIM_REPORT(type_mismatch_v1, "misaligned access", void*)
AW_SIM_REPORT(divrem_overflow, "division by zero", void*, void*)
#endif

#endif
