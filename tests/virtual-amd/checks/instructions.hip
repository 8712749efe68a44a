// Runs arithmetic.h and cooperation.h on the card, as hipRTC and as clang compile them.
//
// usage: instructions CHIP CHECKS_FOLDER CLANG_CODE_OBJECT
#include <hip/hiprtc.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <limits>
#include <random>
#include <sstream>
#include <string>

#include "check.h"

#ifndef __HIP_DEVICE_COMPILE__
struct In;
struct Out;
struct Case {
  std::string name;
  unsigned ulps;
  void (*on_host)(const In*, Out*, unsigned);
};
std::vector<Case> cases;

#define CASE(name, ulps, ...)                                                          \
  Case& case_##name =                                                                  \
      cases.emplace_back(#name, ulps, [](const In* inputs, Out* outputs, u32 thread) { \
        const In& in = inputs[thread];                                                 \
        Results out{outputs[thread]};                                                  \
        __VA_ARGS__;                                                                   \
      });
#include "arithmetic.h"

constexpr u32 kBlocks = 64, kThreads = 64 * kBlocks;
std::mt19937_64 bits(1);

// Any bit pattern, an ordinary number, one near either end of the range, or a special value.
template <class T, class Raw>
T random_float(double tiny, double huge) {
  double unit = std::ldexp(double(bits() >> (11 + bits() % 2 * 48)), -53) + 1;
  double sign = bits() % 2 ? 1 : -1, specials[] = {0, 0.5, 1, 1.5, INFINITY, NAN};
  switch (bits() % 8) {
    case 0:
      return sign * specials[bits() % 6];
    case 1:
      return sign * std::ldexp(unit * tiny, bits() % 64 - 32);
    case 2:
      return sign * std::ldexp(unit * huge, -int(bits() % 4));
    case 3:
    case 4:
      return std::bit_cast<T>(Raw(bits()));
    default:
      return sign * std::ldexp(unit, bits() % 16 - 8);
  }
}

In random_input() {
  In in;
  for (u128& value : in.integers) {
    value = (u128(bits()) << 64 | bits()) >> (bits() % 2 * (bits() % 128));
    if (bits() % 2) value = ~value;
  }
  for (double& value : in.doubles) value = random_float<double, u64>(0x1p-1030, 0x1p1023);
  for (float& value : in.floats) value = random_float<float, u32>(0x1p-126, 0x1p127);
  for (f16& value : in.halves) value = random_float<f16, u16>(0x1p-14, 0x1p15);
  return in;
}

std::string read(const std::string& path) {
  std::ifstream file(path);
  REQUIRE(file.good());
  return (std::ostringstream() << file.rdbuf()).str();
}

std::string compile_with_hiprtc(const std::string& chip, const std::string& folder) {
  std::string header = read(folder + "/arithmetic.h"), target = "--offload-arch=" + chip;
  const char *text = header.c_str(), *name = "arithmetic.h";
  const char* options[] = {target.c_str(), "-std=c++20", "-O3", "-ffp-contract=off"};
  hiprtcProgram program;
  REQUIRE(!hiprtcCreateProgram(&program, read(folder + "/cooperation.h").c_str(), "checks", 1,
                               &text, &name));
  size_t size;
  if (hiprtcCompileProgram(program, std::size(options), options)) {
    REQUIRE(!hiprtcGetProgramLogSize(program, &size));
    std::string log(size, 0);
    REQUIRE(!hiprtcGetProgramLog(program, log.data()));
    std::fputs(log.c_str(), stderr);
    std::exit(1);
  }
  REQUIRE(!hiprtcGetCodeSize(program, &size));
  std::string code(size, 0);
  REQUIRE(!hiprtcGetCode(program, code.data()));
  return code;
}

template <class... T>
void launch(hipModule_t module, const std::string& name, dim3 grid, dim3 block, T... values) {
  hipFunction_t kernel;
  void* arguments[] = {&values...};
  HIP(hipModuleGetFunction(&kernel, module, name.c_str()));
  HIP(hipModuleLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, 8192,
                            nullptr, arguments, nullptr));
}

bool agrees_with_host(hipModule_t module, const Case& test, const std::vector<In>& inputs) {
  std::vector<Out> expected(kThreads);
  DeviceArray<In> in(inputs);
  DeviceArray<Out> out(kThreads);
  HIP(hipMemset(out.data, 0, kThreads * sizeof(Out)));
  launch(module, test.name, kBlocks, 64, in.data, out.data);
  std::vector<Out> actual = out.download();
  for (u32 thread = 0; thread < kThreads; thread++) {
    test.on_host(inputs.data(), expected.data(), thread);
    REQUIRE(expected[thread].count > 0 && expected[thread].count <= std::size(Out().words));
    for (u32 index = 0; index < std::size(Out().words); index++) {
      u64 got = actual[thread].words[index], wanted = expected[thread].words[index];
      // The maths library does not always keep the sign of a zero.
      if (test.ulps && got == 0 && (wanted == 1ull << 31 || wanted == 1ull << 63)) continue;
      if (std::max(got, wanted) - std::min(got, wanted) > test.ulps) {
        std::printf("%s, thread %u, word %u: %llx, not %llx\n", test.name.c_str(), thread, index,
                    got, wanted);
        return false;
      }
    }
  }
  return true;
}

bool cooperates(hipModule_t module) {
  for (const char* name : {"lanes", "atomics", "widths", "spills"}) {
    DeviceArray<u64> zeros(std::vector<u64>(1024));
    launch(module, name, 1, 256, zeros.data);
  }
  DeviceArray<u64> visits(std::vector<u64>(720));
  launch(module, "grid", {3, 2, 2}, {5, 4, 3}, visits.data);
  REQUIRE(visits.download() == std::vector<u64>(720, 1));

  hipDeviceptr_t address;
  size_t size;
  int failed_line;
  HIP(hipModuleGetGlobal(&address, &size, module, "failed_line"));
  REQUIRE(size == sizeof failed_line);
  HIP(hipMemcpyDtoH(&failed_line, address, size));
  if (failed_line) std::printf("cooperation.h:%d failed\n", failed_line);
  return !failed_line;
}

int main(int count, char** arguments) {
  REQUIRE(count == 4);
  std::vector<In> inputs(kThreads);
  std::ranges::generate(inputs, random_input);
  bool right = true;
  for (std::string compiler : {"hipRTC", "clang"}) {
    bool has_maths = compiler == "hipRTC";
    std::string code =
        has_maths ? compile_with_hiprtc(arguments[1], arguments[2]) : read(arguments[3]);
    hipModule_t module;
    HIP(hipModuleLoadData(&module, code.data()));
    for (const Case& test : cases) {
      if (has_maths || !test.name.starts_with("maths"))
        right &= agrees_with_host(module, test, inputs);
    }
    right &= cooperates(module);
    HIP(hipModuleUnload(module));
    std::printf("%s's instructions are %s\n", compiler.c_str(), right ? "right" : "wrong");
  }
  return !right;
}
#endif
