#pragma once

#include <string_view>

#include "base/context.h"
#include "engine/duckdb/abi.h"
#include "firth/error.h"

namespace firth::engine::duckdb {

/// One of DuckDB's own failures, under the class that Spark has for it. What the analyser should
/// have ruled out is `errors::kInternal`.
Error TranslateFailure(FailureType type, std::string_view message, const Context& context);

}  // namespace firth::engine::duckdb
