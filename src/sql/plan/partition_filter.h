#pragma once

#include <span>

#include "log/snapshot.h"
#include "protocol/predicate.h"
#include "sql/plan/plan.h"

namespace firth::sql {

/// As `ToPredicate`, for the columns of `table`. A part of `condition` that reads only partition
/// columns, such as `year(day) = 2020`, is also computed for each of the table's partitions, so it
/// decides them whatever its form. The result does not tell false from NULL.
Predicate ToTablePredicate(const ExprPtr& condition, std::span<const Column> columns,
                           const Snapshot& table, const Context& context);

}  // namespace firth::sql
