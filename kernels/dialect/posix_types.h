// The types that Linux's headers give every file that nvcc compiles.
#pragma once

using uint = unsigned int;
using ushort = unsigned short;
using ulong = unsigned long;
using ssize_t = ptrdiff_t;
