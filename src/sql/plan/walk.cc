#include <set>

#include "sql/plan/plan.h"

namespace firth::sql {
namespace {

/// `Node` is `Plan::Node`, constant or not.
template <typename Node, typename Visitor>
void VisitExprs(Node& node, const Visitor& visit) {
  const auto visit_all = [&](auto& exprs) {
    for (auto& expr : exprs) visit(expr);
  };
  if (auto* values = std::get_if<ValuesNode>(&node)) {
    for (auto& row : values->rows) visit_all(row);
  } else if (auto* filter = std::get_if<FilterNode>(&node)) {
    visit(filter->condition);
  } else if (auto* project = std::get_if<ProjectNode>(&node)) {
    visit_all(project->exprs);
  } else if (auto* join = std::get_if<JoinNode>(&node)) {
    if (join->condition) visit(join->condition);
  } else if (auto* aggregate = std::get_if<AggregateNode>(&node)) {
    visit_all(aggregate->keys);
    visit_all(aggregate->aggregates);
  } else if (auto* window = std::get_if<WindowNode>(&node)) {
    visit_all(window->functions);
  } else if (auto* generate = std::get_if<GenerateNode>(&node)) {
    visit(generate->collection);
  } else if (auto* sort = std::get_if<SortNode>(&node)) {
    for (auto& key : sort->keys) visit(key.expr);
  }
}

void VisitNodes(const Plan& plan, const std::function<void(const Plan&)>& visit,
                std::set<int64_t>& seen_ctes) {
  visit(plan);
  if (const auto* cte = plan.As<CteNode>(); cte && !seen_ctes.insert(cte->id).second) return;
  for (const PlanPtr& input : plan.inputs) VisitNodes(*input, visit, seen_ctes);
  ForEachExpr(plan, [&](const ExprPtr& expr) {
    Visit(expr, [&](const ExprPtr& node) {
      if (node->plan) VisitNodes(*node->plan, visit, seen_ctes);
      return true;
    });
  });
}

}  // namespace

void ForEachExpr(Plan::Node& node, const std::function<void(ExprPtr&)>& visit) {
  VisitExprs(node, visit);
}

void ForEachExpr(const Plan& plan, const std::function<void(const ExprPtr&)>& visit) {
  VisitExprs(plan.node, visit);
}

void ForEachNode(const Plan& plan, const std::function<void(const Plan&)>& visit) {
  std::set<int64_t> seen_ctes;
  VisitNodes(plan, visit, seen_ctes);
}

std::set<ColumnId> IdsOf(const std::vector<Column>& columns) {
  std::set<ColumnId> ids;
  for (const Column& column : columns) ids.insert(column.id);
  return ids;
}

std::set<ColumnId> FreeColumns(const ExprPtr& expr) {
  std::set<ColumnId> ids;
  Visit(expr, [&](const ExprPtr& node) {
    if (node->kind == Expr::Kind::kColumn) ids.insert(node->column);
    if (node->plan) ids.merge(FreeColumns(*node->plan));
    return true;
  });
  return ids;
}

std::set<ColumnId> FreeColumns(const Plan& plan) {
  std::set<ColumnId> read;
  std::set<ColumnId> given;
  ForEachNode(plan, [&](const Plan& node) {
    given.merge(IdsOf(node.columns));
    ForEachExpr(node, [&](const ExprPtr& expr) {
      Visit(expr, [&](const ExprPtr& part) {
        if (part->kind == Expr::Kind::kColumn) read.insert(part->column);
        return true;
      });
    });
  });
  std::erase_if(read, [&](ColumnId id) { return given.contains(id); });
  return read;
}

}  // namespace firth::sql
