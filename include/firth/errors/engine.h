#pragma once

#include "firth/error.h"

// Failures of running a query, other than those of single values.

namespace firth::errors {

inline constexpr ErrorCode kEngineUnavailable{"ENGINE_UNAVAILABLE", ErrorKind::kUnsupported};
inline constexpr ErrorCode kQueryTooDeep{"QUERY_TOO_DEEP", ErrorKind::kUnsupported};
inline constexpr ErrorCode kValueTooLarge{"VALUE_TOO_LARGE", ErrorKind::kUnsupported};
inline constexpr ErrorCode kScalarSubqueryTooManyRows{"SCALAR_SUBQUERY_TOO_MANY_ROWS",
                                                      ErrorKind::kBadData};

}  // namespace firth::errors
