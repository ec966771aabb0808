#include "sql/plan/expr_list.h"

namespace firth::sql {
namespace {

/// Like `SameExpr`, but `a + b` is also `b + a`.
bool Equivalent(const Expr& a, const Expr& b) {
  const bool commutes = a.is(Op::kAdd) || a.is(Op::kMultiply) || a.is(Op::kEqual);
  if (!commutes || !b.is(a.op) || a.type != b.type) return SameExpr(a, b);
  return (Equivalent(*a.args[0], *b.args[0]) && Equivalent(*a.args[1], *b.args[1])) ||
         (Equivalent(*a.args[0], *b.args[1]) && Equivalent(*a.args[1], *b.args[0]));
}

}  // namespace

std::optional<size_t> FindExpr(const Exprs& exprs, const ExprPtr& expr) {
  for (size_t i = 0; i < exprs.size(); ++i) {
    if (exprs[i] == expr || (Equivalent(*exprs[i], *expr) && IsDeterministic(*expr))) return i;
  }
  return std::nullopt;
}

Column ExprList::Add(const ExprPtr& expr) {
  if (const std::optional<size_t> place = FindExpr(exprs, expr)) return columns[*place];
  exprs.push_back(expr);
  return columns.emplace_back(NewColumn(ToString(*expr), expr->type));
}

}  // namespace firth::sql
