// Loops over a tile that is often partial, where one copy of the code must serve every length.
#pragma once

#include "bits.h"
#include "block/arrangement.h"

namespace anywarp {

// How far apart a thread's items lie.
template <template <class, int> class Arrangement, int Threads>
inline constexpr int stripe_width =
    is_same<Arrangement<Block<Threads>, 1>, Striped<Block<Threads>, 1>> ? Threads : warp_size;

namespace detail {

// Not a loop: clang may fail to unroll one that breaks, and then keeps the items on the stack.
template <int Item, int Items, int Width, class Visit>
AW_DEVICE void visit_below(int left, Visit& visit) {
  if constexpr (Item < Items) {
    if (Item * Width >= left) return;
    visit(Item);
    visit_below<Item + 1, Items, Width>(left, visit);
  }
}

}  // namespace detail

// Calls `visit(i)` for each of the caller's items among the first `valid` of a striped or
// warp-striped tile. Unlike `for_each_place` it stops at the first that is missing, so one copy of
// the code serves full and partial tiles alike, even where `visit` cannot be predicated.
template <template <class, int> class Arrangement, int Threads, int Items, class Visit>
AW_DEVICE void for_each_stripe(int valid, Visit visit) {
  using Dealt = Arrangement<Block<Threads>, Items>;
  const int left = opaque(valid - Dealt::place(0));
  detail::visit_below<0, Items, stripe_width<Arrangement, Threads>>(left, visit);
}

// Calls `visit(first)` for each batch of `Batch` stripes, of `Items`, that starts among the first
// `stripes`. The last may reach past `Items`. With no branch inside a batch, its latencies overlap.
template <int Items, int Batch, class Visit>
AW_DEVICE void for_each_batch(int stripes, Visit visit) {
  auto scaled = [&](int batch) { visit(batch * Batch); };
  detail::visit_below<0, div_ceil(Items, Batch), Batch>(stripes, scaled);
}

// Has the block call `visit(place)` for each place in `0..valid`, striped. For items that are in
// memory: a few at a time overlap their latencies, and more would only lengthen the code.
template <int Threads, class Visit>
AW_DEVICE void for_each_striped(int valid, Visit visit) {
  constexpr int batch = 4;
  int place = thread_id();
  AW_NO_UNROLL
  for (; place + (batch - 1) * Threads < valid; place += batch * Threads) {
    AW_UNROLL
    for (int i = 0; i < batch; ++i) visit(place + i * Threads);
  }
  AW_NO_UNROLL
  for (; place < valid; place += Threads) visit(place);
}

// Whether `items[0..valid]`, which every thread can see, ascend. Every thread calls, and `flag` is
// shared and zero.
template <int Threads, class T, class Less>
AW_DEVICE bool block_ascends(const T* items, int valid, Less less, u32& flag) {
  bool descends = false;
  for_each_striped<Threads>(valid - 1, [&](int at) { descends |= less(items[at + 1], items[at]); });
  if (descends) target::atomic_or(&flag, 1);
  sync_block();  // Shows the flag.
  return flag == 0;
}

}  // namespace anywarp
