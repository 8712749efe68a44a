// What the warp and block test kernels share. Each reads words, wraps them as items of `BYTES`
// bytes, and writes one row of words for each call that it makes. Rust knows what each row should
// be.
#pragma once

#include "anywarp.h"

using namespace anywarp;

// A word, padded with parts that depend on it, so that an item that moves in part is noticed.
// NVRTC copies an array element by element, and takes minutes over a thousand of them.
using Part = Conditional<BYTES % 4 == 0, u32, u8>;
constexpr int part_count = BYTES / sizeof(Part), first_padding = 4 / sizeof(Part);
struct Item {
  Part parts[part_count];
};

AW_DEVICE Item wrap(u32 word) {
  Item item;
  target::copy_bytes<4>(item.parts, &word);
  AW_NO_UNROLL
  for (int i = first_padding; i < part_count; ++i) item.parts[i] = word + i;
  return item;
}

AW_DEVICE u32 peek_word(const Item& item) {
  u32 word;
  target::copy_bytes<4>(&word, item.parts);
  return word;
}

AW_DEVICE u32 unwrap(const Item& item) {
  u32 word = peek_word(item);
  bool whole = true;
  AW_NO_UNROLL
  for (int i = first_padding; i < part_count; ++i) whole &= item.parts[i] == Part(word + i);
  return whole ? word : 0;
}

// A zero, a NaN or a small number, of either sign.
AW_DEVICE f32 special_float(u32 word) {
  return bit_cast<f32>(word << 31 | (word & 2 ? 0x7fc00000 : 0) | (word & 4) << 21);
}

// Real words have 01 as their top bits. An operator that meets any other counts it.
struct Watch {
  u32* strays;

  AW_DEVICE u32 operator()(const Item& item) const {
    if (peek_word(item) >> 30 != 1) atomic_add(strays, 1);
    return peek_word(item);
  }
};

// Composes maps `x -> scale * x + shift` on 15 bits: associative, and not commutative.
struct Compose {
  Watch watch;

  AW_DEVICE Item operator()(const Item& first, const Item& second) const {
    const u32 a = watch(first), b = watch(second);
    const u32 scale = (a >> 15) * (b >> 15), shift = a * (b >> 15) + b;
    return wrap(1 << 30 | (scale & 0x7fff) << 15 | (shift & 0x7fff));
  }
};

// Compares few bits, so that there are ties.
struct ByLowBits {
  Watch watch;

  AW_DEVICE bool operator()(const Item& a, const Item& b) const {
    return watch(a) % 16 < watch(b) % 16;
  }
};

struct Case {
  const u32* input;
  u32* output;
  u32* strays;
  void* scratch;
  int valid;
};

// One team's view of a case. `output` has a table for each team, and in it a tile for each row.
template <class Team>
struct Table {
  static constexpr int tile = Team::size * ITEMS;
  static constexpr int rows = 32;

  const u32* input;
  u32* output;
  int valid;

  AW_DEVICE Table(const Case& test, int team)
      : input(test.input + team * tile),
        output(test.output + team * rows * tile),
        valid(test.valid) {}

  // How many threads hold valid items.
  AW_DEVICE int valid_threads() const { return div_ceil(valid, ITEMS); }

  // The caller's first item, and its blocked items. Those past `count` are not real.
  AW_DEVICE Item one(int count = Team::size) const {
    return wrap(Team::rank() < count ? input[Team::rank()] : 0);
  }
  AW_DEVICE void read(Item (&items)[ITEMS], int count = tile) const {
    for (int i = 0; i < ITEMS; ++i) {
      const int place = Team::rank() * ITEMS + i;
      items[i] = wrap(place < count ? input[place] : 0);
    }
  }

  // Writes a row. The barrier also frees a `Storage` for the next call.
  template <class T>
  AW_DEVICE void row(const T& item) {
    output[Team::rank()] = word(item);
    next_row();
  }
  template <class T>
  AW_DEVICE void row(const T (&items)[ITEMS]) {
    for (int i = 0; i < ITEMS; ++i) output[Team::rank() * ITEMS + i] = word(items[i]);
    next_row();
  }

  // Calls `write(items)` on a tile of items in global memory that are not real, and writes them as
  // a row.
  template <class Write>
  AW_DEVICE void row_through(Item* memory, Write write) {
    for (int i = Team::rank(); i < tile; i += Team::size) memory[i] = wrap(0);
    Team::sync();
    write(memory);
    Team::sync();
    for (int i = Team::rank(); i < tile; i += Team::size) output[i] = unwrap(memory[i]);
    next_row();
  }

 private:
  static AW_DEVICE u32 word(const Item& item) { return unwrap(item); }
  static AW_DEVICE u32 word(u32 word) { return word; }

  AW_DEVICE void next_row() {
    output += tile;
    Team::sync();
  }
};

// `CALL(storage, function, arguments...)` passes `storage`, unless the test is of the forms that
// take none.
#if PASS_STORAGE
#define CALL(storage, function, ...) function(storage, __VA_ARGS__)
#else
#define CALL(storage, function, ...) ((void)storage, function(__VA_ARGS__))
#endif

// The storage of team `team` of `Teams`: in shared memory if it fits, and else in the second half
// of the scratch buffer.
template <class Storage, int Teams = 1>
AW_DEVICE Storage& storage_for(const Case& test, int team = 0) {
  if constexpr (PASS_STORAGE && Teams * sizeof(Storage) <= 16 * 1024) {
    __shared__ Storage storage[Teams];
    return storage[team];
  } else {
    return reinterpret_cast<Storage*>(static_cast<u8*>(test.scratch) + SCRATCH_BYTES / 2)[team];
  }
}

// Warps and blocks load, store and exchange alike.
template <class Load, class Store, class Exchange, class Team>
AW_DEVICE void move_tiles(Table<Team>& table, typename Exchange::Storage& storage, Item* memory) {
  const int valid = table.valid;
  Item items[ITEMS];
  const auto load = [&](auto how) {
    table.read(items, 0);
    how();
    table.row(items);
  };

  // One item off, vectors are misaligned.
  for (Item* tile = memory; tile <= memory + 1; ++tile) {
    table.read(items);
    table.row_through(tile, [&](Item* to) { Store::vectorized(to, items, valid); });
    load([&] { Load::vectorized(tile, items, valid); });
  }
  table.read(items);
  table.row_through(memory, [&](Item* to) { Store::striped(to, items, valid); });
  table.row_through(memory, [&](Item* to) { CALL(storage, Store::transposed, to, items, valid); });
  table.row_through(memory, [&](Item* to) { Store::direct(to, items); });
  load([&] { Load::direct(memory, items, valid); });
  load([&] { CALL(storage, Load::transposed, memory, items, valid); });
  load([&] { Load::striped(memory, items, valid); });

  const Item rest = wrap(7);
  load([&] { Load::vectorized(with_cache<CacheMode::streaming>(memory), items, valid, rest); });
  load([&] { CALL(storage, Load::transposed, memory, items, valid, rest); });
  load([&] { Load::striped(with_cache<CacheMode::none>(memory), items, valid, rest); });
  table.read(items);
  table.row_through(memory, [&](Item* to) {
    Store::vectorized(with_cache<CacheMode::device>(to), items, valid);
  });

  table.read(items);
  CALL(storage, Exchange::blocked_to_striped, items);
  table.row(items);
  CALL(storage, Exchange::striped_to_blocked, items);
  table.row(items);

  int mirrored[ITEMS];
  for (int i = 0; i < ITEMS; ++i) mirrored[i] = table.tile - 1 - (Team::rank() * ITEMS + i);
  Exchange::scatter_to_blocked(storage, items, mirrored);
  table.row(items);
  mirrored[0] = Team::rank() == 0 ? -1 : mirrored[0];
  Exchange::scatter_to_striped(storage, items, mirrored);
  table.row(items);
}

#define TEST_KERNEL(name)                                                        \
  AW_DEVICE void run_##name(const Case& test);                                   \
  extern "C" __global__ void __launch_bounds__(THREADS)                          \
      name(const u32* input, u32* output, u32* strays, u8* scratch, int valid) { \
    run_##name({input, output, strays, scratch, valid});                         \
  }                                                                              \
  AW_DEVICE void run_##name(const Case& test)
