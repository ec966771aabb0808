#pragma once

#include <vector>

#include "base/batches.h"
#include "protocol/actions.h"
#include "protocol/table_schema.h"

namespace firth {

struct PartitionRows {
  StringMap partition_values;
  BatchPtr rows;
};

/// Splits rows by partition, keeping their order. The parts share their buffers.
std::vector<PartitionRows> SplitByPartition(const BatchPtr& batch, const TableSchema& schema);

/// The partition of one row, as the log spells it.
StringMap PartitionValuesAt(const arrow::RecordBatch& batch, int64_t row,
                            const TableSchema& schema);

}  // namespace firth
