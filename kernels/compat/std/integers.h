// Stands in for `<cstdint>`.
#pragma once

#include "dialect/integers.h"
