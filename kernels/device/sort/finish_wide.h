// Sorts each group in shared memory, and writes it home.
#pragma once

#include "block/bin_sort.h"
#include "device/sort/plan.h"
#include "tuning/sort.h"

namespace anywarp::sort {

template <class Data>
struct Finish {
 private:
  using Key = typename Data::Key;
  using Value = typename Data::StagedValue;
  using Code = typename Data::Code;

  // To keep equal codes in order, each is sorted with its place in the group below it.
  static constexpr int most_place_bits = Data::stable ? 16 : 0;
  using Word = Bits<Data::Order::most_bits + most_place_bits>;

  static constexpr int widest = greatest(sizeof(Word), sizeof(Key), sizeof(Value));
  static constexpr tuning::SortShape tuned = tuning::sort_finish(widest);
  static constexpr tuning::SortShape shape =
      tuning::fitted(tuned, widest, greater(tuned.bins * sizeof(u32), 4 * sizeof(Word)) + widest);
  static constexpr int items = shape.items;

 public:
  static constexpr int threads = shape.threads, tile = threads * items, blocks = shape.blocks;
  static constexpr int place_bits = lesser(detail::doublings(tile), most_place_bits);

  using BinSort = BlockBinSort<Word, threads, items, shape.bins>;

  union Storage {
    typename BinSort::Storage sort;
    Slots<Key, Data::Order::invertible ? 1 : tile> keys;
    Slots<Value, tile> values;
  };

  Data data;
  Plan plan;

  AW_DEVICE void run(Storage& storage) {
    // An input that is one group has not been through `Split`, and may have no plan.
    const u64 length = data.length();
    const u32 groups = length <= tile ? length > 1 : plan.header->groups;
    sort_groups(storage, groups, [&](u32 i) {
      return length <= tile ? Stretch{0, int(length), Side::home} : plan.groups[i];
    });
  }

  // The grid sorts `group(i)` for each `i` in `0..groups`.
  template <class Group>
  AW_DEVICE void sort_groups(Storage& storage, u32 groups, Group group) const {
    u32 i = u32(block_id());
    if (i >= groups) return;
    AW_NO_UNROLL
    for (Stretch next = group(i); i < groups;) {
      const Stretch current = next;
      i += u32(blocks_in_grid());
      if (i < groups) next = group(i);
      sort_group(storage, current, next);
      sync_block();  // The storage is free again.
    }
  }

 private:
  using Team = Block<threads>;

  AW_DEVICE Word word(const Key& key, u32 place) const {
    return Word(data.order.encode(key)) << place_bits | Word(Data::stable ? place : 0);
  }

  // `next` is the block's next group, or this one again.
  AW_DEVICE void sort_group(Storage& storage, Stretch group, const Stretch& next) const {
    Key keys[items];
    load<Striped, threads>(data.keys(), group, keys);
    const Word sample = word(read(data.keys().on(group.side), group.begin), 0);
    Word words[items];
    AW_UNROLL
    for (int i = 0; i < items; ++i) words[i] = word(keys[i], Striped<Team, items>::place(i));
    if (thread_id() == 0) {
      prefetch(data.keys(), next);
      if constexpr (Data::has_values) prefetch(data.values(), group);
    }
    BinSort::sort(storage.sort, words, sample, group.count, place_bits);

    [[maybe_unused]] Value values[items];
    if constexpr (Data::stages_values) load<Striped, threads>(data.values(), group, values);
    if constexpr (Data::Order::invertible) {
      for_each_striped<threads>(group.count, [&](u32 at) {
        const Code code(storage.sort.keys[at] >> place_bits);
        data.keys().home.put(group.begin + at, data.order.decode(code));
      });
    }
    if constexpr (Data::has_values && !Data::stages_values) fetch_values(storage, group);
    [[maybe_unused]] int sources[items];
    AW_UNROLL
    for (int i = 0; i < (Data::stable ? items : 0); ++i) {
      sources[i] = digit_of(storage.sort.keys[Striped<Team, items>::place(i)], 0, place_bits);
    }
    if constexpr (Data::stages_values) {
      permute(storage.values, values, sources, data.values(), group);
    }
    if constexpr (!Data::Order::invertible) {
      load<Striped, threads>(data.keys(), group, keys);
      permute(storage.keys, keys, sources, data.keys(), group);
    }
  }

  // Values that are home already take a turn through the spare side.
  AW_DEVICE void fetch_values(Storage& storage, Stretch group) const {
    const auto from = data.values().on(group.side), to = data.values().on(other(group.side));
    for_each_striped<threads>(group.count, [&](u32 at) {
      const u32 source = digit_of(storage.sort.keys[at], 0, place_bits);
      to.put(group.begin + at, read(from, group.begin + source));
    });
    if (group.side == Side::spare) return;
    sync_block();  // Every value has left home.
    copy_home<threads, items>(data.values(), {group.begin, group.count, Side::spare});
  }

  template <class T, class Columns>
  static AW_DEVICE void permute(Slots<T, tile>& staged, const T (&own)[items],
                                const int (&sources)[items], const Mirrored<Columns>& columns,
                                Stretch group) {
    sync_block();  // The storage has been read.
    AW_UNROLL
    for (int i = 0; i < items; ++i) staged[Striped<Team, items>::place(i)] = own[i];
    sync_block();  // Shows the items, all of which have now left the memory that they overwrite.
    const u64 first = group.begin + thread_id();
    for_each_stripe<Striped, threads, items>(
        group.count, [&](int i) { columns.home.put(first + i * threads, staged[sources[i]]); });
  }
};

}  // namespace anywarp::sort
