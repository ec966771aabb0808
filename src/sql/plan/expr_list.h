#pragma once

#include <optional>
#include <vector>

#include "sql/plan/plan.h"

namespace firth::sql {

/// The place of the first of `exprs` that always has the value of `expr`.
std::optional<size_t> FindExpr(const Exprs& exprs, const ExprPtr& expr);

/// Distinct expressions, each with a column for its value.
struct ExprList {
  Exprs exprs;
  std::vector<Column> columns;

  /// Returns the column of `expr`, which is added unless it is there.
  Column Add(const ExprPtr& expr);
};

}  // namespace firth::sql
