// Sorts each group in shared memory, and writes it to the caller's buffer.
#pragma once

#include "device/sort/plan.h"
#include "device/sort/shape.h"
#include "device/sort/windows.h"

namespace anywarp::sort {

// Sorts a group of keys that have no values and can be decoded from their codes.
template <class Data>
struct CodeFinisher {
  using Code = typename Data::Code;
  using Shape = FinishShape<Data>;
  using BinSort = BlockBinSort<Code, Shape::threads, Shape::items, Shape::bins>;
  using Storage = typename BinSort::Storage;

  static AW_DEVICE void sort(const Data& data, Storage& storage,
                             const typename Data::Key (&keys)[Shape::items], const Code& sample,
                             ItemRange group) {
    Code codes[Shape::items];
    encode_batch(data.order, keys, 0, codes);
    BinSort::sort(storage, codes, sample, group.count);
    with_cheapest(data.order, [&](const auto& order) {
      for_each_striped<Shape::threads>(group.count, [&](int at) {
        data.keys.primary.put(group.begin + at, order.decode(storage.keys[at]));
      });
    });
  }
};

// Puts a striped tile in shared memory.
template <int Threads, class Staged, class T, int Items>
AW_DEVICE void stage_striped(Staged& staged, const T (&own)[Items]) {
  AW_UNROLL
  for (int i = 0; i < Items; ++i) staged[thread_id() + i * Threads] = own[i];
}

// Finds the stable order of a group, and moves its keys and then its values by that.
template <class Data>
struct StableFinisher {
  using Key = typename Data::Key;
  using Value = typename Data::Value;
  using Code = typename Data::Code;
  using Shape = FinishShape<Data>;
  static constexpr int threads = Shape::threads, items = Shape::items;
  using Windows = WindowSort<Code, threads, items, Shape::bins>;

  struct Storage {
    typename Windows::Storage windows;
    union {
      Slots<Key, Shape::tile> keys;
      Slots<Value, Shape::tile> values;
    };
  };

  static AW_DEVICE void sort(const Data& data, Storage& storage, const Key (&keys)[items],
                             const Code& sample, ItemRange group) {
    stage_striped<threads>(storage.keys, keys);
    const Windows windows{storage.windows, group.count};
    windows.sort([&](int i) { return data.order.encode(keys[i]); }, sample,
                 [&](u32 place) { return data.order.encode(storage.keys[place]); });
    const auto write = [&](const auto& columns, auto& staged) {
      for_each_striped<threads>(group.count, [&](int at) {
        columns.primary.put(group.begin + at, staged[windows.source(at)]);
      });
    };

    [[maybe_unused]] Value values[items];
    if constexpr (Data::has_values)
      Stripes<threads>{0, group.count}.load(data.values, group, values);
    write(data.keys, storage.keys);
    if constexpr (Data::has_values) {
      sync_block();  // The keys have been read.
      stage_striped<threads>(storage.values, values);
      sync_block();  // Shows the values, all of which have now left the memory that they overwrite.
      write(data.values, storage.values);
    }
  }
};

// In `device/sort/words.h`.
template <class Data>
struct WordFinisher;

template <class Data>
struct Finish {
  using Finisher = Conditional<Data::has_words, WordFinisher<Data>,
                               Conditional<Data::stable, StableFinisher<Data>, CodeFinisher<Data>>>;
  using Shape = FinishShape<Data>;

  struct Storage {
    typename Finisher::Storage finisher;

    // The loop's state, for which the registers have no room: the current group and the next, which
    // is empty at the end; and the length of the queue.
    ItemRange groups[2];
    u32 group_count;
  };

  static constexpr int threads = Shape::threads, tile = Shape::tile, blocks = Shape::blocks;

  Data data;
  Plan plan;

  AW_DEVICE void run(Storage& storage) {
    const u64 length = data.open();
    if (thread_id() == 0) {
      // An input that is one group has not been through `Split`, and may have no plan.
      const bool is_one_group = length <= tile && !plan.has_segments;
      storage.group_count = is_one_group ? 0 : plan.header->groups;
      storage.groups[0] = group_at(storage, u32(block_id()));
      if (is_one_group && block_id() == 0) storage.groups[0] = {0, u16(length), Side::primary};
    }
    AW_NO_UNROLL
    for (int turn = 0;; turn ^= 1) {
      sync_block();  // Shows the group, and the storage is free again.
      const ItemRange group = storage.groups[turn];
      if (group.count == 0) return;
      typename Data::Key keys[Shape::items];
      const auto sample = data.order.encode(read(data.keys.on(group.side), group.begin));
      Stripes<threads>{0, group.count}.load(data.keys, group, keys);
      if (thread_id() == 0) storage.groups[turn ^ 1] = group_at(storage, draw(storage));
      Finisher::sort(data, storage.finisher, keys, sample, group);
    }
  }

 private:
  // Some groups take several times as long as others, so all but a block's first are drawn by
  // ticket.
  AW_DEVICE u32 draw(const Storage& storage) const {
    const u32 grid = blocks_in_grid();
    return storage.group_count > grid ? grid + target::atomic_add(&plan.header->tickets, 1) : grid;
  }

  AW_DEVICE ItemRange group_at(const Storage& storage, u32 at) const {
    return at < storage.group_count ? plan.groups[at] : ItemRange{0, 0, Side::primary};
  }
};

}  // namespace anywarp::sort
