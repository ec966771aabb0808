#include "engine/rewrite.h"

#include <algorithm>
#include <map>

#include "engine/program.h"

namespace firth::engine {
namespace {

using sql::ExprPtr;
using sql::PlanPtr;

class Rewriter {
 public:
  Rewriter(std::function<PlanPtr(const PlanPtr&)> rewrite, std::map<PlanPtr, PlanPtr> done)
      : rewrite_(std::move(rewrite)), done_(std::move(done)) {}

  PlanPtr Rewrite(const PlanPtr& plan) {
    if (const auto found = done_.find(plan); found != done_.end()) return found->second;
    sql::Plan copy = *plan;
    bool changed = false;
    for (PlanPtr& input : copy.inputs) changed |= Update(input, Rewrite(input));
    sql::ForEachExpr(copy.node, [&](ExprPtr& expr) { changed |= Update(expr, Rewrite(expr)); });
    PlanPtr current = plan;
    if (changed) current = sql::Share(std::move(copy));
    return done_[plan] = rewrite_(current);
  }

 private:
  template <typename Pointer>
  static bool Update(Pointer& old, const Pointer& now) {
    return std::exchange(old, now) != now;
  }

  ExprPtr Rewrite(const ExprPtr& expr) {
    if (!sql::Contains(*expr, sql::Expr::Kind::kSubquery)) return expr;
    ExprPtr mapped = sql::MapChildren(expr, [&](const ExprPtr& arg) { return Rewrite(arg); });
    if (mapped->kind != sql::Expr::Kind::kSubquery) return mapped;
    sql::Expr subquery = *mapped;
    const bool changed = Update(subquery.plan, Rewrite(mapped->plan));
    return changed ? std::make_shared<sql::Expr>(std::move(subquery)) : mapped;
  }

  std::function<PlanPtr(const PlanPtr&)> rewrite_;
  std::map<PlanPtr, PlanPtr> done_;
};

}  // namespace

PlanPtr RewriteBottomUp(const PlanPtr& plan,
                        const std::function<PlanPtr(const PlanPtr&)>& rewrite) {
  return Rewriter(rewrite, {}).Rewrite(plan);
}

PlanPtr Replace(const PlanPtr& plan, const std::map<PlanPtr, PlanPtr>& replacements) {
  return Rewriter(std::identity(), replacements).Rewrite(plan);
}

PlanPtr ScanAs(SourcePtr source, std::vector<sql::Column> columns) {
  ScanRequest request{source->schema()};
  return std::make_shared<sql::Plan>(
      sql::Plan{sql::ScanNode{std::move(source), std::move(request)}, {}, std::move(columns)});
}

Schema PositionalSchema(const std::vector<sql::Column>& columns) {
  Schema schema;
  for (const sql::Column& column : columns) {
    schema.push_back({FieldName(schema.size()), column.type});
  }
  return schema;
}

std::optional<size_t> FindColumn(const sql::Plan& plan, sql::ColumnId id) {
  const auto found = std::ranges::find(plan.columns, id, &sql::Column::id);
  if (found == plan.columns.end()) return std::nullopt;
  return found - plan.columns.begin();
}

}  // namespace firth::engine
