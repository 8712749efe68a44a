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

// A thread's `Count` neighbouring items, aligned to move as the widest vectors that they fill.
template <class T, int Count>
struct alignas(greater(alignof(T), lesser(sizeof(T[Count]) & -sizeof(T[Count]), 16))) AlignedItems {
  T items[Count];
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

// The two macros below pass a call's first `count` arguments on by reference, and the rest by
// value: NVIDIA's compiler refuses a reference to a `constexpr` variable, such as a valid count.
#define AW_LEADING_1_TYPES class First
#define AW_LEADING_1_PARAMETERS First&& first
#define AW_LEADING_1_ARGUMENTS first
#define AW_LEADING_2_TYPES class First, class Second
#define AW_LEADING_2_PARAMETERS First &&first, Second &&second
#define AW_LEADING_2_ARGUMENTS first, second
#define AW_LEADING_3_TYPES AW_LEADING_2_TYPES, class Third
#define AW_LEADING_3_PARAMETERS AW_LEADING_2_PARAMETERS, Third&& third
#define AW_LEADING_3_ARGUMENTS AW_LEADING_2_ARGUMENTS, third

// Gives the block primitive `name(storage, ...)` a form without `storage`. That form has static
// shared memory of its own, and needs no barrier between calls.
#define AW_WITH_OWN_STORAGE(name, count)                                                   \
  template <AW_LEADING_##count##_TYPES, class... Rest,                                     \
            typename ::anywarp::detail::UnlessStorage<First, Storage>::Type = 0>           \
  static AW_DEVICE auto name(AW_LEADING_##count##_PARAMETERS, Rest... rest) {              \
    return name(::anywarp::detail::own_storage<Storage>(), AW_LEADING_##count##_ARGUMENTS, \
                rest...);                                                                  \
  }

// Lets the primitive `name(...)`, which needs no memory, be passed a `Storage` like any other.
#define AW_IGNORING_STORAGE(name, count)                                                \
  template <AW_LEADING_##count##_TYPES, class... Rest>                                  \
  static AW_DEVICE auto name(Storage&, AW_LEADING_##count##_PARAMETERS, Rest... rest) { \
    return name(AW_LEADING_##count##_ARGUMENTS, rest...);                               \
  }
