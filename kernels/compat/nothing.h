// Stands in for a header that only host code needs, or whose contents `dialect.h` has declared.
#pragma once
