// Device memory as a reader and a writer.
#pragma once

#include "iter/concept.h"

namespace anywarp {

template <class T>
struct Slice {
  using Item = T;
  static constexpr int widest = sizeof(T), bytes = sizeof(T);

  T* data;
  Length length;

  AW_DEVICE u64 open() {
    length = {length.get(), nullptr};
    return length.bound;
  }

  AW_DEVICE bool get(u64 i, T& item) const {
    item = data[i];
    return true;
  }

  AW_DEVICE void put(u64 i, const T& item) const { data[i] = item; }

#ifdef AW_HAS_PREFETCH
  AW_DEVICE void prefetch(u64 first, u32 count) const {
    const auto address = [&](u64 i) {
      return reinterpret_cast<u64>(data + lesser(i, length.bound));
    };
    const u64 begin = (address(first) + 15) / 16 * 16, end = address(first + count) / 16 * 16;
    if (begin < end) target::prefetch(begin, u32(end - begin));
  }
#endif

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, T (&items)[N]) const {
    using Run = Vectors<Width>;
    if (!Run::fit(data + first)) {
      const T* const from = data + first;
      AW_UNROLL
      for (int k = 0; k < N; ++k) items[k] = from[place<Width, Stride>(k)];
      return all_present<N>;
    }
    AW_UNROLL
    for (int k = 0; k < N; k += Width) {
      const auto* from = reinterpret_cast<const Run*>(data + first + place<Width, Stride>(k));
      Run run;
      detail::repeat<T, Run::count>(
          [&](int v) { run.at[v] = target::load<CacheMode::streaming>(from->at + v); });
      target::copy_bytes<sizeof(Run)>(items + k, &run);
    }
    return all_present<N>;
  }

  template <int Width>
  AW_DEVICE u32 lead() const {
    if (sizeof(T) != floor_power_of_two(sizeof(T))) return 0;
    return -reinterpret_cast<u64>(data) / sizeof(T) % Width;
  }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const T (&items)[N]) const {
    using Run = Vectors<Width>;
    if (!Run::fit(data + first)) {
      T* const to = data + first;
      AW_UNROLL
      for (int k = 0; k < N; ++k) to[place<Width, Stride>(k)] = items[k];
      return;
    }
    AW_UNROLL
    for (int k = 0; k < N; k += Width) {
      auto* to = reinterpret_cast<Run*>(data + first + place<Width, Stride>(k));
      Run run;
      target::copy_bytes<sizeof(Run)>(&run, items + k);
      detail::repeat<T, Run::count>(
          [&](int v) { target::store<CacheMode::streaming>(to->at + v, run.at[v]); });
    }
  }

 private:
  // `Width` items as the widest vectors that they fill.
  template <int Width>
  struct Vectors {
    static constexpr int total = Width * sizeof(T);
    static constexpr int size = lesser(total & -total, 16), count = total / size;

    Vector<size> at[count];

    static AW_DEVICE bool fit(const T* start) {
      return size <= alignof(T) || reinterpret_cast<u64>(start) % size == 0;
    }
  };
};

}  // namespace anywarp
