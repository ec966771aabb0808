#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sql/analysis/select_list.h"
#include "sql/plan/expr_list.h"

namespace firth::sql {

/// The aggregation of one SELECT.
class Grouping {
 public:
  /// Binds the keys. An item of `list` that becomes a key no longer reads other items.
  Grouping(const std::optional<ast::GroupBy>& group_by, const Relation& input, SelectList& list,
           const Environment& environment);

  bool IsKey(const ExprPtr& expr) const { return FindExpr(keys_.exprs, expr).has_value(); }

  /// Makes the calls' values available to `Lift`.
  void Resolve(const std::vector<GroupingCall>& calls);

  /// Turns an expression over the input into one over the groups. `span` and `code` are for the
  /// error if it reads a column that is neither a key nor in an aggregate.
  ExprPtr Lift(const ExprPtr& expr, const Span& span, std::optional<ErrorCode> code = std::nullopt);

  /// The groups, with every aggregate that `Lift` has met.
  PlanPtr MakePlan() const;

 private:
  size_t AddKey(const ExprPtr& key, const Span& span);
  size_t AddItemAsKey(SelectItem& item);
  size_t BindKey(const ast::Expr& key);
  ExprPtr GroupingValue(const GroupingCall& call) const;
  [[noreturn]] void FailNotGrouped(ColumnId column, const Span& span,
                                   std::optional<ErrorCode> code) const;

  const Relation& input_;
  SelectList& list_;
  Environment environment_;
  std::set<ColumnId> input_ids_;
  bool is_all_ = false;
  ExprList keys_;
  ExprList aggregates_;
  std::vector<std::vector<size_t>> sets_;
  Column grouping_id_ = NewColumn("grouping_id()", TypeId::kLong);
  std::map<ColumnId, ExprPtr> grouping_values_;
};

}  // namespace firth::sql
