// Indexing arrays and captured slices.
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

}  // namespace anywarp::rust
