// What the check programs share.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(...)                                                                 \
  do {                                                                               \
    if (!(__VA_ARGS__)) {                                                            \
      std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__); \
      std::exit(1);                                                                  \
    }                                                                                \
  } while (false)

#define HIP(...) REQUIRE((__VA_ARGS__) == hipSuccess)

template <class T>
struct DeviceArray {
  T* data = nullptr;
  size_t size;

  explicit DeviceArray(size_t size) : size(size) { HIP(hipMalloc(&data, size * sizeof(T))); }
  explicit DeviceArray(const std::vector<T>& items) : DeviceArray(items.size()) {
    HIP(hipMemcpy(data, items.data(), size * sizeof(T), hipMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { HIP(hipFree(data)); }

  std::vector<T> download() const {
    std::vector<T> items(size);
    HIP(hipMemcpy(items.data(), data, size * sizeof(T), hipMemcpyDeviceToHost));
    return items;
  }
};
