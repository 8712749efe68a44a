// Sorts keys of any length, as sequences of *words*. The result is their indices.
//
// The sort moves only pairs of a word and an index. Where a bucket's words are all equal, or some
// of a group's are, their next words take their places. So a key is read only as far as it ties
// with another, and the time follows the bytes that decide the order.
//
// A word is six bytes of a key, padded with zeros, above three bits that say how many bytes were
// left: up to six, or seven for more. So "fig" goes before "fig\0". A `Source` has:
//
//   u64 open()                              the number of keys
//   KeyBytes bytes(u32 index, u64 first)    a key from its byte `first` on, which may be past its
//   end
#pragma once

#include "device/sort/split.h"
#include "iter/slice.h"

namespace anywarp::sort {

inline constexpr int word_bytes = 6, word_bits = 8 * word_bytes + 3;

// At least the next `word_bytes`, from the top of `bytes` down, and how many are left.
struct KeyBytes {
  u64 bytes, left;
};

// Words are made in the sort's direction, so each is its own code.
struct WordOrder : WholeKey<RadixKey<u64>> {
  AW_DEVICE u64 encode(u64 word) const { return word; }
};

template <class Source>
struct WordData {
  using Order = WordOrder;
  using Code = u64;
  using Key = u64;
  using Value = u32;
  static constexpr bool has_values = true, stable = true, has_words = true;

  Order order;
  // The words, and their keys' indices.
  DoubleBuffer<Slice<u64>> keys;
  DoubleBuffer<Slice<u32>> values;
  Source source;

  AW_DEVICE u64 open() { return source.open(); }

  AW_DEVICE u64 word(u32 index, u32 depth) const {
    const KeyBytes key = source.bytes(index, u64(depth) * word_bytes);
    return (key.bytes >> (64 - 8 * word_bytes) << 3 | lesser(key.left, word_bytes + 1)) ^
           order.flip;
  }

  // Whether more words follow this one.
  AW_DEVICE bool continues(u64 word) const { return ((word ^ order.flip) & 7) == word_bytes + 1; }

  // Has the block call `take(at, word)` for each place in `0..count` that `index_at` has an index
  // for.
  template <int Threads, class IndexAt, class Take>
  AW_DEVICE void for_each_word(int count, u32 depth, IndexAt index_at, Take take) const {
    constexpr int batch = 2;  // Their loads are in flight together.
    AW_NO_UNROLL
    for (int first = thread_id(); first < count; first += batch * Threads) {
      u64 found[batch] = {};
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int at = first + i * Threads;
        u32 index;
        if (at < count && index_at(at, index)) found[i] = word(index, depth);
      }
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i * Threads < count) take(first + i * Threads, found[i]);
      }
    }
  }

  template <int Threads>
  AW_DEVICE void fetch_words(ItemRange range, u32 depth) const {
    for_each_word<Threads>(
        range.count, depth,
        [&](int at, u32& index) { return values.on(range.side).get(range.begin + at, index); },
        [&](int at, u64 word) { keys.on(range.side).put(range.begin + at, word); });
  }
};

// Pairs each key's first word with its index.
template <class Data>
struct FirstWords {
  using Storage = NoStorage;
  static constexpr int threads = 256, tile = 2 * threads, blocks = 4;

  Data data;

  AW_DEVICE void run(Storage&) {
    const u64 length = data.open(), first = block_id() * tile;
    data.template for_each_word<threads>(
        lesser(length - lesser(first, length), tile), 0,
        [&](int at, u32& index) { return index = first + at, true; },
        [&](int at, u64 word) {
          data.keys.primary.put(first + at, word);
          data.values.primary.put(first + at, first + at);
        });
  }
};

// Sorts a group in rounds. After each, an item that ties with a neighbour gets its next word. Above
// that goes the place where its run of ties starts, which keeps the runs apart.
template <class Data>
struct WordFinisher {
  using Shape = FinishShape<Data>;
  static constexpr int threads = Shape::threads, items = Shape::items;
  static_assert(Shape::tile <= 1 << (64 - word_bits));
  using Windows = WindowSort<u64, threads, items, Shape::bins>;

  struct Storage {
    typename Windows::Storage windows;
    u64 words[Shape::tile];
    u32 indices[Shape::tile];
    // How many items tie, whether their new words are out of order, and how many words to skip.
    u32 ties, misordered, shared_words;
  };

  static AW_DEVICE void sort(const Data& data, Storage& storage, const u64 (&first_words)[items],
                             u64, ItemRange group) {
    u32 indices[items];
    Stripes<threads>{0, group.count}.load(data.values, group, indices);
    stage_striped<threads>(storage.words, first_words);
    stage_striped<threads>(storage.indices, indices);
    const int count = group.count;

    // `idle` counts the words since the order last changed.
    AW_NO_UNROLL
    for (u32 depth = group.depth + 1, idle = 0;; ++depth, ++idle) {
      if (thread_id() == 0) storage.misordered = 0;
      sync_block();  // Shows the words, and the number of ties has been read.
      if (thread_id() == 0) storage.ties = 0;
      if (!block_ascends<threads>(storage.words, count, Less{}, storage.misordered)) {
        sort_by_words(storage, count);
        idle = 0;
      }
      const u32 ties = mark_ties(data, storage, count);
      if (ties == 0) break;
      if (idle >= threads && ties < threads) {
        const u32 skipped = count_shared_words(data, storage, count, depth, idle);
        depth += skipped, idle = skipped < idle ? 0 : 2 * idle;
      }
      const u32* const marks = storage.windows.sort.keys;
      data.template for_each_word<threads>(
          count, depth,
          [&](int at, u32& index) { return index = storage.indices[at], marks[at] & tied; },
          [&](int at, u64 word) { storage.words[at] = u64(marks[at] / 2) << word_bits | word; });
    }
    for_each_striped<threads>(
        count, [&](u32 at) { data.values.primary.put(group.begin + at, storage.indices[at]); });
  }

 private:
  static constexpr u32 tied = 1;

  static AW_DEVICE void sort_by_words(Storage& storage, int count) {
    const Windows windows{storage.windows, count};
    const auto word_at = [&](u32 place) { return storage.words[place]; };
    windows.sort([&](int i) { return word_at(thread_id() + i * threads); }, word_at(0), word_at);
    u64 words[items];
    u32 indices[items];
    AW_UNROLL
    for (int i = 0; i < items; ++i) {
      const u32 source = windows.source(lesser(thread_id() + i * threads, count - 1));
      words[i] = storage.words[source], indices[i] = storage.indices[source];
    }
    sync_block();  // They have all been read.
    stage_striped<threads>(storage.words, words);
    stage_striped<threads>(storage.indices, indices);
    sync_block();  // Shows them in their new order.
  }

  // Gives each place a *mark*, in the storage of `Windows`: twice the start of its run, plus `tied`
  // if that has other items and more words. Returns how many are tied.
  static AW_DEVICE u32 mark_ties(const Data& data, Storage& storage, int count) {
    const u64* const words = storage.words;
    u32 ties = 0;
    AW_NO_UNROLL
    for (int at = thread_id(); at < count; at += threads) {
      const u64 word = words[at];
      const bool follows = at > 0 && words[at - 1] == word;
      const bool is_tied =
          (follows || (at + 1 < count && words[at + 1] == word)) && data.continues(word);
      const int start =
          is_tied && follows ? partition_point(0, at, [&](int i) { return words[i] < word; }) : at;
      storage.windows.sort.keys[at] = 2 * start + is_tied;
      ties += is_tied;
    }
    if (ties > 0) target::atomic_add(&storage.ties, ties);
    sync_block();  // Shows the marks and their number.
    return storage.ties;
  }

  // How many of the `most` words from `depth` on leave every tie as it is. A round for each would
  // keep few threads busy, so here the block compares one pair of keys at a time.
  static AW_DEVICE u32 count_shared_words(const Data& data, Storage& storage, int count, u32 depth,
                                          u32 most) {
    if (thread_id() == 0) storage.shared_words = most;
    sync_block();  // Shows that.
    AW_NO_UNROLL
    for (int at = 1; at < count; ++at) {
      if (storage.windows.sort.keys[at] / 2 == at) continue;
      AW_NO_UNROLL
      for (u32 ahead = thread_id(); ahead < most; ahead += threads) {
        const u64 word = data.word(storage.indices[at], depth + ahead);
        if (word == data.word(storage.indices[at - 1], depth + ahead) && data.continues(word)) {
          continue;
        }
        target::atomic_min(&storage.shared_words, ahead);
        break;
      }
    }
    sync_block();  // Shows the least.
    return storage.shared_words;
  }
};

}  // namespace anywarp::sort
