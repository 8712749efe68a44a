// Kernels whose faults are known, which show that the checks can see, and two made of nothing but
// the traffic between blocks.
#include "device/kernel.h"
#include "dialect.h"

using namespace anywarp;

AW_EXPORT_KERNEL(scoped, 64, 1, u64* words) {
  u32* halves = reinterpret_cast<u32*>(words + 64);
  target::post(words + target::lane(), target::peek(words) + 1);
  target::post(halves + target::lane(), target::peek(halves) + 1);
  target::pause();
}

// No access is pending at any of the fences, which is when a compiler drops its wait.
AW_EXPORT_KERNEL(fenced, 64, 1, u32* words) {
  target::fence();
  if (target::peek(words) == 0) return;
  __threadfence();
  if (target::peek(words) == 1) return;
  __threadfence_system();
  target::post(words, 1);
}

AW_EXPORT_KERNEL(hasty, 64, 1, u32* words) {
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  asm volatile("buffer_wbl2" ::: "memory");
#endif
  target::post(words, 1);
}

AW_EXPORT_KERNEL(plain, 64, 1, Vector<4>* words) {
  const int lane = target::lane();
  words[lane].words[0] += target::load<CacheMode::streaming>(words + 64 + lane).words[0];
}

struct Wasteful {
  static constexpr int threads = 64, tile = 1, blocks = 1;
  struct Storage {
    u32 words[1000];
  };
  u32* words;

  AW_DEVICE void run(Storage& storage) const {
    volatile u32 stack[300];
    stack[words[0]] = storage.words[words[1]];
    words[target::lane()] = stack[words[2]];
  }
};
AW_EXPORT(wasteful, Wasteful)
