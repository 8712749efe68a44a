// Items that all the threads of a call may write. A `Shared<T>` is just a `T` here.
#pragma once

#include "atomic.h"
#include "rust/integer.h"
#include "rust/reference.h"

namespace anywarp::rust {

// Threads race for a shared item, so it moves in words that the compiler may not read twice: an
// index that it has checked could otherwise change before its use.
template <class T>
using Word = Unsigned<u8[lesser(alignof(T), 8)]>;
template <class T>
using Words = Array<Word<T>, sizeof(T) / sizeof(Word<T>)>;

template <class T>
AW_DEVICE T load_shared(const T& item) {
  Words<T> words;
  for (u64 i = 0; i < sizeof(T) / sizeof(Word<T>); ++i) {
    const Word<T>* word = reinterpret_cast<const Word<T>*>(&item) + i;
    if constexpr (sizeof(Word<T>) >= 4) {
      words.items[i] = target::peek(word);
    } else {
      words.items[i] = *static_cast<const volatile Word<T>*>(word);
    }
  }
  return bit_cast<T>(words);
}

template <class T>
AW_DEVICE Unit store(T& to, const T& item) {
  const auto words = bit_cast<Words<T>>(item);
  for (u64 i = 0; i < sizeof(T) / sizeof(Word<T>); ++i) {
    Word<T>* word = reinterpret_cast<Word<T>*>(&to) + i;
    if constexpr (sizeof(Word<T>) >= 4) {
      target::post(word, words.items[i]);
    } else {
      *static_cast<volatile Word<T>*>(word) = words.items[i];
    }
  }
  return {};
}

// `choose` is shown a local item, so that it reads nothing that another thread writes.
template <class T, class Choose>
AW_DEVICE auto shared_part(T& whole, Choose choose) {
  T local{};
  auto part = choose(borrow(local));
  const u64 offset = reinterpret_cast<u8*>(part.value.at) - reinterpret_cast<u8*>(&local);
  if (!part.fault && offset >= sizeof(T)) part.fault = u32(FaultKind::index_out_of_range);
  part.value.at = reinterpret_cast<decltype(part.value.at)>(reinterpret_cast<u8*>(&whole) + offset);
  return part;
}

AW_DEVICE Unit fence() {
  target::fence();
  return {};
}

// Floats have no atomic minimum or maximum.
template <bool Max, class T>
AW_DEVICE T fetch_extreme(T& at, T x) {
  if constexpr (is_integer<T>) {
    return Max ? atomic_max(&at, x) : atomic_min(&at, x);
  } else {
    return atomic_update(&at, [x](T old) { return beats<Max>(x, old) ? x : old; });
  }
}

#define AW_ATOMIC(name, operation) \
  template <class T>               \
  AW_DEVICE T name(T& at, T x) {   \
    return operation;              \
  }

AW_ATOMIC(fetch_add, atomic_add(&at, x))
AW_ATOMIC(fetch_sub, atomic_add(&at, neg(x)))
AW_ATOMIC(fetch_min, fetch_extreme<false>(at, x))
AW_ATOMIC(fetch_max, fetch_extreme<true>(at, x))
AW_ATOMIC(fetch_and, atomic_and(&at, x))
AW_ATOMIC(fetch_or, atomic_or(&at, x))
AW_ATOMIC(fetch_xor, atomic_xor(&at, x))
AW_ATOMIC(swap, atomic_swap(&at, x))

#undef AW_ATOMIC

template <class T>
AW_DEVICE T compare_exchange(T& at, T expected, T x) {
  return atomic_compare_swap(&at, expected, x);
}

// `+=` and the like, where the hardware has an instruction for numbers of 4 and 8 bytes.
#define AW_ASSIGN(assign, name, fetch)                         \
  template <class T>                                           \
  AW_DEVICE Unit assign(T& at, T x) {                          \
    if constexpr (sizeof(T) >= 4) {                            \
      fetch(at, x);                                            \
    } else {                                                   \
      atomic_update(&at, [x](T old) { return name(old, x); }); \
    }                                                          \
    return {};                                                 \
  }

AW_ASSIGN(add_assign, add, fetch_add)
AW_ASSIGN(sub_assign, sub, fetch_sub)
AW_ASSIGN(bitand_assign, bit_and, fetch_and)
AW_ASSIGN(bitor_assign, bit_or, fetch_or)
AW_ASSIGN(bitxor_assign, bit_xor, fetch_xor)

#undef AW_ASSIGN

// Those for which it has none.
#define AW_ASSIGN(name)                                      \
  template <class T, class Operand>                          \
  AW_DEVICE Unit name##_assign(T& at, Operand x) {           \
    atomic_update(&at, [x](T old) { return name(old, x); }); \
    return {};                                               \
  }

AW_ASSIGN(mul)
AW_ASSIGN(shl)
AW_ASSIGN(shr)

#undef AW_ASSIGN

// Those that can fault, and then leave the number as it is.
#define AW_ASSIGN(name)                               \
  template <class T>                                  \
  AW_DEVICE Checked<Unit> name##_assign(T& at, T x) { \
    u32 fault = 0;                                    \
    atomic_update(&at, [x, &fault](T old) {           \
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
