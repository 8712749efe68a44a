// Equal stretches of another's items, as a reader and a writer: whole rows, or some of each.
#pragma once

#include "iter/concept.h"
#include "warp/vote.h"

namespace anywarp {

// For each of `starts`, a line of `count` items from there on: neighbours if `Step` is one, and the
// same item if it is zero. A line that passes the end is a fault, and yields nothing real. What is
// written to one that starts at `nowhere` is dropped.
template <class Inner, class Starts, int Step>
struct Lines {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes;
  static constexpr int cost = 90 + 2 * (cost_of<Inner> + cost_of<Starts>);
  static constexpr u64 nowhere = ~u64(0);

  Inner inner;
  Starts starts;
  u64 count;
  // The least start whose line passes the end.
  u64 limit;
  Fault outside;
  u64 host_only[4];

  AW_DEVICE u64 open() {
    const u64 len = inner.open();
    limit = len - lesser(len, (greater(count, 1) - 1) * Step);
    return starts.open() * count;
  }

  AW_DEVICE bool get(u64 i, Item& item) const {
    get_at(place_of(i), item);
    return true;
  }
  AW_DEVICE void put(u64 i, const Item& item) const { put_at(place_of(i), item); }

  // A run costs one division, and one access if it lies within a line.
  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    Place places[N / Width];
    bool are_whole = true;
    AW_UNROLL
    for (int r = 0; r < N / Width; ++r) {
      places[r] = place_of(first + r * Stride);
      are_whole &= has_room(places[r], Width);
    }
    if (all(are_whole)) {
      AW_UNROLL
      for (int r = 0; r < N / Width; ++r) {
        Item run[Step ? Width : 1];
        inner.template load<Step ? Width : 1, Stride>(places[r].index(), run);
        detail::repeat<Item, Width>([&](int k) { items[r * Width + k] = run[k * Step]; });
      }
    } else {
      AW_UNROLL
      for (int k = 0; k < N; ++k) {
        if (k % Width > 0) advance(places[k / Width]);
        get_at(places[k / Width], items[k]);
      }
    }
    return all_present<N>;
  }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const Item (&items)[N]) const {
    AW_UNROLL
    for (int r = 0; r < N / Width; ++r) {
      Place place = place_of(first + r * Stride);
      Item run[Width];
      detail::repeat<Item, Width>([&](int k) { run[k] = items[r * Width + k]; });
      if (has_room(place, Width)) {
        inner.template store<Width, Stride>(place.index(), run);
        continue;
      }
      // No kernel counts a writer's cost when it unrolls, so this loop stays rolled.
      AW_NO_UNROLL
      for (int k = 0; k < Width; ++k) {
        if (k > 0) advance(place);
        put_at(place, run[0]);
        detail::repeat<Item, Width - 1>([&](int i) { run[i] = run[i + 1]; });
      }
    }
  }

 private:
  struct Place {
    u64 line, start, along;

    AW_DEVICE u64 index() const { return start + along * Step; }
  };

  AW_DEVICE Place place_of(u64 i) const {
    const u64 line = i / count;
    return {line, read(starts, line), i - line * count};
  }
  AW_DEVICE void advance(Place& place) const {
    if (++place.along == count) place = {place.line + 1, read(starts, place.line + 1), 0};
  }
  AW_DEVICE bool has_room(const Place& place, int items) const {
    return (place.start < limit) & (place.along + items <= count);
  }

  AW_DEVICE void get_at(const Place& place, Item& item) const {
    if (place.start < limit) return void(inner.get(place.index(), item));
    outside.raise_index(place.start, limit);
    item = {};
  }
  AW_DEVICE void put_at(const Place& place, const Item& item) const {
    if (place.start < limit) return inner.put(place.index(), item);
    if (place.start != nowhere) outside.raise_index(place.start, limit);
  }
};

}  // namespace anywarp
