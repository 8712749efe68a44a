// `new (place) T`.
#pragma once

#include "target.h"

AW_FALLBACK void* operator new(size_t, void* place) { return place; }
AW_FALLBACK void* operator new[](size_t, void* place) { return place; }
