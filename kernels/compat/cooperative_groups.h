// Stands in for `<cooperative_groups.h>`, the headers in its folder, and HIP's.
#pragma once

#include "compat/groups/collectives.h"
#include "compat/groups/groups.h"
