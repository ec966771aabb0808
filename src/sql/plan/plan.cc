#include "sql/plan/plan.h"

#include <atomic>
#include <limits>
#include <utility>

#include "base/check.h"

namespace firth::sql {
namespace {

/// Ids are drawn from one counter so that plans from anywhere can be combined. It wraps long after
/// any statement that drew from it has ended.
ColumnId NextColumnId() {
  static std::atomic<uint32_t> next{0};
  return static_cast<ColumnId>(next++ & std::numeric_limits<ColumnId>::max());
}

std::vector<Column> NewColumns(const Schema& schema) {
  std::vector<Column> columns;
  for (const Field& field : schema) columns.push_back(NewColumn(field.name, field.type));
  return columns;
}

void AddOutputs(const std::vector<NamedExpr>& outputs, Exprs& exprs, std::vector<Column>& columns) {
  for (const NamedExpr& output : outputs) {
    exprs.push_back(output.expr);
    columns.push_back(NewColumn(output.name, output.expr->type));
  }
}

Exprs Refs(const std::vector<Column>& columns) {
  Exprs refs;
  for (const Column& column : columns) refs.push_back(Ref(column));
  return refs;
}

PlanPtr WithSameColumns(Plan::Node node, PlanPtr input) {
  std::vector<Column> columns = input->columns;
  return Share({std::move(node), {std::move(input)}, std::move(columns)});
}

}  // namespace

Column NewColumn(std::string name, DataType type) {
  return {NextColumnId(), std::move(name), std::move(type)};
}

ExprPtr Ref(const Column& column) { return MakeColumn(column.id, column.type, column.name); }

Schema Plan::schema() const {
  Schema schema;
  for (const Column& column : columns) schema.push_back({column.name, column.type});
  return schema;
}

PlanPtr Share(Plan plan) { return std::make_shared<const Plan>(std::move(plan)); }

PlanPtr MakeScan(SourcePtr source, Schema columns) {
  std::vector<Column> outputs = NewColumns(columns);
  return Share(
      {ScanNode{std::move(source), {.columns = std::move(columns)}}, {}, std::move(outputs)});
}

PlanPtr MakeScan(SourcePtr source) {
  Schema columns = source->schema();
  return MakeScan(std::move(source), std::move(columns));
}

PlanPtr MakeValues(const Schema& schema, std::vector<Exprs> rows) {
  return Share({ValuesNode{std::move(rows)}, {}, NewColumns(schema)});
}

PlanPtr MakeOneRow() { return MakeValues({}, std::vector<Exprs>(1)); }

PlanPtr MakeFilter(PlanPtr input, ExprPtr condition) {
  if (!condition) return input;
  return WithSameColumns(FilterNode{std::move(condition)}, std::move(input));
}

PlanPtr MakeProject(PlanPtr input, const std::vector<NamedExpr>& outputs) {
  Exprs exprs;
  std::vector<Column> columns;
  AddOutputs(outputs, exprs, columns);
  return Share({ProjectNode{std::move(exprs)}, {std::move(input)}, std::move(columns)});
}

PlanPtr MakeExtend(PlanPtr input, const std::vector<NamedExpr>& outputs) {
  std::vector<Column> columns = input->columns;
  Exprs exprs = Refs(columns);
  AddOutputs(outputs, exprs, columns);
  return Share({ProjectNode{std::move(exprs)}, {std::move(input)}, std::move(columns)});
}

PlanPtr MakeSelection(PlanPtr input, std::vector<Column> columns) {
  Exprs exprs = Refs(columns);
  return Share({ProjectNode{std::move(exprs)}, {std::move(input)}, std::move(columns)});
}

PlanPtr MakeJoin(JoinKind kind, PlanPtr left, PlanPtr right, ExprPtr condition, bool lateral) {
  std::vector<Column> columns = left->columns;
  if (kind != JoinKind::kSemi && kind != JoinKind::kAnti) {
    columns.insert(columns.end(), right->columns.begin(), right->columns.end());
  }
  return Share({JoinNode{kind, std::move(condition), lateral},
                {std::move(left), std::move(right)},
                std::move(columns)});
}

PlanPtr MakeAggregate(PlanPtr input, const std::vector<NamedExpr>& keys,
                      const std::vector<NamedExpr>& aggregates) {
  AggregateNode node;
  std::vector<Column> columns;
  AddOutputs(keys, node.keys, columns);
  AddOutputs(aggregates, node.aggregates, columns);
  return Share({std::move(node), {std::move(input)}, std::move(columns)});
}

PlanPtr MakeDistinct(PlanPtr input) {
  // Grouping by nothing would give a row even for no input.
  if (input->columns.empty()) return MakeLimit(std::move(input), 1);
  AggregateNode node{.keys = Refs(input->columns)};
  return WithSameColumns(std::move(node), std::move(input));
}

PlanPtr MakeWindow(PlanPtr input, const std::vector<NamedExpr>& functions) {
  WindowNode node;
  std::vector<Column> columns = input->columns;
  AddOutputs(functions, node.functions, columns);
  return Share({std::move(node), {std::move(input)}, std::move(columns)});
}

PlanPtr MakeGenerate(PlanPtr input, GenerateNode generate, const std::vector<Column>& generated) {
  std::vector<Column> columns = input->columns;
  columns.insert(columns.end(), generated.begin(), generated.end());
  return Share({std::move(generate), {std::move(input)}, std::move(columns)});
}

PlanPtr MakeSetOp(SetOpKind kind, bool all, std::vector<PlanPtr> inputs) {
  FIRTH_CHECK(!inputs.empty());
  if (inputs.size() == 1) return all ? inputs.front() : MakeDistinct(inputs.front());
  std::vector<Column> columns = NewColumns(inputs.front()->schema());
  return Share({SetOpNode{kind, all}, std::move(inputs), std::move(columns)});
}

PlanPtr MakeSort(PlanPtr input, std::vector<SortKey> keys) {
  if (keys.empty()) return input;
  return WithSameColumns(SortNode{std::move(keys)}, std::move(input));
}

PlanPtr MakeLimit(PlanPtr input, std::optional<int64_t> limit, int64_t offset) {
  if (!limit && offset == 0) return input;
  return WithSameColumns(LimitNode{limit, offset}, std::move(input));
}

PlanPtr MakeCte(PlanPtr definition) {
  static std::atomic<int64_t> next_id{0};
  CteNode node{.id = next_id++};
  for (const Column& column : definition->columns) node.reads.push_back(column.id);
  std::vector<Column> columns = NewColumns(definition->schema());
  return Share({std::move(node), {std::move(definition)}, std::move(columns)});
}

}  // namespace firth::sql
