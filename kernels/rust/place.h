// Writing to captured memory, which all the threads of a call share. A place is a pointer to an
// item of a shared `Table`, or to a part of one.
#pragma once

#include "atomic.h"
#include "rust/integer.h"
#include "rust/items.h"

namespace anywarp::rust {

// After a fault the pointer is not used. Choosing a null one would hide from the compiler that it
// is in global memory.
template <class T>
AW_DEVICE Checked<T*> item_at(const Table<T, true>& slice, u64 i) {
  return {slice.first + i, position(slice, i).fault};
}
template <class T, u64 N>
AW_DEVICE Checked<T*> element_at(Array<T, N>* array, u64 i) {
  return {array->items + i, position(*array, i).fault};
}

template <class T>
AW_DEVICE Unit store(T* at, const T& item) {
  store_relaxed(at, item);
  return {};
}

// Floats have no atomic minimum or maximum.
template <bool Max, class T>
AW_DEVICE T fetch_extreme(T* at, T x) {
  if constexpr (is_integer<T>) {
    return Max ? atomic_max(at, x) : atomic_min(at, x);
  } else {
    return atomic_update(at, [x](T old) { return beats<Max>(x, old) ? x : old; });
  }
}

#define AW_ATOMIC(name, operation) \
  template <class T>               \
  AW_DEVICE T name(T* at, T x) {   \
    return operation;              \
  }

AW_ATOMIC(fetch_add, atomic_add(at, x))
AW_ATOMIC(fetch_sub, atomic_add(at, neg(x)))
AW_ATOMIC(fetch_min, fetch_extreme<false>(at, x))
AW_ATOMIC(fetch_max, fetch_extreme<true>(at, x))
AW_ATOMIC(fetch_and, atomic_and(at, x))
AW_ATOMIC(fetch_or, atomic_or(at, x))
AW_ATOMIC(fetch_xor, atomic_xor(at, x))
AW_ATOMIC(swap, atomic_swap(at, x))

#undef AW_ATOMIC

template <class T>
AW_DEVICE T compare_exchange(T* at, T expected, T x) {
  return atomic_compare_swap(at, expected, x);
}

// `+=` and the like, where the hardware has an instruction for numbers of 4 and 8 bytes.
#define AW_ASSIGN(name, fetch)                                \
  template <class T>                                          \
  AW_DEVICE Unit name##_assign(T* at, T x) {                  \
    if constexpr (sizeof(T) >= 4) {                           \
      fetch(at, x);                                           \
    } else {                                                  \
      atomic_update(at, [x](T old) { return name(old, x); }); \
    }                                                         \
    return {};                                                \
  }

AW_ASSIGN(add, fetch_add)
AW_ASSIGN(sub, fetch_sub)
AW_ASSIGN(bit_and, fetch_and)
AW_ASSIGN(bit_or, fetch_or)
AW_ASSIGN(bit_xor, fetch_xor)

#undef AW_ASSIGN

// Those for which it has none.
#define AW_ASSIGN(name)                                     \
  template <class T, class Operand>                         \
  AW_DEVICE Unit name##_assign(T* at, Operand x) {          \
    atomic_update(at, [x](T old) { return name(old, x); }); \
    return {};                                              \
  }

AW_ASSIGN(mul)
AW_ASSIGN(shl)
AW_ASSIGN(shr)

#undef AW_ASSIGN

// Those that can fault, and then leave the number as it is.
#define AW_ASSIGN(name)                               \
  template <class T>                                  \
  AW_DEVICE Checked<Unit> name##_assign(T* at, T x) { \
    u32 fault = 0;                                    \
    atomic_update(at, [x, &fault](T old) {            \
      const Checked<T> result = name(old, x);         \
      fault = result.fault;                           \
      return fault ? old : result.value;              \
    });                                               \
    return {{}, fault};                               \
  }

AW_ASSIGN(div)
AW_ASSIGN(rem)

#undef AW_ASSIGN

}  // namespace anywarp::rust
