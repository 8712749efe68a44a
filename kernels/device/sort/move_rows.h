// Gathers or copies rows of any size. Neighbouring threads take neighbouring pieces of a row, so
// each row is read in whole sectors. One kernel serves every type.
#pragma once

#include "device/kernel.h"
#include "where.h"

namespace anywarp::sort {

// Moves rows `begin..end`, as far as `length` has them: `to[i - begin] = from[indices[i]]`, or with
// no indices `to[i] = from[i - begin]`, which puts back what was gathered.
struct MoveRows {
  using Storage = NoStorage;
  // A block takes a `tile` of pieces, or a little less, in whole rows.
  static constexpr int threads = 256, batch = 4, tile = threads * batch, blocks = 4;

  u8* to;
  const u8* from;
  const u32* indices;
  Length length;
  u64 begin, end;
  // A row has at most a tile of pieces, of 1, 2, 4, 8 or 16 bytes.
  u32 pieces, piece_bytes;

  AW_DEVICE void run(Storage&) const {
    if (piece_bytes == 16) return move<Vector<16>>();
    if (piece_bytes == 8) return move<u64>();
    if (piece_bytes == 4) return move<u32>();
    return piece_bytes == 2 ? move<u16>() : move<u8>();
  }

 private:
  template <class Piece>
  AW_DEVICE void move() const {
    const u64 rows = length.get(), stop = lesser(end, rows);
    const u32 in_tile = tile / pieces;
    for (u64 first = begin + block_id() * in_tile; first < stop;
         first += blocks_in_grid() * in_tile) {
      const u32 count = lesser(stop - first, in_tile) * pieces;
      Piece moved[batch];
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        const u32 at = lesser(u32(thread_id() + i * threads), count - 1), row = at / pieces;
        // The indices of a call that has faulted can be anything.
        const u64 source =
            indices ? lesser(u64(indices[first + row]), rows - 1) : first - begin + row;
        moved[i] = reinterpret_cast<const Piece*>(from)[source * pieces + (at - row * pieces)];
      }
      Piece* const out = reinterpret_cast<Piece*>(to) + (indices ? first - begin : first) * pieces;
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (thread_id() + i * threads < count) out[thread_id() + i * threads] = moved[i];
      }
    }
  }
};

}  // namespace anywarp::sort
