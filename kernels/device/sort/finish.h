// Sorts each group in shared memory, and writes it to the caller's buffer.
#pragma once

#include "device/sort/plan.h"
#include "device/sort/windows.h"
#include "tuning/chosen.h"

namespace anywarp::sort {

// Sorts a group of keys that have no values and can be decoded from their codes.
template <class Data>
struct CodeFinisher {
  using Code = typename Data::Code;

  static constexpr int widest = greater(sizeof(Code), sizeof(typename Data::Key));
  static constexpr auto tuned = tuning::sort_finish(widest);
  static constexpr auto shape = tuning::fit_radix(
      tuned, widest, greater(tuned.bins * sizeof(u32), 4 * sizeof(Code)) + widest);
  static constexpr int threads = shape.threads, items = shape.items;

  using BinSort = BlockBinSort<Code, threads, items, shape.bins>;
  using Storage = typename BinSort::Storage;

  const Data& data;
  Storage& storage;

  AW_DEVICE void sort(const typename Data::Key (&keys)[items], const Code& sample,
                      ItemRange group) {
    Code codes[items];
    AW_UNROLL
    for (int i = 0; i < items; ++i) codes[i] = data.order.encode(keys[i]);
    BinSort::sort(storage, codes, sample, group.count);
    for_each_striped<threads>(group.count, [&](u32 at) {
      data.keys().primary.put(group.begin + at, data.order.decode(storage.keys[at]));
    });
  }
};

// Finds the stable order of a group, and moves its keys and then its values by that.
template <class Data>
struct StableFinisher {
  using Key = typename Data::Key;
  using Value = typename Data::StagedValue;
  using Code = typename Data::Code;

  // In shared memory an item takes a word and its key or value, and a thread takes its bins or, in
  // their place, its digits' cursors.
  static constexpr int widest = greater(sizeof(Key), sizeof(Value));
  static constexpr auto tuned = tuning::sort_finish(greater(widest, 2 * sizeof(u32)));
  static constexpr auto shape = tuning::fit_radix(
      tuned, sizeof(u32) + widest, greater(tuned.bins, digits / warp_size) * sizeof(u32));
  static constexpr int threads = shape.threads, items = shape.items;

  using Windows = WindowSort<Code, threads, items, shape.bins>;

  struct Storage {
    typename Windows::Storage windows;
    union {
      Slots<Key, threads * items> keys;
      Slots<Value, threads * items> values;
    };
  };

  const Data& data;
  Storage& storage;
  Windows windows{storage.windows};

  AW_DEVICE void sort(const Key (&keys)[items], const Code& sample, ItemRange group) {
    stage(storage.keys, keys);
    Code varying(0);
    for_each_stripe<Striped, threads, items>(
        group.count, [&](int i) { varying = varying | (data.order.encode(keys[i]) ^ sample); });
    u32 sources[items];
    windows.sort(sources, group.count, varying,
                 [&](u32 place) { return data.order.encode(storage.keys[place]); });

    [[maybe_unused]] Value values[items];
    if constexpr (Data::stages_values) load<Striped, threads>(data.values(), group, values);
    write(storage.keys, sources, data.keys(), group);
    if constexpr (Data::has_values) sync_block();  // The keys and the words have been read.
    if constexpr (Data::stages_values) {
      stage(storage.values, values);
      sync_block();  // Shows the values, all of which have now left the memory that they overwrite.
      write(storage.values, sources, data.values(), group);
    } else if constexpr (Data::has_values) {
      fetch_values(sources, group);
    }
  }

 private:
  template <class Staged, class T>
  static AW_DEVICE void stage(Staged& staged, const T (&own)[items]) {
    AW_UNROLL
    for (int i = 0; i < items; ++i) staged[Striped<Block<threads>, items>::place(i)] = own[i];
  }

  template <class Staged, class Columns>
  static AW_DEVICE void write(Staged& staged, const u32 (&sources)[items],
                              const DoubleBuffer<Columns>& columns, ItemRange group) {
    const u64 first = group.begin + thread_id();
    for_each_stripe<Striped, threads, items>(
        group.count, [&](int i) { columns.primary.put(first + i * threads, staged[sources[i]]); });
  }

  // Moves values that are too wide to stage. Those on the primary side go through the scratch.
  AW_DEVICE void fetch_values(const u32 (&sources)[items], ItemRange group) const {
    const auto from = data.values().on(group.side), to = data.values().on(other(group.side));
    auto& staged = storage.windows.sort.keys;
    stage(staged, sources);
    for_each_striped<threads>(group.count, [&](u32 at) {
      to.put(group.begin + at, read(from, group.begin + staged[at]));
    });
    if (group.side == Side::scratch) return;
    sync_block();  // Every value has been read.
    copy_back<threads, items>(data.values(), {group.begin, group.count, Side::scratch});
  }
};

template <class Data>
struct Finish {
  using Finisher = Conditional<Data::stable, StableFinisher<Data>, CodeFinisher<Data> >;

  struct Storage {
    typename Finisher::Storage finisher;

    // The loop's state, for which the registers have no room: the current group and the next, which
    // is empty at the end; and the length of the queue.
    ItemRange groups[2];
    u32 group_count;
  };

  static constexpr int threads = Finisher::threads, tile = threads * Finisher::items;
  static constexpr int blocks = Finisher::shape.blocks;

  Data data;
  Plan plan;

  AW_DEVICE void run(Storage& storage) {
    if (thread_id() == 0) {
      // An input that is one group has not been through `Split`, and may have no plan.
      const u64 length = data.length();
      start(storage, length <= tile ? 0 : plan.header->groups);
      if (length <= tile && block_id() == 0) storage.groups[0] = {0, int(length), Side::primary};
    }
    sort_groups(storage);
  }

 protected:
  // Takes the block's first group, of a queue of `group_count`. Only the first thread calls.
  AW_DEVICE void start(Storage& storage, u32 group_count) const {
    storage.group_count = group_count;
    storage.groups[0] = group_at(storage, u32(block_id()));
  }

  AW_DEVICE void sort_groups(Storage& storage) const {
    Finisher finisher{data, storage.finisher};
    AW_NO_UNROLL
    for (int turn = 0;; turn ^= 1) {
      sync_block();  // Shows the group, and the storage is free again.
      const ItemRange group = storage.groups[turn];
      if (group.count == 0) return;
      typename Data::Key keys[Finisher::items];
      const auto sample = data.order.encode(read(data.keys().on(group.side), group.begin));
      load<Striped, threads>(data.keys(), group, keys);
      if (thread_id() == 0) storage.groups[turn ^ 1] = group_at(storage, draw(storage));
      finisher.sort(keys, sample, group);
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
