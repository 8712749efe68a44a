// How a level turns a bucket's codes into digits. A greater code never has a lesser digit.
#pragma once

#include "block/stripes.h"
#include "device/sort/plan.h"
#include "linear_map.h"

namespace anywarp::sort {

// A *linear* rule cuts the range from `low` to `high` into equal parts, and gives the codes
// outside it the first digit or the last. The other rule has *splitters*, and a code's digit is the
// number of them that are less. They are searched in shared memory, as a binary tree in heap order.
template <class Code>
struct DigitRule {
  LinearMap<Code> map;
  Code low, high;
  u32 digits;

  // The rule that the count phase stored. `codes` are its splitters, or its `low` and `high`.
  static AW_DEVICE DigitRule of(const QueuedBucket& queued, const Code* codes) {
    return {LinearMap<Code>::with_scale(codes[0], codes[1], queued.scale), codes[0], codes[1],
            queued.digits};
  }

  AW_DEVICE bool is_linear() const { return map.scale != 0; }

  AW_DEVICE u32 linear_digit(const Code& code) const { return map(clamp(code, low, high)); }

  // Node `thread_id()` of the tree. With 8 digits, nodes 1 to 7 are splitters 3, 1, 5, 0, 2, 4, 6.
  // It holds the complement, so that adding a greater code carries.
  template <class SplitterAt>
  AW_DEVICE Code own_node(SplitterAt splitter_at) const {
    const u32 node = thread_id(), below = depth() - bit_length(node);
    if (node == 0 || node >> depth() != 0) return Code(0);
    const u32 index = ((2 * node + 1) << below) - (1 << depth()) - 1;
    return index < digits - 1 ? ~splitter_at(index) : Code(0);
  }

  // Whether only one code has `digit`. `greatest` is the greatest code that a key can have.
  AW_DEVICE bool has_one_code(u32 digit, const Code* splitters, const Code& greatest) const {
    const bool is_first = digit == 0, is_last = digit == digits - 1;
    if (is_linear()) {
      return map.is_exact() && (!is_first || low == Code(0)) && (!is_last || high == greatest);
    }
    if (is_first || is_last) return is_first && splitters[0] == Code(0);
    return splitters[digit] - splitters[digit - 1] == Code(1);
  }

  // Finds the digits of a batch of the caller's `keys`, which starts at stripe `first` of `share`.
  // An item that the caller lacks gets `missing` plus its lane.
  template <class Order, class Keys, int Batch>
  AW_DEVICE void find(const Code* tree, Stripes<warp_size> share, const Order& order,
                      const Keys& keys, int first, u32 missing, u32 (&found)[Batch]) const {
    Code codes[Batch];
    encode_batch(order, keys, first, codes);
    if (is_linear()) {
      AW_UNROLL
      for (int i = 0; i < Batch; ++i) found[i] = linear_digit(codes[i]);
    } else {
      search(tree, codes, found);
    }
    const int left = share.count - first * warp_size;
    if (left >= Batch * warp_size) return;
    AW_UNROLL
    for (int i = 0; i < Batch; ++i) {
      if (i * warp_size + lane_id() >= left) found[i] = missing + lane_id();
    }
  }

 private:
  AW_DEVICE int depth() const { return bit_length(digits - 1); }

  // The searches of a batch overlap their latencies.
  template <int Batch>
  AW_DEVICE void search(const Code* tree, const Code (&codes)[Batch], u32 (&nodes)[Batch]) const {
    const Code root = ~tree[1];
    AW_UNROLL
    for (int i = 0; i < Batch; ++i) nodes[i] = root < codes[i] ? 3 : 2;
    AW_NO_UNROLL
    for (int step = depth(); step > 1; --step) {
      AW_UNROLL
      for (int i = 0; i < Batch; ++i) nodes[i] = child(nodes[i], tree[nodes[i]], codes[i]);
    }
    AW_UNROLL
    for (int i = 0; i < Batch; ++i) nodes[i] -= 1 << depth();
  }

  static AW_DEVICE u32 child(u32 node, const Code& complement, const Code& code) {
#ifdef AW_HAS_ADD_CARRY
    if constexpr (sizeof(Code) <= sizeof(u64))
      return target::add_carry(node, node, complement, code);
#endif
    return 2 * node + (~complement < code);
  }
};

// An even digit and the next need not be kept apart if their items fit one group, and together they
// make longer runs to write. They are then one child. But an exact rule sorts its children by
// keeping them apart. Every lane calls, with the number of the bucket's items that have its digit.
template <int Capacity, class Code>
AW_DEVICE bool joins_neighbour(const DigitRule<Code>& rule, u64 size) {
  const u32 own = lesser(size, Capacity + 1);
  return own + shuffle_xor(own, 1) <= Capacity && !rule.map.is_exact();
}

}  // namespace anywarp::sort
