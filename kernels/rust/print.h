// `println!`. `src/runtime/log.rs` describes the ring, and reads it.
#pragma once

#include "device/kernel.h"
#include "rust/shared.h"

namespace anywarp::rust {

struct alignas(16) Line {
  u64 number, format;
  u8 values[240];
};

template <class Values>
AW_DEVICE void print(const Fault& fault, u64 format, const Values& values) {
  constexpr u32 muted_site = 4095, lines = 1 << 14;
  if (fault.site == muted_site) return;
  Line* const ring = reinterpret_cast<Line*>(target::peek(&fault.report->log));
  const u64 earlier = atomic_add(&ring->number, 1);
  Line& line = ring[1 + earlier % lines];
  store(line.number, u64(0));
  fence();
  store(line.format, format);
  store(*reinterpret_cast<Values*>(line.values), values);
  fence();
  store(line.number, earlier + 1);
}

}  // namespace anywarp::rust
