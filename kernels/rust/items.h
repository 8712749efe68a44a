// Arrays and slices. `Items` is either.
#pragma once

#include "rust/compare.h"
#include "rust/integer.h"
#include "rust/variants.h"

namespace anywarp::rust {

template <class Items>
AW_DEVICE u64 length(const Items& items) {
  return slice_of(items).length;
}

template <class Items>
AW_DEVICE Checked<u64> position(const Items& items, u64 i) {
  return {i, i < length(items) ? 0 : u32(FaultKind::index_out_of_range)};
}
template <class Items>
AW_DEVICE Checked<Range<u64>> within(const Items& items, u64 start, u64 end) {
  const bool fits = start <= end && end <= length(items);
  return {{start, end}, fits ? 0 : u32(FaultKind::index_out_of_range)};
}
template <class Items>
AW_DEVICE Checked<Range<u64>> closed_within(const Items& items, u64 start, u64 last) {
  return within(items, start,
                greater(last + 1, last));  // No slice is as long as the greatest `u64`.
}

template <class Items>
AW_DEVICE Checked<Range<u64>> position(const Items& items, Range<u64> range) {
  return within(items, range.f_start, range.f_end);
}

// These report the failure of the check that they are named for, since a `Checked` has no room for
// an index. They are called where the body returns, which keeps the store out of the usual path.
template <class Items>
AW_DEVICE void report_position(const Fault& fault, const Items& items, u64 i) {
  fault.raise_index_of_slice(i, length(items));
}
template <class Items>
AW_DEVICE void report_within(const Fault& fault, const Items& items, u64 start, u64 end) {
  if (greater(start, end) <= length(items)) return fault.raise(FaultKind::index_out_of_range);
  report_position(fault, items, greater(start, end));
}
template <class Items>
AW_DEVICE void report_closed_within(const Fault& fault, const Items& items, u64 start, u64 last) {
  if (start <= length(items) && last < length(items))
    return fault.raise(FaultKind::index_out_of_range);
  report_position(fault, items, greater(start, last));
}
template <class Items>
AW_DEVICE void report_position(const Fault& fault, const Items& items, Range<u64> range) {
  report_within(fault, items, range.f_start, range.f_end);
}

// `items[i]` and `items[range]`, once they are checked.
template <class Items>
AW_DEVICE auto& element(const Items& items, u64 i) {
  return peel(items).items[i];
}
template <class Items>
AW_DEVICE auto element(const Items& items, Range<u64> range) {
  auto slice = slice_of(items);
  slice.items += range.f_start;
  slice.length = range.f_end - range.f_start;
  return slice;
}

// What `..` stands for in a pattern that names `Front` items before it and `Back` after.
template <u64 Front, u64 Back, class T>
AW_DEVICE Slice<T> middle(Slice<T> slice) {
  return element(slice, Range<u64>{Front, slice.length - Back});
}
template <u64 Front, u64 Back, class T, u64 N>
AW_DEVICE auto& middle(Array<T, N>& array) {
  return *reinterpret_cast<Array<T, N - Front - Back>*>(array.items + Front);
}

template <class T>
AW_DEVICE Unit drop_first(Slice<T>& slice, u64 count) {
  slice = element(slice, Range<u64>{lesser(count, slice.length), slice.length});
  return {};
}

// The reference in a `None` is not used. Choosing a null one would hide from the compiler which
// memory it is in.
template <class T>
AW_DEVICE Option<Ref<T>> element_if_any(const Slice<T>& slice, u64 i) {
  return {{slice.items + i}, i < slice.length};
}
template <class T>
AW_DEVICE Option<Ref<T>> take_last(Slice<T>& slice) {
  const bool has_more = slice.length > 0;
  slice.length -= has_more;
  return {{slice.items + slice.length}, has_more};
}

template <class T>
AW_DEVICE Ref<T> first_of_some(Slice<T>& slice) {
  --slice.length;
  return {slice.items++};
}
template <class T>
AW_DEVICE Ref<T> element_at(const Slice<T>& slice, u64 i) {
  return {slice.items + i};
}

template <class Items>
AW_DEVICE auto copy_of(const Items& items, u64 i) {
  decltype(some(items.items[0])) item{};
  if (i < length(items)) item = some(items.items[i]);
  return item;
}

template <class Items, class T>
AW_DEVICE Items repeat(const T& item) {
  Items array;
  for (auto& element : array.items) assign(element, item);
  return array;
}

template <class To, class From>
AW_DEVICE To same_bytes(const From& from) {
  return bit_cast<To>(from);
}
template <class To, class From>
AW_DEVICE To reversed_bytes(const From& from) {
  return bit_cast<To>(swap_bytes(bit_cast<Unsigned<From>>(from)));
}

}  // namespace anywarp::rust
