#pragma once

#include <functional>
#include <map>

#include "sql/plan/plan.h"

namespace firth::engine {

/// Calls `rewrite` with each node once, those of subqueries too, after its inputs were rewritten.
/// It returns the node itself or one with the same columns.
sql::PlanPtr RewriteBottomUp(const sql::PlanPtr& plan,
                             const std::function<sql::PlanPtr(const sql::PlanPtr&)>& rewrite);

/// Puts each node of `replacements` in the place of its key, in subqueries too.
sql::PlanPtr Replace(const sql::PlanPtr& plan,
                     const std::map<sql::PlanPtr, sql::PlanPtr>& replacements);

/// A scan of all of `source`, whose columns stand for `columns` by position.
sql::PlanPtr ScanAs(SourcePtr source, std::vector<sql::Column> columns);

/// The types of `columns`, under names that differ from each other.
Schema PositionalSchema(const std::vector<sql::Column>& columns);

/// The place of the column `id` among the plan's, if it is there.
std::optional<size_t> FindColumn(const sql::Plan& plan, sql::ColumnId id);

}  // namespace firth::engine
