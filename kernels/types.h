// The scalar types and the few traits that kernels need. Kernels include no standard header: one
// would cost more to compile than the kernel itself.
#pragma once

namespace anywarp {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using f32 = float;
using f64 = double;

// An index or an extent along three axes.
struct Dim3 {
  u32 x, y, z;
};

// `Bytes` bytes, up to 16, that move in one instruction.
template <int Bytes>
struct alignas(Bytes) Vector {
  u32 words[Bytes / 4];
};
template <>
struct Vector<2> {
  u16 words[1];
};
template <>
struct Vector<1> {
  u8 words[1];
};

// How an access to global memory uses the caches. The suffixes are those of CUDA's `__ldcg`,
// `__stcg` and their kin.
enum class CacheMode {
  all,        // Any level may keep the data: `ca`, `wb`.
  device,     // Only the level that all blocks share may: `cg`.
  none,       // It goes to memory each time: `cv`, `wt`.
  streaming,  // The data will not be needed again soon: `cs`.
  last_use,   // A load of data that will not be needed again: `lu`.
  read_only,  // A load of data that nothing writes while the kernel runs: `__ldg`.
};

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

namespace detail {
template <bool Condition, class Then, class Else>
struct Choice {
  using Type = Then;
};
template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};
}  // namespace detail

template <bool Condition, class Then, class Else>
using Conditional = typename detail::Choice<Condition, Then, Else>::Type;

// `T`, in a parameter that takes no part in deduction.
template <class T>
using Exactly = Conditional<true, T, T>;

}  // namespace anywarp
