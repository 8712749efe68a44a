// `new (place) T`, which the GPUs' compilers have.
#pragma once

#ifdef AW_HAS_C_LIBRARY
inline void* operator new(size_t, void* place) { return place; }
inline void* operator new[](size_t, void* place) { return place; }
#endif
