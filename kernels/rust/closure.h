// What surrounds the C++ that `op!` writes. A body is a struct with an `Output` and a static
// `run(captures, arguments...)`. It has no barrier, so it can return at the first fault.
#pragma once

#include "rust/compare.h"
#include "rust/float.h"
#include "rust/overflow.h"
#include "rust/place.h"
#include "warp/thread.h"

namespace anywarp::rust {

// An expression that never finishes, such as `return`, has every type in Rust and is a `Unit` here.
// So these two take a `Unit` in place of any value, in code that is never reached.
template <class T, class Value>
AW_DEVICE void assign(T& variable, const Value& value) {
  if constexpr (!is_same<Value, Unit>) variable = value;
}
template <class T, class Value>
AW_DEVICE Checked<T> done(const Value& value) {
  if constexpr (is_same<Value, Unit>) {
    return {};
  } else {
    return {value};
  }
}

// The captures: see `src/op/capture/`.
template <class T>
struct Copied {
  T value;

  AW_DEVICE void open() {}
  AW_DEVICE const T& view() const { return value; }
};

template <class Value>
struct Awaited {
  Value value;
  const Value* from;

  AW_DEVICE void open() { value = *from; }
  AW_DEVICE const auto& view() const { return value.view(); }
};

template <class T, bool Shared>
struct BoundSlice {
  T* first;
  Length length;

  AW_DEVICE void open() { length.bound = length.get(); }
  AW_DEVICE Table<T, Shared> view() const { return {first, length.bound}; }
};

template <class First, class Rest>
struct Link {
  First first;
  Rest rest;
};

AW_DEVICE void open_all(Fault&) {}
template <class First, class Rest>
AW_DEVICE void open_all(Link<First, Rest>& link) {
  link.first.open();
  open_all(link.rest);
}

AW_DEVICE const Fault& fault_of(const Fault& fault) { return fault; }
template <class First, class Rest>
AW_DEVICE const Fault& fault_of(const Link<First, Rest>& link) {
  return fault_of(link.rest);
}

template <class Body, class Captures>
struct Closure {
  using Output = typename Body::Output;
  static constexpr int cost = cost_of<Body>;

  Captures captures;

  AW_DEVICE void open() { open_all(captures); }

  // A scan or a merge has its operator in dozens of places. They all call one copy of a heavy one.
  // Loops over larger items are rolled already.
  template <class... Arguments>
  AW_DEVICE Output operator()(const Arguments&... arguments) const {
    if constexpr (cost > most_inlined && (detail::fits_registers<Arguments> && ...)) {
      return outlined(*this, arguments...);
    } else {
      return inlined(arguments...);
    }
  }

  // For a caller that counts `cost` when it unrolls.
  template <class... Arguments>
  AW_DEVICE Output inlined(const Arguments&... arguments) const {
    const Checked<Output> result = Body::run(captures, arguments...);
    if (result.fault) fault_of(captures).raise(FaultKind(result.fault));
    return result.value;
  }

 private:
  // A call would slow an operator with `exp` and `ln`, of about half this cost, by a fifth.
  static constexpr int most_inlined = 100;

  // By value, which keeps the caller's items in registers.
  template <class... Arguments>
  static AW_DEVICE_OUTLINED Output outlined(Closure closure, Arguments... arguments) {
    return closure.inlined(arguments...);
  }
};

// The bodies of the two built-in operators that can fault.
template <class T>
struct Quotient {
  using Output = T;
  AW_DEVICE static Checked<T> run(const Fault&, T a, T b) { return div(a, b); }
};
template <class T>
struct Remainder {
  using Output = T;
  AW_DEVICE static Checked<T> run(const Fault&, T a, T b) { return rem(a, b); }
};

}  // namespace anywarp::rust
