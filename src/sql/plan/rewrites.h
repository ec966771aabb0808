#pragma once

#include <functional>
#include <map>
#include <span>

#include "base/context.h"
#include "sql/plan/plan.h"

// The steps of `Optimize`, and what they share. Each keeps the ids of the plan's columns.

namespace firth::sql {

using PlanMap = std::function<PlanPtr(const PlanPtr&)>;

/// Gives IN of a subquery Spark's meaning, and puts in place each CTE that need not be shared.
PlanPtr ExpandSubqueries(const PlanPtr& plan);

/// Moves each condition as far down as it means the same, and tells the scans.
PlanPtr PushFilters(const PlanPtr& plan, const Context& context);

/// Drops the columns and struct fields that nothing reads.
PlanPtr PruneColumns(const PlanPtr& plan);

/// `expr` with the plan of each of its subqueries replaced.
ExprPtr MapSubqueries(const ExprPtr& expr, const PlanMap& map);

/// Applies `map` to every node, those of subqueries too, once its inputs have been replaced. The
/// input of a CTE is mapped once.
PlanPtr MapBottomUp(const PlanPtr& plan, const PlanMap& map);

/// Gives each use of a CTE in `plan`, and in `definitions`, its input from `definitions`.
PlanPtr RelinkCtes(const PlanPtr& plan, const std::map<int64_t, PlanPtr>& definitions);

/// The expressions that columns stand for.
using Substitution = std::map<ColumnId, ExprPtr>;

/// Pairs `exprs` with the first of `columns`.
Substitution SubstitutionOf(std::span<const Column> columns, const Exprs& exprs);

/// Does not look inside subqueries.
ExprPtr Substitute(const ExprPtr& expr, const Substitution& substitution);

/// Whether computing `expr` again, or for other rows, gives the same values and costs no query.
bool IsRepeatable(const Expr& expr);

}  // namespace firth::sql
