// CUDA's loads and stores that say how to use the caches.
#pragma once

#include "target.h"

namespace anywarp::dialect {

// The most of a `T` that one instruction can move.
template <class T>
using Piece = Vector<alignof(T) < 16 ? alignof(T) : 16>;

template <CacheMode How, class T>
AW_DEVICE T load(const T* from) {
  Piece<T> pieces[sizeof(T) / sizeof(Piece<T>)];
  const auto* next = reinterpret_cast<const Piece<T>*>(from);
  for (auto& piece : pieces) piece = target::load<How>(next++);
  T value;
  target::copy_bytes<sizeof(T)>(&value, pieces);
  return value;
}

template <CacheMode How, class T>
AW_DEVICE void store(T* to, T value) {
  Piece<T> pieces[sizeof(T) / sizeof(Piece<T>)];
  target::copy_bytes<sizeof(T)>(pieces, &value);
  auto* next = reinterpret_cast<Piece<T>*>(to);
  for (auto& piece : pieces) target::store<How>(next++, piece);
}

}  // namespace anywarp::dialect

// As templates, they give way to the compiler's own, and serve the types that those lack.
#define AW_LOAD(name, how)                                        \
  template <class T>                                              \
  AW_DEVICE T name(const T* from) {                               \
    return anywarp::dialect::load<anywarp::CacheMode::how>(from); \
  }
#define AW_STORE(name, how)                                      \
  template <class T>                                             \
  AW_DEVICE void name(T* to, anywarp::Exactly<T> value) {        \
    anywarp::dialect::store<anywarp::CacheMode::how>(to, value); \
  }
#ifndef AW_HAS_ANY_LDG
AW_LOAD(__ldg, read_only)
#endif
AW_LOAD(__ldca, all)
AW_LOAD(__ldcg, device)
AW_LOAD(__ldcv, none)
AW_LOAD(__ldcs, streaming)
AW_LOAD(__ldlu, last_use)
AW_STORE(__stwb, all)
AW_STORE(__stcg, device)
AW_STORE(__stwt, none)
AW_STORE(__stcs, streaming)
#undef AW_LOAD
#undef AW_STORE
