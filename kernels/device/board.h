// Where the blocks of one launch leave values for each other, like CUB's `ScanTileState`.
//
// A value travels as 64-bit words, each with 32 bits of the value and a tag. The tag holds the
// launch's epoch, so words of earlier launches read as empty and nothing has to be cleared. It also
// holds a state, so a value that is half overwritten reads as empty too. No type needs a fence.
//
// A warp reads neighbouring slots at once. So that it touches few sectors, a row of 32 slots is
// stored as all their first words, then all their second words, and so on.
#pragma once

#include "device/kernel.h"
#include "warp/shuffle.h"

namespace anywarp {

// What a slot holds. A `state` is 1, 2 or 3, with a meaning of the algorithm's; 0 is empty.
template <class T>
struct TileStatus {
  u32 state;
  T value;
};

struct Board {
  u64* memory;
  u32 epoch;

  template <class T>
  static constexpr int words = div_ceil(sizeof(T), sizeof(u32));

  // Draws a ticket: a number below `count` that no other block gets, where exactly `count` blocks
  // call. Whoever holds a lower ticket is already running, which `block_id()` does not promise.
  AW_DEVICE u32 block_ticket(u32 count, u32& shared) const {
    return count == 1 ? 0 : receive_ticket(request_ticket(count), count, shared);
  }

  // `block_ticket` in two steps, for a block that has work to do while its ticket is on the way.
  AW_DEVICE u32 request_ticket(u32 count) const {
    // Under any other condition than this, ptxas pools the atomic over the warp and waits for it.
    return thread_id() == 0 ? target::atomic_add(counter(), count > 1) : 0;
  }
  AW_DEVICE u32 receive_ticket(u32 requested, u32 count, u32& shared) const {
    if (thread_id() == 0) {
      if (requested == count - 1) target::post(counter(), 0);
      shared = requested;
    }
    sync_block();  // Shows the ticket to every thread.
    return shared;
  }

  // A slot takes each state at most once.
  template <class T>
  AW_DEVICE void post(u32 slot, u32 state, const T& value) const {
    u32 parts[words<T>];
    parts[words<T> - 1] = 0;
    target::copy_bytes<sizeof(T)>(parts, &value);
    const u64 tag = u64(epoch << 2 | state) << 32;
    detail::repeat<T, words<T>>(
        [&](int i) { target::post(at<T>(slot) + i * row, tag | parts[i]); });
  }

  // A slot's words, not yet decoded. Several slots' loads can so be in flight together.
  template <class T>
  struct Words {
    u64 parts[words<T>];
  };

  template <class T>
  AW_DEVICE void fetch(u32 slot, Words<T>& fetched) const {
    detail::repeat<T, words<T>>(
        [&](int i) { fetched.parts[i] = target::peek(at<T>(slot) + i * row); });
  }

  template <class T>
  AW_DEVICE TileStatus<T> decode(const Words<T>& fetched) const {
    u32 parts[words<T>], all = ~u32(0), any = 0;
    detail::repeat<T, words<T>>([&](int i) {
      parts[i] = u32(fetched.parts[i]);
      all &= u32(fetched.parts[i] >> 32);
      any |= u32(fetched.parts[i] >> 32);
    });
    TileStatus<T> status;
    status.state = all == any && all >> 2 == epoch ? all & 3 : 0;
    target::copy_bytes<sizeof(T)>(&status.value, parts);
    return status;
  }

  // Waits until the slot is not empty.
  template <class T>
  AW_DEVICE TileStatus<T> await(u32 slot) const {
    for (Words<T> fetched;; target::pause()) {
      fetch(slot, fetched);
      const TileStatus<T> status = decode(fetched);
      if (status.state != 0) return status;
    }
  }

 private:
  // The counter has a cache line to itself.
  static constexpr int header_words = 16;
  static constexpr int row = 32;

  AW_DEVICE u32* counter() const { return reinterpret_cast<u32*>(memory); }

  template <class T>
  AW_DEVICE u64* at(u32 slot) const {
    return memory + header_words + u64(slot / row * row) * words<T> + slot % row;
  }
};

}  // namespace anywarp
