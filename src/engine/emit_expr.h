#pragma once

#include <functional>
#include <string>

#include "engine/program.h"
#include "sql/expr/expr.h"

namespace firth::engine {

/// What the SQL of an expression needs from the query around it.
struct EmitContext {
  Program& program;
  /// The SQL that names a column.
  std::function<std::string(sql::ColumnId)> column;
  /// The SELECT statement of a kSubquery's plan, without parentheses. It gives as many columns as
  /// the subquery needs.
  std::function<std::string(const sql::Expr& subquery)> subquery;
};

/// DuckDB SQL with the expression's meaning, of exactly the type `TypeName(expr.type)`. It needs no
/// parentheses as an operand.
std::string EmitExpr(const sql::Expr& expr, const EmitContext& context);

/// The same for WHERE and ON, where NULL is as good as false. A top-level AND stays visible to
/// DuckDB's planner.
std::string EmitCondition(const sql::Expr& condition, const EmitContext& context);

/// `x DESC NULLS LAST`.
std::string EmitSortKey(const sql::SortKey& key, const EmitContext& context);

}  // namespace firth::engine
