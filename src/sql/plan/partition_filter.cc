#include "sql/plan/partition_filter.h"

#include <algorithm>
#include <map>

#include "firth/error.h"
#include "scan/partitions.h"
#include "sql/expr/evaluate.h"
#include "sql/plan/to_predicate.h"

namespace firth::sql {
namespace {

using Partitions = std::vector<std::vector<Value>>;

// Partitions of several columns are tested one by one, for each file.
constexpr size_t kMostCombinations = 2000;

bool IsPartlyOpaque(const Predicate& predicate) {
  return predicate.kind == Predicate::Kind::kOpaque ||
         std::ranges::any_of(predicate.operands, IsPartlyOpaque);
}

/// Never NULL.
Predicate HasOneOf(const Field& column, std::vector<Value> values) {
  const Predicate is_null = Predicate::IsNull({column.name});
  const bool lists_null = std::erase(values, Value()) > 0;
  Predicate listed =
      Predicate::And({Predicate::Not(is_null), Predicate::In({column.name}, std::move(values))});
  return lists_null ? Predicate::Or({is_null, std::move(listed)}) : listed;
}

std::vector<Value> ValuesOf(const Partitions& partitions, size_t column) {
  std::vector<Value> values;
  for (const auto& partition : partitions) values.push_back(partition[column]);
  return values;
}

Predicate IsOneOf(const Schema& columns, const Partitions& partitions) {
  if (columns.size() == 1) return HasOneOf(columns[0], ValuesOf(partitions, 0));
  std::vector<Predicate> choices;
  for (const auto& partition : partitions) {
    std::vector<Predicate> parts;
    for (size_t i = 0; i < columns.size(); ++i) {
      parts.push_back(HasOneOf(columns[i], {partition[i]}));
    }
    choices.push_back(Predicate::And(std::move(parts)));
  }
  return Predicate::Or(std::move(choices));
}

/// `known` is what holds for any partition, also one that another writer adds.
Predicate Decide(const ExprPtr& part, Predicate known, std::span<const Column> columns,
                 const Snapshot& table, const Context& context) {
  if (!IsPartlyOpaque(known) || !IsDeterministic(*part) || Contains(*part, Expr::Kind::kSubquery)) {
    return known;
  }
  Schema read;
  std::map<ColumnId, size_t> places;
  for (const ColumnId id : FreeColumns(part)) {
    const auto column = std::ranges::find(columns, id, &Column::id);
    const Field* field = column == columns.end() ? nullptr
                                                 : FindField(table.schema().partition_columns(),
                                                             ColumnPath{column->name});
    // A predicate cannot tell 0.0 from -0.0, and an expression can.
    if (field == nullptr || field->type.is_floating()) return known;
    places[id] = read.size();
    read.push_back(*field);
  }
  if (read.empty()) return known;
  Partitions partitions = DistinctPartitions(table, read, context);
  if (partitions.empty() || (read.size() > 1 && partitions.size() > kMostCombinations)) {
    return known;
  }

  ArrayPtr results;
  try {
    results = Evaluate(*part, std::ssize(partitions), [&](const Expr& column) {
      return ArrayOfValues(column.type, ValuesOf(partitions, places.at(column.column)));
    });
  } catch (const Error&) {
    return known;  // The rest of the condition may keep the query from that partition.
  }
  Partitions passing;
  Partitions failing;
  for (int64_t i = 0; i < std::ssize(partitions); ++i) {
    (ValueAt(*results, i) == Value(true) ? passing : failing).push_back(std::move(partitions[i]));
  }
  return Predicate::And({Predicate::Not(IsOneOf(read, failing)),
                         Predicate::Or({IsOneOf(read, passing), std::move(known)})});
}

}  // namespace

Predicate ToTablePredicate(const ExprPtr& condition, std::span<const Column> columns,
                           const Snapshot& table, const Context& context) {
  std::vector<Predicate> parts;
  for (const ExprPtr& part : Conjuncts(condition)) {
    parts.push_back(
        Decide(part, ToPredicate(part, columns, context.time_zone), columns, table, context));
  }
  return Predicate::And(std::move(parts));
}

}  // namespace firth::sql
