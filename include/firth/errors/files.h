#pragma once

#include "firth/error.h"

/// The codes of failures to read CSV, JSON and Parquet files that are not part of a table.
namespace firth::errors {

inline constexpr ErrorCode kMalformedRecord{"MALFORMED_RECORD_IN_PARSING", ErrorKind::kBadData};
inline constexpr ErrorCode kCannotInferSchema{"UNABLE_TO_INFER_SCHEMA", ErrorKind::kBadData};
inline constexpr ErrorCode kCannotMergeSchemas{"CANNOT_MERGE_SCHEMAS", ErrorKind::kBadData};
inline constexpr ErrorCode kConflictingFolders{"CONFLICTING_DIRECTORY_STRUCTURES",
                                               ErrorKind::kBadData};
inline constexpr ErrorCode kInvalidPartitionValue{"INVALID_PARTITION_VALUE", ErrorKind::kBadData};

}  // namespace firth::errors
