// Kernels whose faults are known, which show that the checks can see, and one made of nothing but
// the traffic between blocks.
#include "device/kernel.h"

using namespace anywarp;

AW_EXPORT_KERNEL(scoped, 64, 1, u64* words) {
  u32* halves = reinterpret_cast<u32*>(words + 64);
  target::post(words + target::lane(), target::peek(words) + 1);
  target::post(halves + target::lane(), target::peek(halves) + 1);
  target::pause();
}

AW_EXPORT_KERNEL(plain, 64, 1, Vector<4>* words) {
  const int lane = target::lane();
  words[lane].words[0] += target::load_streaming(words + 64 + lane).words[0];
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
