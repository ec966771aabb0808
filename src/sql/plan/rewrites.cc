#include "sql/plan/rewrites.h"

#include <utility>

namespace firth::sql {
namespace {

class BottomUp {
 public:
  BottomUp(const PlanMap& map, const std::map<int64_t, PlanPtr>& definitions)
      : map_(map), definitions_(definitions) {}

  PlanPtr Map(const PlanPtr& plan) {
    Plan copy = *plan;
    if (const auto* cte = plan->As<CteNode>()) {
      copy.inputs = {MapDefinition(cte->id, plan->inputs.front())};
    } else {
      for (PlanPtr& input : copy.inputs) input = Map(input);
    }
    ForEachExpr(copy.node, [&](ExprPtr& expr) {
      expr = MapSubqueries(expr, [&](const PlanPtr& subquery) { return Map(subquery); });
    });
    return map_(Share(std::move(copy)));
  }

 private:
  PlanPtr MapDefinition(int64_t id, const PlanPtr& input) {
    if (const auto known = mapped_.find(id); known != mapped_.end()) return known->second;
    const auto given = definitions_.find(id);
    return mapped_[id] = Map(given == definitions_.end() ? input : given->second);
  }

  const PlanMap& map_;
  const std::map<int64_t, PlanPtr>& definitions_;
  std::map<int64_t, PlanPtr> mapped_;
};

}  // namespace

ExprPtr MapSubqueries(const ExprPtr& expr, const PlanMap& map) {
  if (!Contains(*expr, Expr::Kind::kSubquery)) return expr;
  return Rewrite(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (!node->plan) return nullptr;
    Exprs args;
    for (const ExprPtr& arg : node->args) args.push_back(MapSubqueries(arg, map));
    return MakeSubquery(node->subquery, node->type, map(node->plan), std::move(args));
  });
}

PlanPtr MapBottomUp(const PlanPtr& plan, const PlanMap& map) { return BottomUp(map, {}).Map(plan); }

PlanPtr RelinkCtes(const PlanPtr& plan, const std::map<int64_t, PlanPtr>& definitions) {
  if (definitions.empty()) return plan;
  return BottomUp([](const PlanPtr& node) { return node; }, definitions).Map(plan);
}

Substitution SubstitutionOf(std::span<const Column> columns, const Exprs& exprs) {
  Substitution substitution;
  for (size_t i = 0; i < exprs.size(); ++i) substitution[columns[i].id] = exprs[i];
  return substitution;
}

ExprPtr Substitute(const ExprPtr& expr, const Substitution& substitution) {
  return Rewrite(expr, [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind != Expr::Kind::kColumn) return nullptr;
    const auto found = substitution.find(node->column);
    return found == substitution.end() ? node : found->second;
  });
}

bool IsRepeatable(const Expr& expr) {
  return IsDeterministic(expr) && !Contains(expr, Expr::Kind::kSubquery);
}

}  // namespace firth::sql
