#pragma once

#include <functional>

#include "sql/expr/expr.h"

namespace firth::sql {

/// Gives the values of a column or variable, for all rows.
using ColumnValues = std::function<ArrayPtr(const Expr& column)>;

/// Computes `expr` for `rows` rows, with no engine. It must hold no aggregate, window or subquery.
/// A branch is evaluated only for the rows that take it.
ArrayPtr Evaluate(const Expr& expr, int64_t rows, const ColumnValues& columns);

/// The one row of an expression that reads no column. Throws whatever it throws.
ArrayPtr EvaluateConstant(const Expr& expr);

}  // namespace firth::sql
