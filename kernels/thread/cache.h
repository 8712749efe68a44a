// Loads and stores of global memory that say how to use the caches.
#pragma once

#include "warp/thread.h"

namespace anywarp {
namespace detail {

// The widest vector that divides `Bytes`.
template <int Bytes>
using WidestVector = Vector<lesser(Bytes & -Bytes, 16)>;

}  // namespace detail

// An item moves in the widest words that its type's alignment allows.
template <CacheMode How, class T>
AW_DEVICE T load_cached(const T* from) {
  using Word = detail::WidestVector<alignof(T)>;
  Word words[sizeof(T) / sizeof(Word)];
  detail::repeat<T, sizeof(T) / sizeof(Word)>(
      [&](int i) { words[i] = target::load<How>(reinterpret_cast<const Word*>(from) + i); });
  return bit_cast<T>(words);
}

template <CacheMode How, class T>
AW_DEVICE void store_cached(T* to, const Exactly<T>& item) {
  static_assert(How != CacheMode::last_use && How != CacheMode::read_only,
                "only a load has that mode");
  using Word = detail::WidestVector<alignof(T)>;
  Word words[sizeof(T) / sizeof(Word)];
  target::copy_bytes<sizeof(T)>(words, &item);
  detail::repeat<T, sizeof(T) / sizeof(Word)>(
      [&](int i) { target::store<How>(reinterpret_cast<Word*>(to) + i, words[i]); });
}

// Stands for a pointer in the block's and the warp's loads and stores. `with_cache` makes one.
template <CacheMode How, class T>
struct CachedPointer {
  T* pointer;

  struct Reference {
    T* at;

    AW_DEVICE operator decltype(load_cached<How>(at))() const { return load_cached<How>(at); }
    AW_DEVICE void operator=(const T& item) const { store_cached<How>(at, item); }
  };

  AW_DEVICE Reference operator[](i64 index) const { return {pointer + index}; }
};

template <CacheMode How, class T>
AW_DEVICE CachedPointer<How, T> with_cache(T* pointer) {
  return {pointer};
}

}  // namespace anywarp
