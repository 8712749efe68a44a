// What surrounds the C++ that `op!` writes. A body is a struct with an `Output` and a static
// `run(captures, arguments...)`. It has no barrier, so it can return at the first fault.
#pragma once

#include "rust/float.h"
#include "rust/items.h"
#include "rust/overflow.h"
#include "rust/print.h"
#include "warp/thread.h"

namespace anywarp::rust {

template <class Output, class T>
AW_DEVICE auto done(const T& value) {
  return Checked<decltype(coerce<Output>(value))>{coerce<Output>(value)};
}

template <class T>
AW_DEVICE bool holds(const T& condition) {
  return coerce<Bool>(condition);
}

// `value as To`.
template <class To, class From>
AW_DEVICE To convert(const From& value) {
  if constexpr (is_scalar<From>) {
    return cast<To>(value);
  } else if constexpr (is_scalar<To> && !is_same<From, Unit>) {
    return cast<To>(value.known_tag());
  } else {
    return coerce<To>(value);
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

template <class T>
struct BoundSlice {
  T* first;
  Length length;

  AW_DEVICE void open() { length.bound = length.get(); }
  AW_DEVICE Ref<Slice<T>> view() const { return {{first, length.bound}}; }
};

template <class Bound>
struct Optional {
  Bound slice;
  Bool present;

  AW_DEVICE void open() { slice.open(); }
  AW_DEVICE auto view() const { return then_some(present, slice.view()); }
};

template <class Bound, u64 N>
struct Several {
  Bound each[N];

  AW_DEVICE void open() {
    AW_UNROLL
    for (u64 i = 0; i < N; ++i) each[i].open();
  }
  AW_DEVICE auto view() const {
    Array<decltype(each[0].view()), N> views;
    AW_UNROLL
    for (u64 i = 0; i < N; ++i) views.items[i] = each[i].view();
    return views;
  }
};

template <class Op>
struct Operator {
  static constexpr int cost = cost_of<Op>;

  Op op;

  AW_DEVICE void open() { op.open(); }
  AW_DEVICE const Op& view() const { return op; }
};

template <class Op, class... Arguments>
AW_DEVICE typename Op::Output apply(const Op& op, const Arguments&... arguments) {
  return op(arguments...);
}

template <class First, class Rest>
struct Link {
  static constexpr int cost = cost_of<First> + cost_of<Rest>;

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

// A struct that derives `Capture`. Its view has the same fields in the same order.
template <class View, class Fields>
struct Parts {
  Fields fields;

  AW_DEVICE void open() { open_all(fields); }
  AW_DEVICE View view() const { return assemble(fields); }

 private:
  template <class Rest, class... Views>
  AW_DEVICE static View assemble(const Rest& rest, const Views&... views) {
    if constexpr (is_same<Rest, Fault>) {
      return View{views...};
    } else {
      return assemble(rest.rest, views..., rest.first.view());
    }
  }
};

// Whether a body has reported each of its faults by the time that it returns.
template <class Body, class = void>
inline constexpr bool reports_itself = false;
template <class Body>
inline constexpr bool reports_itself<Body, decltype(void(Body::reports_itself))> = true;

template <class Body, class Captures>
struct Closure {
  using Output = typename Body::Output;
  static constexpr int cost = cost_of<Body> + cost_of<Captures>;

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
    AW_ACCESSES_OF(fault_of(captures).closure);
    const Checked<Output> result = Body::run(captures, arguments...);
    if (!reports_itself<Body> && result.fault) fault_of(captures).raise(FaultKind(result.fault));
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
