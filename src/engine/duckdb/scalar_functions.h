#pragma once

#include <string>

#include "engine/duckdb/abi.h"
#include "protocol/data_type.h"

namespace firth::engine::duckdb {

class Database;

/// Hands its arguments to `Execution::sink`, on whichever thread computed them, and gives false.
inline constexpr const char* kSinkFunction = "firth_sink";

/// Registers `kSinkFunction` and `kPinFunction`.
void RegisterFixedFunctions(Connection* connection, Database& database);

/// Registers a function whose first argument picks a kernel of the database's execution.
void RegisterCallFunction(Connection* connection, Database& database, const std::string& name,
                          const DataType& result_type);

}  // namespace firth::engine::duckdb
