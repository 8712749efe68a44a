// Checks the runtime's services on the card or, given the name of a fault, commits it.
//
// usage: runtime [overrun | shared-overrun | freed | unknown]
#include <algorithm>
#include <numeric>
#include <string>

#include "check.h"

constexpr unsigned kItems = 1000;

__global__ void add(unsigned* items, unsigned count, unsigned amount) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) items[index] += amount;
}

__global__ void read_shared(unsigned* out, unsigned index) {
  extern __shared__ unsigned cells[];
  *out = cells[index];
}

__global__ void reverse_without_barrier(unsigned* out) {
  __shared__ unsigned cells[256];
  cells[threadIdx.x] = threadIdx.x;
  out[blockIdx.x * 256 + threadIdx.x] = cells[255 - threadIdx.x];
}

__global__ void unknown() { asm volatile("s_icache_inv"); }

void fills_and_copies() {
  DeviceArray<unsigned char> first(kItems), second(kItems);
  std::vector<unsigned char> expected(kItems, 1);
  HIP(hipMemset(first.data, 1, kItems));
  HIP(hipMemset(first.data + 3, 2, 501));
  std::fill_n(expected.begin() + 3, 501, 2);
  HIP(hipMemcpy(second.data, first.data, kItems, hipMemcpyDeviceToDevice));
  HIP(hipMemcpy(second.data + 700, first.data + 1, 7, hipMemcpyDeviceToDevice));
  std::copy_n(expected.begin() + 1, 7, expected.begin() + 700);
  REQUIRE(second.download() == expected);

  // Large enough for HIP to pin the host's memory, where it stages a small copy.
  std::vector<unsigned> large(40 << 20);
  std::iota(large.begin(), large.end(), 0);
  REQUIRE(DeviceArray<unsigned>(large).download() == large);
}

void streams_events_and_host_functions() {
  unsigned *pinned, *mapped;
  HIP(hipHostMalloc(&pinned, sizeof *pinned, hipHostMallocMapped));
  HIP(hipHostGetDevicePointer(reinterpret_cast<void**>(&mapped), pinned, 0));
  *pinned = 1;
  hipStream_t first, second;
  hipEvent_t start, end;
  for (hipStream_t* stream : {&first, &second}) HIP(hipStreamCreate(stream));
  for (hipEvent_t* event : {&start, &end}) HIP(hipEventCreate(event));

  HIP(hipEventRecord(start, first));
  add<<<1, 1, 0, first>>>(mapped, 1, 2);
  auto triple = [](hipStream_t, hipError_t, void* cell) { *static_cast<unsigned*>(cell) *= 3; };
  HIP(hipStreamAddCallback(first, triple, pinned, 0));
  HIP(hipEventRecord(end, first));
  HIP(hipStreamWaitEvent(second, end, 0));
  add<<<1, 1, 0, second>>>(mapped, 1, 4);
  HIP(hipStreamSynchronize(second));
  REQUIRE(*pinned == 13);
  float milliseconds;
  HIP(hipEventElapsedTime(&milliseconds, start, end));
  REQUIRE(milliseconds > 0 && milliseconds < 60'000);
}

void graphs() {
  DeviceArray<unsigned> items(kItems), totals(std::vector<unsigned>(kItems, 0));
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t executable;
  HIP(hipStreamCreate(&stream));
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  HIP(hipMemcpyAsync(items.data, totals.data, 4 * kItems, hipMemcpyDeviceToDevice, stream));
  HIP(hipMemsetAsync(items.data, 0, 4, stream));
  add<<<8, 128, 0, stream>>>(totals.data, kItems, 5);
  HIP(hipStreamEndCapture(stream, &graph));
  HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (int launch = 0; launch < 3; launch++) HIP(hipGraphLaunch(executable, stream));
  HIP(hipStreamSynchronize(stream));
  REQUIRE(totals.download() == std::vector<unsigned>(kItems, 15));
  REQUIRE(items.download()[0] == 0 && items.download()[1] == 10);
}

void a_missing_barrier_shows() {
  DeviceArray<unsigned> out(16 * 256);
  reverse_without_barrier<<<16, 256>>>(out.data);
  REQUIRE(std::ranges::max(out.download()) > 255);
}

void commit(const std::string& fault) {
  DeviceArray<unsigned> items(kItems);
  unsigned* freed = DeviceArray<unsigned>(kItems).data;
  if (fault == "overrun") add<<<8, 128>>>(items.data, kItems + 1, 1);
  if (fault == "shared-overrun") read_shared<<<1, 1, 16>>>(items.data, 4);
  if (fault == "freed") add<<<1, 1>>>(freed, 1, 1);
  if (fault == "unknown") unknown<<<1, 1>>>();
  HIP(hipDeviceSynchronize());
}

int main(int count, char** arguments) {
  if (count > 1) return commit(arguments[1]), 0;
  fills_and_copies();
  streams_events_and_host_functions();
  graphs();
  a_missing_barrier_shows();
  std::puts("fills, copies, streams, events, host functions and graphs are right");
}
