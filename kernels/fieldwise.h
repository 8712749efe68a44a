// Operators on tuples and arrays, which combine each part of their operands by itself.
#pragma once

#include "iter/zip.h"

namespace anywarp {

// `Ops` is a struct with an operator for each field of `Tuple`. Each of `Each` is a `Column`.
template <class Tuple, class Ops, class... Each>
struct Fieldwise {
  using Output = Tuple;

  Ops ops;

  AW_DEVICE void open() { (field<Each::index>(ops).open(), ...); }
  AW_DEVICE Tuple operator()(Tuple a, const Tuple& b) const {
    ((field<Each::index>(a) =
          field<Each::index>(ops)(field<Each::index>(a), field<Each::index>(b))),
     ...);
    return a;
  }
};

template <class Op, int N>
struct Elementwise {
  using Output = Array<typename Op::Output, N>;

  Op op;

  AW_DEVICE void open() { op.open(); }
  AW_DEVICE Output operator()(Output a, const Output& b) const {
    for (int i = 0; i < N; ++i) a.items[i] = op(a.items[i], b.items[i]);
    return a;
  }
};

}  // namespace anywarp
