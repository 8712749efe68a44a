// Lets one launch do several steps, each of which needs all the results of the one before.
//
// A barrier across the grid would hang unless every block were resident. Here blocks draw a
// phase's tasks by ticket, and then wait for the tasks, not for the blocks: whoever holds a ticket
// is running. A block that starts late finds the tickets gone and passes through.
#pragma once

#include "where.h"

namespace anywarp {

// Zero before the launch. Each word has its own sector, so that waiting does not slow drawing.
struct Phase {
  alignas(32) u32 tickets;
  alignas(32) u32 finished;

  struct Storage {
    u32 tickets[2];
  };

  // Has the grid call `work(task)` for each task in `0..tasks`, with a barrier after each. Returns
  // when all are done and their writes are visible. Every thread calls, with the same `tasks`.
  template <class Work>
  AW_DEVICE void run(Storage& storage, u32 tasks, Work work) {
    const bool leader = thread_id() == 0;
    u32 done = 0;
    if (leader) storage.tickets[0] = draw();
    sync_block();  // Shows the first ticket.
    AW_NO_UNROLL
    for (u32 task; (task = storage.tickets[done % 2]) < tasks;) {
      work(task);
      ++done;
      // Drawing earlier would hide the round trip, but neighbouring tasks would then drift apart in
      // time, and a sort is slower for it.
      if (leader) storage.tickets[done % 2] = draw();
      sync_block();  // Shows the next ticket, and the block's writes to its leader.
    }
    if (leader) {
      if (done > 0) {
        target::fence();  // Whoever sees the count sees this block's writes.
        target::atomic_add(&finished, done);
      }
      while (target::peek(&finished) < tasks) target::pause();
      target::fence();  // Later reads see every block's writes.
    }
    sync_block();  // Passes them on to the whole block.
  }

 private:
  AW_DEVICE u32 draw() { return target::atomic_add(&tickets, 1); }
};

}  // namespace anywarp
