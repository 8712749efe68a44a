// Which NVIDIA cards the tables were measured on.
#pragma once

// Chooses between an entry that a sweep on an H100 found, and one for any other card. The first
// may use every register of its compute capability. The second leaves room, and is unmeasured.
// `AW_H100_TUNING` takes the first anyway, so that the simulator can test it.
#if defined(AW_H100_TUNING) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900)
#define AW_ON_H100(measured, other) measured
#else
#define AW_ON_H100(measured, other) other
#endif
