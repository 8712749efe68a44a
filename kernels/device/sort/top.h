// The first `k` items of a sort, for a small `k`, in little more than one read.
//
// The `k`th of the survey's leaders is a bar that at least `k` keys meet, and seldom many more.
// Only the chunks whose best key meets it are read again. Each block sifts its share of those and
// hands in its best `k`, and the last to do so sorts what they all found. No block waits for
// another. Equal rows are ranked side by side.
#pragma once

#include "device/sort/pool.h"
#include "device/sort/survey.h"

namespace anywarp::sort {

template <class Field, class Output>
struct Top {
 private:
  using Code = typename Field::Code;
  using Word = typename Field::Word;
  using Tiling = typename Field::Tiling;

 public:
  static constexpr int threads = Tiling::threads, tile = Tiling::size;
  static constexpr int blocks = lesser(Tiling::blocks, tuning::table.top_k_selectors);

  using Best =
      Pool<Word, threads,
           sizeof(Word) <= 8 ? tuning::table.top_k_words_8 : tuning::table.top_k_words_wide>;
  static_assert(Best::room >= 2 * 1024, "a pool holds a row's leaders, or twice the greatest k");

  struct Storage {
    typename Best::Storage pool;

    // The threads whose chunks meet the bar, and how many have done so in all turns.
    u32 queue[threads];
    u32 queued;

    u32 handed_in_at, ticket;
  };

  Field field;
  Output output;
  u32 k;
  Fault too_short;

  // So many blocks sift a row. If they are several, each has room here for `k` words.
  u32 sifters;
  Word* handed_in;

  AW_DEVICE void run(Storage& storage) {
    const u64 length = field.open();
    const int found = int(lesser(length, k));
    if (!open_for(output, u64(field.rows) * found, too_short) || found == 0) return;

    const u32 leaders = field.surveyors * field.share;
    AW_NO_UNROLL
    for (u32 task = block_id(); task < field.rows * sifters; task += blocks_in_grid()) {
      const u32 row = task / sifters;
      Best best{storage.pool, int(k)};
      best.start(field.leaders + u64(row) * leaders, leaders);
      sift(storage, best, row, task % sifters, length);
      if (sifters > 1) {
        if (!hand_in(storage, best, row)) continue;
        gather(best, row);
      }
      best.trim();
      for_each_striped<threads>(found,
                                [&](int i) { write(u64(row) * found + i, row * length, best[i]); });
      sync_block();  // The storage is free again.
    }
  }

 private:
  static constexpr int chunk = Field::chunk, items = Field::items;

  // Admits the keys of every `sifters`th chunk. In a turn each thread looks up one chunk, and the
  // warps then read those that meet the bar.
  AW_DEVICE void sift(Storage& storage, Best& best, u32 row, u32 sifter, u64 length) const {
    const u64 chunks = div_ceil(length, chunk);
    if (thread_id() == 0) storage.queued = 0;
    u32 taken = 0;
    AW_NO_UNROLL
    for (u64 turn = sifter; turn < chunks; turn += threads * sifters) {
      const u64 own = turn + thread_id() * sifters;
      bool meets = own < chunks;
      if (meets && field.surveyors > 0) {
        meets = !(best.bar < Field::word(field.bests[row * chunks + own], own * chunk));
      }
      sync_block();  // Every thread has read the last turn's queue.
      if (meets) storage.queue[target::atomic_add(&storage.queued, 1) - taken] = thread_id();
      sync_block();  // Shows the queue.
      const u32 count = storage.queued - taken;
      taken += count;
      AW_NO_UNROLL
      for (u32 next = 0; next < count; next += Tiling::warps) {
        // Being indexed at run time, these lie in memory and outlast a sort.
        Code codes[items];
        Present<items> waiting = 0;
        u64 first = 0;
        if (next + warp_id() < count) {
          first = (turn + storage.queue[next + warp_id()] * sifters) * chunk;
          waiting = screen(row, first, length, Code(best.bar >> Field::index_bits), codes);
        }
        best.admit(waiting,
                   [&](int i) { return Field::word(codes[i], first + Field::place_of(i)); });
      }
    }
  }

  // Fills in the lane's `codes` of a chunk, and flags those that are no worse than `bar`.
  AW_DEVICE Present<items> screen(u32 row, u64 first, u64 length, const Code& bar,
                                  Code (&codes)[items]) const {
    return field.with_chunk(row, first, length, [&](const auto& keys, auto present) {
      Present<items> near = 0;
      AW_UNROLL
      for (int i = 0; i < items; ++i) {
        const Code code = field.order.encode(keys[i]);
        codes[i] = code;
        near |= Present<items>(!(bar < code)) << i;
      }
      return near & present;
    });
  }

  // Adds the block's best `k` to the row's list. True in the last block to do so.
  AW_DEVICE bool hand_in(Storage& storage, Best& best, u32 row) const {
    Tally& tally = field.tallies[row];
    if (best.count > 0) {
      if (best.count > best.k) best.trim();
      if (thread_id() == 0) {
        target::atomic_min(&tally.bar, leading_bits(best.bar));
        storage.handed_in_at = target::atomic_add(&tally.words, best.count);
      }
      sync_block();  // Shows where the words go.
      Word* const to = list(row) + storage.handed_in_at;
      for_each_striped<threads>(best.count, [&](int i) { to[i] = best[i]; });
    }
    sync_block();  // Shows the block's writes to its leader.
    if (thread_id() == 0) {
      target::fence();  // Whoever sees the count sees this block's writes.
      storage.ticket = target::atomic_add(&tally.blocks, 1);
      target::fence();  // The last block's reads see every block's writes.
    }
    sync_block();  // Shows the ticket, and passes those writes on to the whole block.
    return storage.ticket == sifters - 1;
  }

  // Starts again with the words that were handed in.
  AW_DEVICE void gather(Best& best, u32 row) const {
    constexpr int batch = 16;
    const u32 count = target::peek(&field.tallies[row].words);
    const u64 bar = target::peek(&field.tallies[row].bar);
    best.clear();
    AW_NO_UNROLL
    for (u32 first = 0; first < count; first += batch * threads) {
      const auto place = [&](int i) { return first + i * threads + thread_id(); };
      const auto word_at = [&](int i) { return list(row)[lesser(place(i), count - 1)]; };
      u32 waiting = 0;
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        waiting |= u32((place(i) < count) & (leading_bits(word_at(i)) <= bar)) << i;
      }
      best.admit(waiting, word_at);
    }
  }

  AW_DEVICE Word* list(u32 row) const { return handed_in + row * sifters * k; }

  // As much of a word as an atomic can take.
  static AW_DEVICE u64 leading_bits(const Word& word) {
    return u64(word >> 8 * greater(int(sizeof(Word)) - int(sizeof(u64)), 0));
  }

  // A code may stand for several keys, so the key is read again.
  AW_DEVICE void write(u64 place, u64 row_begin, const Word& word) const {
    typename Output::Item found;
    found.f0 = decltype(found.f0)(u64(word));
    if constexpr (decltype(field.order)::invertible) {
      found.f1 = field.order.decode(Code(word >> Field::index_bits));
    } else {
      found.f1 = read(field.input, row_begin + u64(found.f0));
    }
    output.put(place, found);
  }
};

}  // namespace anywarp::sort
