#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "scan/source.h"
#include "sql/expr/expr.h"

// Typed relational plans. A node never changes once it is shared: to rewrite one, copy it. Nodes
// refer to columns by id, so an expression stays valid wherever its columns are visible. A column
// that no input gives belongs to an outer query, or to the left side of a lateral join.

namespace firth::sql {

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;

/// One column of a plan's output.
struct Column {
  ColumnId id;
  std::string name;
  DataType type;
};

/// A column with a new id.
Column NewColumn(std::string name, DataType type);

/// The expression that reads `column`.
ExprPtr Ref(const Column& column);

/// Reads a source. `request.columns` and the plan's columns match by position. The request's filter
/// only saves work: the condition that it came from is still applied above.
struct ScanNode {
  SourcePtr source;
  ScanRequest request;
};

/// Rows of expressions that have their column's type. There may be no rows, or no columns.
struct ValuesNode {
  std::vector<std::vector<ExprPtr>> rows;
};

/// Keeps the rows for which `condition` is true.
struct FilterNode {
  ExprPtr condition;
};

/// One expression per column. A column keeps an input's id only if it just reads that column.
struct ProjectNode {
  std::vector<ExprPtr> exprs;
};

enum class JoinKind { kInner, kLeft, kRight, kFull, kSemi, kAnti };

/// Gives the columns of both inputs, or the left one's for a semi or anti join.
struct JoinNode {
  JoinKind kind = JoinKind::kInner;
  ExprPtr condition;     ///< Null for all pairs.
  bool lateral = false;  ///< Whether the right input reads the left one's columns.
};

/// Gives the keys, then the aggregates, then, if there are `sets`, what `grouping_id()` gives.
/// Without keys and sets there is exactly one row. A key that just reads a column may keep its id.
struct AggregateNode {
  std::vector<ExprPtr> keys;
  std::vector<ExprPtr> aggregates;        ///< Each is one call of an aggregate function.
  std::vector<std::vector<size_t>> sets;  ///< Grouping sets, as places in `keys`.
};

/// Gives the input's columns, then one per window function call.
struct WindowNode {
  std::vector<ExprPtr> functions;
};

/// Repeats each input row for each element of `collection`, an array or a map. Gives the input's
/// columns, then the position from 0 if asked for, then the element, or the key and the value.
struct GenerateNode {
  ExprPtr collection;
  bool with_position = false;
  bool outer = false;  ///< Whether a row without elements stays, with NULLs.
};

enum class SetOpKind { kUnion, kIntersect, kExcept };

/// Combines inputs, from the left, whose columns have the same types by position.
struct SetOpNode {
  SetOpKind kind = SetOpKind::kUnion;
  bool all = true;
};

/// The order lasts through the filters, projections and limits above.
struct SortNode {
  std::vector<SortKey> keys;
};

struct LimitNode {
  std::optional<int64_t> limit;
  int64_t offset = 0;
};

/// One use of a common table expression, which is its input. All uses with one `id` have the same
/// input and see the same rows, so no rewrite may change the input for just one of them.
struct CteNode {
  int64_t id;                   ///< Greater than that of any CTE in the input.
  std::vector<ColumnId> reads;  ///< For each column, the input's column that it is.
};

struct Plan {
  using Node = std::variant<ScanNode, ValuesNode, FilterNode, ProjectNode, JoinNode, AggregateNode,
                            WindowNode, GenerateNode, SetOpNode, SortNode, LimitNode, CteNode>;

  Node node;
  std::vector<PlanPtr> inputs;
  std::vector<Column> columns;

  /// The node if it is a `T`, or null.
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }

  const Plan& input() const { return *inputs.front(); }

  /// The names and types of `columns`, all nullable.
  Schema schema() const;
};

struct NamedExpr {
  std::string name;
  ExprPtr expr;
};

/// Reads `columns` of a source, which may include hidden ones.
PlanPtr MakeScan(SourcePtr source, Schema columns);

/// Reads the columns of `source->schema()`.
PlanPtr MakeScan(SourcePtr source);

PlanPtr MakeValues(const Schema& schema, std::vector<std::vector<ExprPtr>> rows);

/// One row without columns: what a SELECT without FROM reads.
PlanPtr MakeOneRow();

/// Returns `input` itself if `condition` is null.
PlanPtr MakeFilter(PlanPtr input, ExprPtr condition);

/// Gives only `outputs`, under new ids.
PlanPtr MakeProject(PlanPtr input, const std::vector<NamedExpr>& outputs);

/// Gives the input's columns under their own ids, then `outputs` under new ones.
PlanPtr MakeExtend(PlanPtr input, const std::vector<NamedExpr>& outputs);

/// Gives some of the input's columns, which keep their ids and may have new names.
PlanPtr MakeSelection(PlanPtr input, std::vector<Column> columns);

PlanPtr MakeJoin(JoinKind kind, PlanPtr left, PlanPtr right, ExprPtr condition,
                 bool lateral = false);

PlanPtr MakeAggregate(PlanPtr input, const std::vector<NamedExpr>& keys,
                      const std::vector<NamedExpr>& aggregates);

/// Each row once.
PlanPtr MakeDistinct(PlanPtr input);

PlanPtr MakeWindow(PlanPtr input, const std::vector<NamedExpr>& functions);
PlanPtr MakeGenerate(PlanPtr input, GenerateNode generate, const std::vector<Column>& generated);

/// The columns are named as in the first input.
PlanPtr MakeSetOp(SetOpKind kind, bool all, std::vector<PlanPtr> inputs);

PlanPtr MakeSort(PlanPtr input, std::vector<SortKey> keys);
PlanPtr MakeLimit(PlanPtr input, std::optional<int64_t> limit, int64_t offset = 0);

/// A use of `definition` as a CTE of its own. Copy it, with new columns, for each further use.
PlanPtr MakeCte(PlanPtr definition);

PlanPtr Share(Plan plan);

/// Calls `visit` with each expression of the node itself, and lets it replace the expression.
void ForEachExpr(Plan::Node& node, const std::function<void(ExprPtr&)>& visit);
void ForEachExpr(const Plan& plan, const std::function<void(const ExprPtr&)>& visit);

/// Calls `visit` with `plan` and each node below it, those of subqueries too, parents first.
/// The input of a CTE is visited once.
void ForEachNode(const Plan& plan, const std::function<void(const Plan&)>& visit);

std::set<ColumnId> IdsOf(const std::vector<Column>& columns);

/// The columns that must be visible to evaluate `expr`, those that its subqueries read included.
std::set<ColumnId> FreeColumns(const ExprPtr& expr);

/// The columns of outer queries that `plan` reads.
std::set<ColumnId> FreeColumns(const Plan& plan);

}  // namespace firth::sql
