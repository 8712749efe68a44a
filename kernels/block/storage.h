// The memory through which the threads of a primitive talk.
//
// A `Storage` is plain bytes: it needs no initialising, and may lie in static or dynamic shared
// memory, in a union, or in global memory. A call may still be reading it when another thread
// returns, so a barrier must come between one use and the next.
#pragma once

#include "base.h"

namespace anywarp {

// Room for `Count` items, whose constructors never run.
template <class T, int Count>
struct Slots {
  alignas(T) u8 bytes[sizeof(T) * Count];

  AW_DEVICE T* data() { return reinterpret_cast<T*>(bytes); }
  AW_DEVICE T& operator[](int index) { return data()[index]; }
};

namespace detail {

template <class Storage>
AW_DEVICE Storage& own_storage() {
  AW_SHARED Storage storage;
  sync_block();  // Every thread has finished with the previous call's contents.
  return storage;
}

template <class First, class Storage>
struct UnlessStorage {
  using Type = int;
};
template <class Storage>
struct UnlessStorage<Storage&, Storage> {};

}  // namespace detail
}  // namespace anywarp

// Gives the block primitive `name(storage, ...)` a form without `storage`. That form has static
// shared memory of its own, and needs no barrier between calls.
#define AW_WITH_OWN_STORAGE(name)                                                \
  template <class First, class... Rest,                                          \
            typename ::anywarp::detail::UnlessStorage<First, Storage>::Type = 0> \
  static AW_DEVICE auto name(First&& first, Rest&&... rest) {                    \
    return name(::anywarp::detail::own_storage<Storage>(), first, rest...);      \
  }

// Lets the warp primitive `name(...)`, which works in registers, be passed a `Storage` like any
// other.
#define AW_IGNORING_STORAGE(name)                        \
  template <class... Rest>                               \
  static AW_DEVICE auto name(Storage&, Rest&&... rest) { \
    return name(rest...);                                \
  }
