// Indexing arrays and captured slices, and writing to the slices.
#pragma once

#include "rust/number.h"

namespace anywarp::rust {

// A captured slice, as a body sees it. Many threads write it at once if it is `Shared`.
template <class T, bool Shared>
struct Table {
  T* first;
  u64 length;
};

// Threads race for a shared item, so it moves in words that the compiler may not read twice: an
// index that it has checked could otherwise change before its use.
template <class T>
using Word = Unsigned<u8[lesser(alignof(T), 8)]>;
template <class T>
using Words = Array<Word<T>, sizeof(T) / sizeof(Word<T>)>;

template <class T>
AW_DEVICE T load_relaxed(const T* from) {
  Words<T> words;
  for (u64 i = 0; i < sizeof(T) / sizeof(Word<T>); ++i) {
    const Word<T>* word = reinterpret_cast<const Word<T>*>(from) + i;
    if constexpr (sizeof(Word<T>) >= 4) {
      words.items[i] = target::peek(word);
    } else {
      words.items[i] = *static_cast<const volatile Word<T>*>(word);
    }
  }
  return bit_cast<T>(words);
}

template <class T>
AW_DEVICE void store_relaxed(T* to, const T& item) {
  const auto words = bit_cast<Words<T>>(item);
  for (u64 i = 0; i < sizeof(T) / sizeof(Word<T>); ++i) {
    Word<T>* word = reinterpret_cast<Word<T>*>(to) + i;
    if constexpr (sizeof(Word<T>) >= 4) {
      target::post(word, words.items[i]);
    } else {
      *static_cast<volatile Word<T>*>(word) = words.items[i];
    }
  }
}

template <class T, u64 N>
AW_DEVICE u64 len(const Array<T, N>&) {
  return N;
}
template <class T, bool Shared>
AW_DEVICE u64 len(const Table<T, Shared>& slice) {
  return slice.length;
}
template <class Items>
AW_DEVICE Bool is_empty(const Items& items) {
  return len(items) == 0;
}

template <class T, u64 N>
AW_DEVICE Option<T> get(const Array<T, N>& array, u64 i) {
  if (i >= N) return {};
  return {array.items[i], true};
}
template <class T, bool Shared>
AW_DEVICE Option<T> get(const Table<T, Shared>& slice, u64 i) {
  if (i >= slice.length) return {};
  if constexpr (Shared) {
    return {load_relaxed(slice.first + i), true};
  } else {
    return {slice.first[i], true};
  }
}

template <class Items>
AW_DEVICE Checked<u64> position(const Items& items, u64 i) {
  return i < len(items) ? Checked<u64>{i} : fail<u64>(FaultKind::index_out_of_range);
}
template <class Items>
AW_DEVICE auto index(const Items& items, u64 i) {
  const auto item = get(items, i);
  return Checked<decltype(item.value)>{item.value, position(items, i).fault};
}

template <class Items, class T>
AW_DEVICE Items repeat(const T& item) {
  Items array;
  for (T& element : array.items) element = item;
  return array;
}

// What a `for` loop over an array runs over.
template <class T, u64 N>
struct Elements {
  Array<T, N> array;
  u64 next;
  bool more;

  AW_DEVICE T take() {
    more = next + 1 < N;
    return array.items[next++];
  }
};

template <class T, u64 N>
AW_DEVICE Elements<T, N> elements(const Array<T, N>& array) {
  return {array, 0, true};
}

template <class T>
AW_DEVICE Checked<Unit> store(const Table<T, true>& slice, u64 i, const T& item) {
  if (i >= slice.length) return fail<Unit>(FaultKind::index_out_of_range);
  store_relaxed(slice.first + i, item);
  return {};
}

// Floats have no atomic minimum or maximum: this swaps until `x` no longer beats what is there.
template <bool Max, class T>
AW_DEVICE T atomic_extreme(T* at, T x) {
  if constexpr (is_integer<T>) {
    return Max ? target::atomic_max(at, x) : target::atomic_min(at, x);
  } else {
    Word<T>* word = reinterpret_cast<Word<T>*>(at);
    Word<T> old = target::peek(word);
    while (beats<Max>(x, bit_cast<T>(old))) {
      const Word<T> seen = target::atomic_compare_swap(word, old, bit_cast<Word<T>>(x));
      if (seen == old) break;
      old = seen;
    }
    return bit_cast<T>(old);
  }
}

// An atomic operation that sees the item and its arguments as the type `As`.
#define AW_ATOMIC(name, As, operation)                                                    \
  template <class T, class... Arguments>                                                  \
  AW_DEVICE Checked<T> name(const Table<T, true>& slice, u64 i, Arguments... arguments) { \
    if (i >= slice.length) return fail<T>(FaultKind::index_out_of_range);                 \
    return {bit_cast<T>(                                                                  \
        operation(reinterpret_cast<As*>(slice.first + i), bit_cast<As>(arguments)...))};  \
  }

AW_ATOMIC(fetch_add, Wrapping<T>, target::atomic_add)
AW_ATOMIC(fetch_min, T, atomic_extreme<false>)
AW_ATOMIC(fetch_max, T, atomic_extreme<true>)
AW_ATOMIC(fetch_and, Word<T>, target::atomic_and)
AW_ATOMIC(fetch_or, Word<T>, target::atomic_or)
AW_ATOMIC(fetch_xor, Word<T>, target::atomic_xor)
AW_ATOMIC(swap, Word<T>, target::atomic_swap)
AW_ATOMIC(compare_exchange, Word<T>, target::atomic_compare_swap)

#undef AW_ATOMIC

template <class T>
AW_DEVICE Checked<T> fetch_sub(const Table<T, true>& slice, u64 i, T x) {
  return fetch_add(slice, i, neg(x));
}

}  // namespace anywarp::rust
