// Queues a bucket's children: for the next level, or as groups if one block can sort them.
#pragma once

#include "block/merge_path.h"
#include "block/scan.h"
#include "device/sort/digit.h"
#include "device/sort/shape.h"

namespace anywarp::sort {

template <class Data>
struct QueueChildren {
 private:
  using Code = typename Data::Code;
  using Shape = SplitShape<Data>;
  using Scan = BlockScan<u64, Shape::threads>;
  static constexpr int digits = Shape::digits, capacity = Shape::capacity;

 public:
  struct Storage {
    u64 starts[digits + 1];
    // The digit after a group that starts at each digit, and whether one does.
    u32 next[digits], starts_group[digits];
    typename Scan::Storage scan;
  };

  const Data& data;
  const Plan& plan;
  const Level& level;

  AW_DEVICE void run(Storage& storage, const QueuedBucket& queued) const {
    const Bucket& bucket = queued.bucket;
    const Step step = step_for<Data>(queued.found);
    if (step == Step::next_word && thread_id() == 0) {
      const Bucket again = {bucket.begin, bucket.size, bucket.side, false, 0, bucket.depth + 1};
      plan.add_bucket(level.depth + 1, again);
    }
    if (step != Step::split) return;

    const int digit = thread_id();
    u64 size = 0;
    if (digit < queued.digits) {
      size = level.count_before(plan, bucket.end_tile, digit) -
             level.count_before(plan, bucket.first_tile, digit);
    }
    const Code* const codes = plan.codes_of<Code>(bucket);
    const auto rule = DigitRule<Code>::of(queued, codes);
    const u32 both = u32(size) + shuffle_xor(u32(size), 1);
    if (joins_neighbour<capacity>(rule, size)) size = digit % 2 == 0 ? both : 0;
    const u64 start = Scan::exclusive(storage.scan, size, 0, Plus{}).value;
    if (digit < queued.digits) storage.starts[digit] = start;
    if (digit == 0) storage.starts[queued.digits] = bucket.size;
    sync_block();  // Shows where each digit starts.

    const bool is_equal = size > 0 && rule.has_one_code(digit, codes, greatest_code(data));
    if (size > capacity) add_child(bucket, start, size, is_equal);
    if (!rule.map.is_exact() || Data::has_words || bucket.side == Side::primary) {
      return add_groups(storage, queued, digit, start);
    }
    // The split has sorted all but the ends, and brought them home.
    if (!is_equal && size > 0 && size <= capacity) add_group(bucket, start, size);
  }

 private:
  AW_DEVICE void add_group(const Bucket& parent, u64 start, u64 size) const {
    plan.add_group({parent.begin + start, u16(size), other(parent.side), parent.depth});
  }

  AW_DEVICE void add_child(const Bucket& parent, u64 start, u64 size, bool is_equal) const {
    const bool is_wanted = plan.wants(parent.begin + start, size);
    const Bucket child = {parent.begin + start,  size,
                          other(parent.side),    is_equal || !is_wanted,
                          u8(parent.splits + 1), parent.depth};
    const bool may_differ_later = Data::has_words && is_equal && is_wanted;
    if (child.is_known && !may_differ_later && child.side == Side::primary) return;
    plan.add_bucket(level.depth + 1, child, may_differ_later ? Found::ties : 0);
  }

  // Each group takes as many neighbouring children as fit. With a capacity of 100, and 30, 40, 50,
  // 200 and 10 items in digits 0 to 4, the groups are {0, 1}, {2} and {4}.
  AW_DEVICE void add_groups(Storage& storage, const QueuedBucket& queued, int digit,
                            u64 start) const {
    const int used = queued.digits;
    int end = digit;
    if (digit < used) {
      const auto fits = [&](int last) { return storage.starts[last + 1] - start <= capacity; };
      end = partition_point(digit, used, fits);
      storage.next[digit] = greater(end, digit + 1);
      storage.starts_group[digit] = false;
    }
    sync_block();  // Shows the chain.
    if (digit == 0) {
      AW_NO_UNROLL
      for (int at = 0; at < used; at = storage.next[at]) storage.starts_group[at] = true;
    }
    sync_block();  // Shows the groups.
    if (digit >= used || !storage.starts_group[digit] || storage.starts[end] == start) return;
    add_group(queued.bucket, start, storage.starts[end] - start);
  }
};

}  // namespace anywarp::sort
