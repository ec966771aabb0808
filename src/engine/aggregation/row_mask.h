#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "sql/expr/expr.h"

namespace firth::engine {

/// For each row, 1 if a condition is true, and 0 if it is false or NULL.
using RowMask = std::vector<uint8_t>;

/// Whether `ComputeMask` takes `condition`: ANDs and ORs of comparisons of numbers with constants,
/// and of tests that are plain values. `can_evaluate` must accept each value that it reads.
bool CanComputeMask(const sql::ExprPtr& condition,
                    const std::function<bool(const sql::Expr&)>& can_evaluate);

/// `evaluate` gives the values of an expression that `can_evaluate` accepted.
RowMask ComputeMask(const sql::ExprPtr& condition,
                    const std::function<ArrayPtr(const sql::ExprPtr&)>& evaluate);

}  // namespace firth::engine
