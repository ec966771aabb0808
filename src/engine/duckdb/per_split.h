#pragma once

#include <memory>
#include <string>

#include "engine/duckdb/execution.h"
#include "engine/scans.h"

namespace firth::engine::duckdb {

/// Runs `sql`, whose only scan reads `input_columns`, once for each split of `input`, on the thread
/// that reads that split. DuckDB cannot keep the order of a table function's rows while it uses
/// several threads, but this can. `execution` must have been set to one thread.
ScanPtr QueryEachSplit(ScanPtr input, Schema input_columns, std::shared_ptr<Execution> execution,
                       std::string sql, Schema schema);

}  // namespace firth::engine::duckdb
