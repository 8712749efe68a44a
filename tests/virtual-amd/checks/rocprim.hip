// Judges the judge: AMD's own reduce, scan and sort must give the standard library's answers.
#include <algorithm>
#include <numeric>
#include <random>
#include <rocprim/device/device_merge_sort.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

#include "check.h"

constexpr size_t kItems = 100'003;

template <class T>
std::vector<T> random_items() {
  std::mt19937_64 random(1);
  std::vector<T> items(kItems);
  for (T& item : items) item = static_cast<T>(static_cast<long long>(random()));
  return items;
}

// rocPRIM is called twice: to size its scratch, then to run.
template <class Call>
void run(Call call) {
  size_t bytes = 0;
  HIP(call(nullptr, bytes));
  DeviceArray<char> scratch(bytes);
  HIP(call(scratch.data, bytes));
  HIP(hipDeviceSynchronize());
}

template <class T>
void reduce_and_scan() {
  std::vector<T> items = random_items<T>();
  DeviceArray<T> in(items), total(1), prefixes(kItems);
  run([&](void* scratch, size_t& bytes) {
    return rocprim::reduce(scratch, bytes, in.data, total.data, kItems, rocprim::plus<T>());
  });
  run([&](void* scratch, size_t& bytes) {
    return rocprim::inclusive_scan(scratch, bytes, in.data, prefixes.data, kItems,
                                   rocprim::plus<T>());
  });
  std::partial_sum(items.begin(), items.end(), items.begin());
  REQUIRE(total.download()[0] == items.back());
  REQUIRE(prefixes.download() == items);
}

// A merge limit of one block makes rocPRIM use its radix passes at this size.
using RadixPasses =
    rocprim::radix_sort_config<7, 6, rocprim::kernel_config<256, 2>,
                               rocprim::kernel_config<256, 10>, rocprim::kernel_config<256, 10>,
                               rocprim::kernel_config<256, 4>, 1>;

template <class Key>
void radix_sort() {
  std::vector<Key> keys = random_items<Key>();
  std::vector<unsigned> order(kItems);
  std::iota(order.begin(), order.end(), 0);
  DeviceArray<Key> keys_in(keys), keys_out(kItems);
  DeviceArray<unsigned> order_in(order), order_out(kItems);
  run([&](void* scratch, size_t& bytes) {
    return rocprim::radix_sort_pairs<RadixPasses>(scratch, bytes, keys_in.data, keys_out.data,
                                                  order_in.data, order_out.data, kItems);
  });
  std::ranges::stable_sort(order, {}, [&](unsigned index) { return keys[index]; });
  std::ranges::sort(keys);
  REQUIRE(keys_out.download() == keys);
  REQUIRE(order_out.download() == order);
}

template <class Key>
void merge_sort() {
  std::vector<Key> keys = random_items<Key>();
  DeviceArray<Key> in(keys), out(kItems);
  run([&](void* scratch, size_t& bytes) {
    return rocprim::merge_sort(scratch, bytes, in.data, out.data, kItems);
  });
  std::ranges::sort(keys);
  REQUIRE(out.download() == keys);
}

int main() {
  reduce_and_scan<unsigned>();
  reduce_and_scan<unsigned long long>();
  radix_sort<short>();
  merge_sort<double>();
  std::puts("rocPRIM's reduce, scan, radix sort and merge sort are right");
}
