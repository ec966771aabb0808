#pragma once

#include <cstdint>

#include "scan/source.h"

namespace firth::sql {

/// The column `id`: `start`, `start + step` and so on, short of `end`. `step` is not zero.
SourcePtr RangeSource(int64_t start, int64_t end, int64_t step);

}  // namespace firth::sql
