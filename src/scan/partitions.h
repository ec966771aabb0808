#pragma once

#include <vector>

#include "log/snapshot.h"
#include "scan/source.h"

namespace firth {

/// The snapshot of a `TableSource`, and null for any other source.
const Snapshot* SnapshotOf(const Source& source);

/// Each combination of values that some live file has for these partition columns.
std::vector<std::vector<Value>> DistinctPartitions(const Snapshot& snapshot, const Schema& columns,
                                                   const Context& context);

}  // namespace firth
