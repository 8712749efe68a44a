// The value that a reduction or a scan starts from.
#pragma once

#include "item.h"

namespace anywarp {

template <class T>
struct Start {
  // The value, or what an empty reduction gives if there is none.
  T value;
  // Takes the place of `value` where an earlier call computed it.
  const T* pending;
  Bool given;

  AW_DEVICE T get() const {
    T first = value;
    if (pending) first = *pending;
    return first;
  }
};

}  // namespace anywarp
