// Histograms in one read of the input.
//
// A fixed number of blocks take tiles in turn, add with atomics in shared memory, and then add what
// they have to the totals. Where all bins fit there, spare room holds a copy of them for
// each lane, so that lanes meet in no bank and on no counter. Where they do not, shared memory is a
// cache that spares the totals the frequent bins, on which atomics would queue.
#pragma once

#include "device/bins.h"
#include "device/counter.h"
#include "device/tile.h"

namespace anywarp {

// A *weighing* splits an item into its samples and their weight, and says how weights add up.
template <class CounterType, class TotalType = CounterType>
struct Adding {
  using Counter = CounterType;
  using Total = TotalType;

  u8 unused;

  AW_DEVICE Counter zero() const { return {}; }
  AW_DEVICE bool is_zero(Counter count) const { return counter::is_zero(count); }
  AW_DEVICE Counter plus(Counter a, Counter b) const { return counter::plus(a, b); }
  template <class T>
  AW_DEVICE void add(T* total, Counter count) const {
    counter::add(total, count);
  }
};

// Each item is a sample that counts once. The grid gives no block 2^32 items.
struct Unweighted : Adding<u32, u64> {
  template <class Item, class Visit>
  static AW_DEVICE void split(const Item& item, Visit visit) {
    visit(item, Counter(1));
  }
};

// Each item is a pair of a sample and its weight. Weights are added in order of arrival, so floats
// are added in a `Sum` of twice their precision.
template <class Sum>
struct Weighted : Adding<Sum> {
  template <class Item, class Visit>
  static AW_DEVICE void split(const Item& item, Visit visit) {
    visit(item.f0, Sum{item.f1});
  }
};

// Pairs again, whose weights a built-in operator combines in any order.
template <class Op>
struct Combined {
  using Counter = typename Op::Output;
  using Total = Counter;

  Counter neutral;
  Op op;

  template <class Item, class Visit>
  static AW_DEVICE void split(const Item& item, Visit visit) {
    visit(item.f0, item.f1);
  }

  AW_DEVICE Counter zero() const { return neutral; }
  AW_DEVICE bool is_zero(Counter count) const { return count == neutral; }
  AW_DEVICE Counter plus(Counter a, Counter b) const { return op(a, b); }
  AW_DEVICE void add(Counter* total, Counter weight) const { counter::combine(total, weight, op); }
};

// The arguments and the steps that the kernels share. The totals of the channels follow each other.
template <class Input, class Bins, int Channels, class Weighing>
struct Histogram {
  using Sample = typename Bins::Sample;
  using Counter = typename Weighing::Counter;
  static constexpr int channels = Channels;

  // Every sample takes a register. Narrow ones get twice the tuning's number, to keep enough bytes
  // in flight.
  static constexpr int register_bytes =
      greatest(Input::bytes, sizeof(typename Input::Item), 4 * Channels);
  template <class Tuning>
  struct Shape : Tuning {
    static constexpr int bytes = (Input::bytes < 4 * Channels ? 2 : 1) * Tuning::bytes;
    static_assert(Tuning::shared_bytes > 0, "a histogram's row of tuning has four numbers");
  };
  template <class Tuning>
  using Tiling = Tile<Shape<Tuning>, register_bytes, Input::widest>;

  Input input;
  Bins bins[Channels];
  Slice<typename Weighing::Total> totals;
  Fault too_short;
  Weighing weighing;

  // The number of items; none if the totals have no room.
  AW_DEVICE u64 open() {
    AW_UNROLL
    for (int channel = 0; channel < Channels; ++channel) bins[channel].open();
    const u64 len = input.open();
    return open_for(totals, first_bin(Channels), too_short) ? len : 0;
  }

  AW_DEVICE u32 first_bin(int channel) const {
    u32 first = 0;
    AW_UNROLL
    for (int earlier = 0; earlier < channel; ++earlier) first += bins[earlier].count;
    return first;
  }

  // A sample's place among the totals, or `no_bin`.
  AW_DEVICE u32 bin(int channel, Sample sample) const {
    const u32 found = bins[channel].bin(sample);
    return channel == 0 || found == no_bin ? found : first_bin(channel) + found;
  }

  AW_DEVICE void add_to_total(u32 bin, Counter sum) const {
    if (!weighing.is_zero(sum) && bin != no_bin) weighing.add(totals.data + bin, sum);
  }

  // Calls `add(channel, sample, weight)` for this thread's samples. The whole block calls `pause()`
  // after each tile.
  template <class Tiling, class Add, class Pause>
  AW_DEVICE void for_each_sample(u64 len, Add add, Pause pause) const {
    const auto add_item = [&](const typename Input::Item& item) {
      Weighing::split(item, [&](const auto& samples, Counter weight) {
        AW_UNROLL
        for (int channel = 0; channel < Channels; ++channel) {
          add(channel, of_channel(samples, channel), weight);
        }
      });
    };
    const u64 tiles = len / Tiling::size;
    for (u64 index = block_id(); index < tiles; index += blocks_in_grid()) {
      typename Input::Item items[Tiling::items];
      const auto present = Tiling::load(input, index, Tiling::size, items);
      AW_UNROLL
      for (int k = 0; k < Tiling::items; ++k) {
        if (present >> k & 1) add_item(items[k]);
      }
      pause();
    }
    // The whole grid shares what is left of a tile.
    u64 i = tiles * Tiling::size + block_id() * Tiling::threads + thread_id();
    AW_NO_UNROLL
    for (; i < len; i += blocks_in_grid() * Tiling::threads) {
      typename Input::Item item;
      if (input.get(i, item)) add_item(item);
    }
  }
};

// For slots that all fit in shared memory. A slot is a bin, except that samples of one byte get a
// slot for each value, and only those 256 values are ever given their bins.
template <class Work, class Tuning>
struct CountInShared {
  using Tiling = typename Work::template Tiling<Tuning>;
  using Sample = typename Work::Sample;
  using Counter = typename Work::Counter;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
  static constexpr u32 capacity = Tuning::shared_bytes / sizeof(Counter);

  struct Storage {
    Counter counters[capacity];
  };

  Work work;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = work.open();
    const u32 slots = by_value ? values * Work::channels : work.first_bin(Work::channels);
    u32 copies = warp_size;
    while (copies > 1 && slots * copies > capacity) copies /= 2;

    AW_NO_UNROLL
    for (u32 i = thread_id(); i < slots * copies; i += threads)
      storage.counters[i] = work.weighing.zero();
    sync_block();  // Shows every thread the zeroed counters.

    Counter* const mine = storage.counters + (lane_id() & (copies - 1));
    const auto add = [&](int channel, Sample sample, Counter weight) {
      const u32 slot = slot_of(channel, sample);
      if (slot != no_bin) work.weighing.add(mine + slot * copies, weight);
    };
    work.template for_each_sample<Tiling>(len, add, [] {});
    sync_block();  // Shows every thread the block's counts.

    if constexpr (by_value) {
      AW_UNROLL
      for (int channel = 0; channel < Work::channels; ++channel) {
        for (u32 value = thread_id(); value < values; value += threads) {
          const Counter count = sum(storage, slot_of(channel, value), copies);
          work.add_to_total(work.bin(channel, value), count);
        }
      }
    } else {
      AW_NO_UNROLL
      for (u32 bin = thread_id(); bin < slots; bin += threads) {
        work.add_to_total(bin, sum(storage, bin, copies));
      }
    }
  }

 private:
  static constexpr bool by_value = sizeof(Sample) == 1;
  static constexpr u32 values = 256;

  AW_DEVICE u32 slot_of(int channel, Sample sample) const {
    if constexpr (by_value) {
      return channel * values + u8(sample);
    } else {
      return work.bin(channel, sample);
    }
  }

  // Neighbouring slots start at different copies, which lie in different banks.
  AW_DEVICE Counter sum(const Storage& storage, u32 slot, u32 copies) const {
    Counter total = work.weighing.zero();
    for (u32 k = 0; k < copies; ++k) {
      total =
          work.weighing.plus(total, storage.counters[slot * copies + ((slot + k) & (copies - 1))]);
    }
    return total;
  }
};

// For any number of bins. In each tile, the first bin to hash to an entry of the cache keeps it,
// and the others go straight to the totals. A frequent bin is nearly always first.
template <class Work, class Tuning>
struct CountThroughCache {
  using Tiling = typename Work::template Tiling<Tuning>;
  using Counter = typename Work::Counter;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
  static constexpr u32 entries = floor_power_of_two(Tuning::shared_bytes / (4 + sizeof(Counter)));

  struct Storage {
    Counter counters[entries];
    u32 owners[entries];
  };

  Work work;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = work.open();
    AW_NO_UNROLL
    for (u32 entry = thread_id(); entry < entries; entry += threads) release(storage, entry);
    sync_block();  // Shows every thread the empty cache.

    const auto add = [&](int channel, typename Work::Sample sample, Counter weight) {
      const u32 bin = work.bin(channel, sample);
      if (bin == no_bin) return;
      const u32 entry = bin * golden_ratio / (no_bin / entries + 1);
      const u32 owner = atomic_compare_swap(storage.owners + entry, no_bin, bin);
      if (owner == no_bin || owner == bin) {
        work.weighing.add(storage.counters + entry, weight);
      } else {
        work.add_to_total(bin, weight);
      }
    };
    work.template for_each_sample<Tiling>(len, add, [&] { empty(storage); });
    empty(storage);
  }

 private:
  static constexpr u32 golden_ratio = 0x9e3779b9;

  AW_DEVICE void release(Storage& storage, u32 entry) const {
    storage.owners[entry] = no_bin;
    storage.counters[entry] = work.weighing.zero();
  }

  AW_DEVICE void empty(Storage& storage) const {
    sync_block();  // Shows every thread the cached counts.
    for (u32 entry = thread_id(); entry < entries; entry += threads) {
      work.add_to_total(storage.owners[entry], storage.counters[entry]);
      release(storage, entry);
    }
    sync_block();  // Shows every thread the empty cache.
  }
};

}  // namespace anywarp
