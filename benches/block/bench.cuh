// Times a primitive in a kernel of some shape, and checks its output.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "anywarp.h"

namespace aw = anywarp;
using aw::f32;
using aw::u32;

constexpr int length = 1 << 24;

// The variants that a library offers.
template <class... Primitives>
struct AnyOf {};

template <class Shape, class Primitive>
__global__ void __launch_bounds__(Shape::threads) kernel(const u32* input, u32* output) {
  aw::assume_flat_launch();  // CUB is told the same by its template arguments.
  const int first = blockIdx.x * Shape::tile;
  Shape::template run<Primitive>(input + first, output + first);
}

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(EXIT_FAILURE);
}

class Bench {
 public:
  Bench() {
    std::vector<u32> random(length);
    std::generate(random.begin(), random.end(), std::mt19937(1));
    check(cudaMalloc(&input, bytes));
    check(cudaMalloc(&output, bytes));
    check(cudaMemcpy(input, random.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
  }

  // Prints the row's name, our time and CUB's in microseconds, with tabs between.
  template <class Shape, class Ours, class Cub>
  void row(const std::string& name) {
    const float cub = fastest<Shape>(Cub{}), ours = fastest<Shape>(Ours{});
    printf("%s %dx%d\t%.1f\t%.1f\n", name.c_str(), Shape::threads, Shape::items_each, ours, cub);
    expected.clear();
  }

 private:
  static constexpr size_t bytes = length * sizeof(u32);
  u32 *input, *output;
  cudaEvent_t start, stop;
  std::vector<u32> expected;

  template <class Shape, class... Primitives>
  float fastest(AnyOf<Primitives...>) {
    return std::min({fastest<Shape>(Primitives{})...});
  }

  // The first variant of a row gives the output that the others must match.
  template <class Shape, class Primitive>
  float fastest(Primitive) {
    check(cudaMemset(output, 0, bytes));
    float times[11];
    for (float& time : times) {
      check(cudaEventRecord(start));
      kernel<Shape, Primitive><<<length / Shape::tile, Shape::threads>>>(input, output);
      check(cudaGetLastError());
      check(cudaEventRecord(stop));
      check(cudaEventSynchronize(stop));
      check(cudaEventElapsedTime(&time, start, stop));
    }
    std::vector<u32> got(length);
    check(cudaMemcpy(got.data(), output, bytes, cudaMemcpyDeviceToHost));
    if (expected.empty()) expected = got;
    if (got != expected) {
      fprintf(stderr, "the outputs differ in %s\n", __PRETTY_FUNCTION__);
      exit(EXIT_FAILURE);
    }
    std::sort(std::begin(times), std::end(times));
    return times[std::size(times) / 2] * 1000;
  }
};
