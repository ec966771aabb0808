#include <algorithm>
#include <optional>
#include <utility>

#include "base/check.h"
#include "sql/plan/rewrites.h"

namespace firth::sql {
namespace {

/// The part of a value that is read: all of it, or some fields of a struct.
struct Need {
  bool whole = false;
  std::map<std::string, Need> fields;

  void Add(const Need& other) {
    whole = whole || other.whole;
    for (const auto& [name, need] : other.fields) fields[name].Add(need);
  }
};

using Needs = std::map<ColumnId, Need>;

const Need& Whole() {
  static const Need whole{.whole = true};
  return whole;
}

Needs AllOf(const std::vector<Column>& columns) {
  Needs needs;
  for (const Column& column : columns) needs[column.id] = Whole();
  return needs;
}

const std::string& FieldRead(const Expr& access) {
  return access.args.front()->type.fields()[access.index].name;
}

/// Notes what it takes to compute the part `need` of `expr`.
void AddNeeds(const ExprPtr& expr, const Need& need, Needs& needs) {
  if (expr->kind == Expr::Kind::kColumn) {
    needs[expr->column].Add(need);
  } else if (expr->is(Op::kField)) {
    AddNeeds(expr->args.front(), {.fields = {{FieldRead(*expr), need}}}, needs);
  } else {
    for (const ExprPtr& child : Children(*expr)) AddNeeds(child, Whole(), needs);
    if (!expr->plan) return;
    for (const ColumnId id : FreeColumns(*expr->plan)) needs[id].Add(Whole());
  }
}

DataType CutDown(const DataType& type, const Need& need) {
  if (need.whole || type.id() != TypeId::kStruct) return type;
  Schema fields;
  for (Field field : type.fields()) {
    const auto wanted = need.fields.find(field.name);
    if (wanted == need.fields.end()) continue;
    field.type = CutDown(field.type, wanted->second);
    fields.push_back(std::move(field));
  }
  return type.WithFields(std::move(fields));
}

/// A column or a field of one, read from that column as it is in `inputs`. Null for anything else.
ExprPtr Reread(const ExprPtr& expr, const Substitution& inputs) {
  if (expr->kind == Expr::Kind::kColumn) {
    const auto found = inputs.find(expr->column);
    return found == inputs.end() ? expr : found->second;
  }
  if (!expr->is(Op::kField)) return nullptr;
  const ExprPtr structure = Reread(expr->args.front(), inputs);
  if (!structure) return nullptr;
  if (structure->type == expr->args.front()->type) return expr;
  const Schema& fields = structure->type.fields();
  const auto field = std::ranges::find(fields, FieldRead(*expr), &Field::name);
  FIRTH_CHECK(field != fields.end());
  return MakeField(structure, field - fields.begin());
}

/// Keeps the elements of `values` that go with needed ones of `columns`.
template <typename T>
void KeepNeeded(std::vector<T>& values, std::span<const Column> columns, const Needs& needs) {
  std::vector<T> kept;
  for (size_t i = 0; i < values.size(); ++i) {
    if (needs.contains(columns[i].id)) kept.push_back(values[i]);
  }
  values = std::move(kept);
}

void DropUnneeded(std::vector<Column>& columns, const Needs& needs) {
  std::erase_if(columns, [&](const Column& column) { return !needs.contains(column.id); });
}

class Pruner {
 public:
  PlanPtr Run(const PlanPtr& plan) {
    const PlanPtr result = Exactly(plan, plan->columns);
    std::map<int64_t, PlanPtr> definitions;
    while (!ctes_.empty()) {
      const auto last = ctes_.extract(std::prev(ctes_.end()));
      definitions[last.key()] = Prune(last.mapped().plan, last.mapped().needs);
    }
    return RelinkCtes(result, definitions);
  }

 private:
  struct SharedCte {
    PlanPtr plan;
    Needs needs;  ///< Of all uses.
  };

  /// Gives at least what is needed of the plan's columns. Structs may have lost other fields.
  PlanPtr Prune(const PlanPtr& plan, const Needs& needs) {
    Plan copy = *plan;
    return std::visit([&](auto& node) { return this->Prune(node, copy, needs); }, copy.node);
  }

  PlanPtr Exactly(const PlanPtr& plan, const std::vector<Column>& columns) {
    PlanPtr pruned = Prune(plan, AllOf(columns));
    const bool same = std::ranges::equal(pruned->columns, columns, {}, &Column::id, &Column::id);
    return same ? pruned : MakeSelection(std::move(pruned), columns);
  }

  static Needs WithOwnNeeds(const Plan& plan, Needs needs) {
    ForEachExpr(plan, [&](const ExprPtr& expr) { AddNeeds(expr, Whole(), needs); });
    return needs;
  }

  /// Prunes the inputs, and makes the node's expressions read what is left of them.
  void PruneInputs(Plan& plan, const Needs& needs) {
    Substitution columns;
    for (PlanPtr& input : plan.inputs) {
      input = Prune(input, needs);
      for (const Column& column : input->columns) {
        if (column.type.id() == TypeId::kStruct) columns[column.id] = Ref(column);
      }
    }
    ForEachExpr(plan.node, [&](ExprPtr& expr) {
      expr = Rewrite(expr, [&](const ExprPtr& node) { return Reread(node, columns); });
      expr =
          MapSubqueries(expr, [&](const PlanPtr& query) { return Exactly(query, query->columns); });
    });
  }

  /// For a node that gives its input's columns and then `added`.
  PlanPtr PassThrough(Plan& plan, const Needs& needs, const std::vector<Column>& added = {}) {
    PruneInputs(plan, WithOwnNeeds(plan, needs));
    plan.columns = plan.input().columns;
    plan.columns.insert(plan.columns.end(), added.begin(), added.end());
    return Share(plan);
  }

  static std::vector<Column> AddedColumns(const Plan& plan) {
    return {plan.columns.begin() + std::ssize(plan.input().columns), plan.columns.end()};
  }

  static PlanPtr Prune(ScanNode& scan, Plan& plan, const Needs& needs) {
    KeepNeeded(scan.request.columns, plan.columns, needs);
    DropUnneeded(plan.columns, needs);
    for (size_t i = 0; i < plan.columns.size(); ++i) {
      Column& column = plan.columns[i];
      scan.request.columns[i].type = column.type = CutDown(column.type, needs.at(column.id));
    }
    return Share(plan);
  }

  PlanPtr Prune(ValuesNode& values, Plan& plan, const Needs& needs) {
    for (Exprs& row : values.rows) KeepNeeded(row, plan.columns, needs);
    DropUnneeded(plan.columns, needs);
    PruneInputs(plan, {});
    return Share(plan);
  }

  PlanPtr Prune(FilterNode& /*filter*/, Plan& plan, const Needs& needs) {
    return PassThrough(plan, needs);
  }

  PlanPtr Prune(SortNode& /*sort*/, Plan& plan, const Needs& needs) {
    return PassThrough(plan, needs);
  }

  PlanPtr Prune(LimitNode& /*limit*/, Plan& plan, const Needs& needs) {
    return PassThrough(plan, needs);
  }

  PlanPtr Prune(GenerateNode& /*generate*/, Plan& plan, const Needs& needs) {
    return PassThrough(plan, needs, AddedColumns(plan));
  }

  PlanPtr Prune(WindowNode& window, Plan& plan, const Needs& needs) {
    std::vector<Column> added = AddedColumns(plan);
    KeepNeeded(window.functions, added, needs);
    DropUnneeded(added, needs);
    return added.empty() ? Prune(plan.inputs.front(), needs) : PassThrough(plan, needs, added);
  }

  PlanPtr Prune(ProjectNode& project, Plan& plan, const Needs& needs) {
    KeepNeeded(project.exprs, plan.columns, needs);
    DropUnneeded(plan.columns, needs);
    Needs below;
    for (size_t i = 0; i < plan.columns.size(); ++i) {
      AddNeeds(project.exprs[i], needs.at(plan.columns[i].id), below);
    }
    PruneInputs(plan, below);
    for (size_t i = 0; i < plan.columns.size(); ++i) plan.columns[i].type = project.exprs[i]->type;
    return Share(plan);
  }

  PlanPtr Prune(JoinNode& join, Plan& plan, const Needs& needs) {
    Needs below = WithOwnNeeds(plan, needs);
    if (join.lateral) {
      for (const ColumnId id : FreeColumns(*plan.inputs[1])) below[id].Add(Whole());
    }
    PruneInputs(plan, below);
    return MakeJoin(join.kind, plan.inputs[0], plan.inputs[1], join.condition, join.lateral);
  }

  PlanPtr Prune(AggregateNode& aggregate, Plan& plan, const Needs& needs) {
    const size_t keys = aggregate.keys.size();
    Needs kept = needs;
    for (size_t i = 0; i < keys; ++i) kept[plan.columns[i].id];
    if (!aggregate.sets.empty()) kept[plan.columns.back().id];
    KeepNeeded(aggregate.aggregates, std::span(plan.columns).subspan(keys), kept);
    DropUnneeded(plan.columns, kept);
    PruneInputs(plan, WithOwnNeeds(plan, {}));
    return Share(plan);
  }

  PlanPtr Prune(SetOpNode& operation, Plan& plan, const Needs& needs) {
    const bool compares_rows = operation.kind != SetOpKind::kUnion || !operation.all;
    const Needs kept = compares_rows ? AllOf(plan.columns) : needs;
    for (PlanPtr& input : plan.inputs) {
      std::vector<Column> columns = input->columns;
      KeepNeeded(columns, plan.columns, kept);
      input = Exactly(input, columns);
    }
    DropUnneeded(plan.columns, kept);
    return Share(plan);
  }

  PlanPtr Prune(CteNode& cte, Plan& plan, const Needs& needs) {
    KeepNeeded(cte.reads, plan.columns, needs);
    DropUnneeded(plan.columns, needs);
    SharedCte& shared = ctes_[cte.id];
    shared.plan = plan.inputs.front();
    for (const ColumnId id : cte.reads) shared.needs[id] = Whole();
    return Share(plan);
  }

  std::map<int64_t, SharedCte> ctes_;
};

}  // namespace

PlanPtr PruneColumns(const PlanPtr& plan) { return Pruner().Run(plan); }

}  // namespace firth::sql
