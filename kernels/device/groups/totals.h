// The running totals of `N` groups, in shared memory, under an operator that takes any order.
//
// Each number of a value has its own array and its own atomics. `start` gives a group its first
// value, `add` combines another into it, and `get` reads it; barriers come between the three.
// `neutral(value)` changes no total that `value` is part of. `retries` says that `add` is a
// compare-and-swap, which crawls if a warp's lanes meet at a group.
#pragma once

#include "device/counter.h"
#include "fieldwise.h"

namespace anywarp::groups {

// A number, widened to a word if it is narrower.
template <class Op, int N>
struct Totals {
  using T = typename Op::Output;
  using Narrow = Conditional<is_float<T>, f32, Conditional<is_signed_integer<T>, i32, u32>>;
  using Word = Conditional<(sizeof(T) < sizeof(u32)), Narrow, T>;
  static constexpr bool retries = !counter::is_native<Word, Op> || sizeof(T) > sizeof(u32);

  Word words[N];

  AW_DEVICE void start(u32 group, T value) { words[group] = Word(value); }
  AW_DEVICE void add(u32 group, T value) { counter::combine(words + group, Word(value), Op{}); }
  AW_DEVICE T get(u32 group) const { return T(words[group]); }
  static AW_DEVICE T neutral(T value) {
    if constexpr (__is_base_of(Times, Op) || __is_base_of(BitXor, Op)) {
      return T(__is_base_of(Times, Op));
    } else {
      return value;
    }
  }
};

// A wide integer is added a word at a time, with carries: no GPU adds more in one instruction on
// shared memory, and the high words seldom change.
template <class T, int N>
struct IntegerSums {
  static constexpr int count = div_ceil(sizeof(T), sizeof(u32));
  static constexpr bool retries = false;

  u32 words[count][N];

  AW_DEVICE void start(u32 group, T value) {
    AW_UNROLL
    for (int i = 0; i < count; ++i) words[i][group] = u32(value >> 32 * i);
  }
  AW_DEVICE void add(u32 group, T value) {
    u64 carry = 0;
    AW_UNROLL
    for (int i = 0; i < count; ++i, carry >>= 32) {
      carry += u32(value >> 32 * i);
      if (i == 0 || u32(carry) != 0) carry += atomic_add(words[i] + group, u32(carry));
    }
  }
  AW_DEVICE T get(u32 group) const {
    Wrapping<T> sum = 0;
    AW_UNROLL
    for (int i = 0; i < count; ++i) sum |= Wrapping<T>(words[i][group]) << 32 * i;
    return T(sum);
  }
};

// Floats arrive in any order, so they are added with at least twice their precision.
template <class T, int N>
struct FloatSums {
  static constexpr bool retries = true;

  f64 sums[N];

  AW_DEVICE void start(u32 group, T value) { sums[group] = f32(value); }
  AW_DEVICE void add(u32 group, T value) { atomic_add(sums + group, f32(value)); }
  AW_DEVICE T get(u32 group) const { return T(f32(sums[group])); }
};

template <int N>
struct FloatSums<f64, N> {
  static constexpr bool retries = true;

  f64 sums[N], errors[N];

  AW_DEVICE void start(u32 group, f64 value) { sums[group] = value, errors[group] = 0; }
  AW_DEVICE void add(u32 group, f64 value) {
    counter::add(sums + group, errors + group, {value, 0});
  }
  AW_DEVICE f64 get(u32 group) const {
    // Adding zero would lose the sign of -0.0.
    return errors[group] == 0 ? sums[group] : sums[group] + errors[group];
  }
};

template <class T, int N>
struct Totals<Builtin<Plus, T>, N> : Conditional<is_float<T>, FloatSums<T, N>, IntegerSums<T, N>> {
  static AW_DEVICE T neutral(T) { return Negate{}(T{}); }
};

template <class Op, int Count, int N>
struct Totals<Elementwise<Op, Count>, N> {
  using T = Array<typename Op::Output, Count>;
  static constexpr bool retries = Totals<Op, N>::retries;

  Totals<Op, N> parts[Count];

  AW_DEVICE void start(u32 group, const T& value) {
    AW_UNROLL
    for (int i = 0; i < Count; ++i) parts[i].start(group, value.items[i]);
  }
  AW_DEVICE void add(u32 group, const T& value) {
    AW_UNROLL
    for (int i = 0; i < Count; ++i) parts[i].add(group, value.items[i]);
  }
  AW_DEVICE T get(u32 group) const {
    T value;
    AW_UNROLL
    for (int i = 0; i < Count; ++i) value.items[i] = parts[i].get(group);
    return value;
  }
  static AW_DEVICE T neutral(T value) {
    AW_UNROLL
    for (int i = 0; i < Count; ++i) value.items[i] = Totals<Op, N>::neutral(value.items[i]);
    return value;
  }
};

// Its own type for each field of each tuple, though two may have the same operator.
template <class Each, int N>
struct FieldTotals {
  Totals<typename Each::Type, N> totals;
};

template <class T, class Ops, class... Each, int N>
struct Totals<Fieldwise<T, Ops, Each...>, N> : FieldTotals<Each, N>... {
  static constexpr bool retries = (Totals<typename Each::Type, N>::retries || ...);

  AW_DEVICE void start(u32 group, const T& value) {
    (FieldTotals<Each, N>::totals.start(group, field<Each::index>(value)), ...);
  }
  AW_DEVICE void add(u32 group, const T& value) {
    (FieldTotals<Each, N>::totals.add(group, field<Each::index>(value)), ...);
  }
  AW_DEVICE T get(u32 group) const {
    T value;
    ((field<Each::index>(value) = FieldTotals<Each, N>::totals.get(group)), ...);
    return value;
  }
  static AW_DEVICE T neutral(T value) {
    ((field<Each::index>(value) =
          Totals<typename Each::Type, N>::neutral(field<Each::index>(value))),
     ...);
    return value;
  }
};

}  // namespace anywarp::groups
