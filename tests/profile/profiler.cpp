// Stands in for the libraries of NVIDIA's and AMD's profilers, and prints each range as it ends.
#include <cstddef>
#include <cstdio>
#include <cstdlib>

static thread_local char open_range[512];

static int push(const char* tool, const char* name) {
  if (open_range[0]) std::abort();
  std::snprintf(open_range, sizeof open_range, "%s %s\n", tool, name);
  return 0;
}
static int pop() {
  if (!open_range[0]) std::abort();
  std::fputs(open_range, stderr);
  return open_range[0] = 0;
}
static int nvtx_push(const char* name) { return push("nvtx", name); }

extern "C" int roctxRangePushA(const char* name) { return push("roctx", name); }
extern "C" int roctxRangePop() { return pop(); }

extern "C" int InitializeInjectionNvtx2(const void* (*exported)(unsigned)) {
  struct Callbacks {
    std::size_t size;
    int (*table_of)(int module, void**** table, unsigned* size);
  };
  const auto* callbacks = static_cast<const Callbacks*>(exported(1));
  void*** table;
  unsigned size;
  if (!callbacks->table_of(1, &table, &size) || size <= 11) return 0;
  *table[9] = reinterpret_cast<void*>(nvtx_push);
  *table[11] = reinterpret_cast<void*>(pop);
  return 1;
}
