// A block's `k` least words so far, among some others.
//
// Words that are at most `threshold` gather in shared memory. When that is full, the block sorts
// the words, keeps `k`, and lowers the threshold to the last of those.
#pragma once

#include "block/bin_sort.h"

namespace anywarp::top_k {

// Every thread has its own copy, and makes every call.
template <class Word, int Threads, int Items>
struct Pool {
  using BinSort = BlockBinSort<Word, Threads, Items>;
  static constexpr int room = BinSort::tile;

  struct Storage {
    typename BinSort::Storage sort;

    // How many words have asked for a place.
    u32 offered;
  };

  Storage& storage;
  int k;
  Word threshold = ~Word(0);
  int count = 0;

  AW_DEVICE const Word& operator[](int i) const { return storage.sort.keys[i]; }

  // Drops the words and keeps the threshold. A barrier has passed since the last `insert`.
  AW_DEVICE void clear() {
    count = 0;
    if (thread_id() == 0) storage.offered = 0;
  }

  // Starts empty, with the `k`th least of `given` words as the threshold. `given` is at most
  // `room`.
  AW_DEVICE void start(const Word* words, int given) {
    if (given >= k) {
      for_each_striped<Threads>(given, [&](int i) { storage.sort.keys[i] = words[i]; });
      sync_block();  // Shows the words.
      count = given;
      trim();
    }
    clear();
  }

  // Offers `word_at(i)` for each bit `i` of the thread's `waiting`.
  template <class Flags, class WordAt>
  AW_DEVICE void insert(Flags waiting, WordAt word_at) {
    AW_NO_UNROLL
    for (;;) {
      sync_block();  // Every thread has read the last count and threshold.
      AW_NO_UNROLL
      for (; waiting != 0; waiting &= waiting - 1) {
        const Word word = word_at(target::trailing_zeros(waiting));
        if (threshold < word) continue;
        const u32 slot = target::atomic_add(&storage.offered, 1);
        if (slot >= room) break;
        storage.sort.keys[slot] = word;
      }
      sync_block();  // Shows the words and their count.
      const u32 offered = storage.offered;
      count = lesser(offered, room);
      if (offered <= room) return;
      trim();
      if (thread_id() == 0) storage.offered = k;
    }
  }

  // Sorts the words, of which there is at least one, and keeps at most `k`.
  AW_DEVICE void trim() {
    sort(storage, count);
    if (count >= k) threshold = storage.sort.keys[k - 1];
    count = lesser(count, k);
  }

 private:
  // Rare and long, so there is one copy of it.
  static AW_DEVICE_OUTLINED void sort(Storage& storage, int count) {
    Word words[Items];
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      words[i] = storage.sort.keys[Striped<Block<Threads>, Items>::place(i)];
    }
    const Word sample = storage.sort.keys[0];
    sync_block();  // Every thread has its words.
    BinSort::sort(storage.sort, words, sample, count);
  }
};

}  // namespace anywarp::top_k
