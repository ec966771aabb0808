#include "sql/expr/evaluate.h"

#include <numeric>

#include "sql/expr/arrays.h"

namespace firth::sql {
namespace {

using Rows = std::vector<int64_t>;

/// The result of a lazy operation, which is settled for more and more rows.
class Branches {
 public:
  Branches(int64_t rows, const ColumnValues& columns)
      : columns_(columns), open_(rows), sources_(rows, kNoRow) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  /// The rows that are not settled.
  const Rows& open() const { return open_; }

  ArrayPtr EvaluateOn(const Expr& expr, const Rows& rows) const {
    if (rows.empty()) return NullArray(expr.type, 0);
    if (rows.size() == sources_.size()) return Evaluate(expr, std::ssize(rows), columns_);
    return Evaluate(expr, std::ssize(rows),
                    [&](const Expr& column) { return Take(columns_(column), rows); });
  }

  /// Evaluates `expr` on the open rows, and settles those whose value `is_final`.
  template <typename IsFinal>
  void Try(const Expr& expr, const IsFinal& is_final) {
    const ArrayPtr values = EvaluateOn(expr, open_);
    Rows still_open;
    for (int64_t i = 0; i < values->length(); ++i) {
      if (is_final(*values, i)) {
        sources_[open_[i]] = value_count_ + i;
      } else {
        still_open.push_back(open_[i]);
      }
    }
    Keep(values, std::move(still_open));
  }

  /// Settles the open rows that meet `condition` with `result`.
  void When(const Expr& condition, const Expr& result) {
    const ArrayPtr truths = EvaluateOn(condition, open_);
    Rows taken;
    Rows still_open;
    for (int64_t i = 0; i < truths->length(); ++i) {
      (ValueAt(*truths, i) == Value(true) ? taken : still_open).push_back(open_[i]);
    }
    for (int64_t i = 0; i < std::ssize(taken); ++i) sources_[taken[i]] = value_count_ + i;
    Keep(EvaluateOn(result, taken), std::move(still_open));
  }

  /// Rows that are still open are NULL.
  ArrayPtr Finish() const { return Take(Append(values_), sources_); }

 private:
  void Keep(const ArrayPtr& values, Rows still_open) {
    values_.push_back(values);
    value_count_ += values->length();
    open_ = std::move(still_open);
  }

  const ColumnValues& columns_;
  Rows open_;
  Rows sources_;  ///< For each row, its place among all of `values_`.
  std::vector<ArrayPtr> values_;
  int64_t value_count_ = 0;
};

bool IsValid(const arrow::Array& values, int64_t i) { return values.IsValid(i); }

ArrayPtr EvaluateConnective(const Expr& expr, int64_t rows, const ColumnValues& columns) {
  const bool decisive = expr.op == Op::kOr;
  std::vector<std::optional<bool>> results(rows, !decisive);
  Branches branches(rows, columns);
  for (const ExprPtr& operand : expr.args) {
    branches.Try(*operand, [&](const arrow::Array& truths, int64_t i) {
      std::optional<bool>& result = results[branches.open()[i]];
      if (truths.IsNull(i)) result.reset();
      if (ValueAt(truths, i) == Value(decisive)) result = decisive;
      return result == decisive;
    });
  }
  Writer out(expr.type, rows);
  for (int64_t row = 0; row < rows; ++row) out.Set(row, results[row]);
  return out.Finish();
}

ArrayPtr EvaluateConditional(const Expr& expr, int64_t rows, const ColumnValues& columns) {
  Branches branches(rows, columns);
  const Exprs& args = expr.args;
  if (expr.op == Op::kCoalesce) {
    for (const ExprPtr& arg : args) branches.Try(*arg, IsValid);
  } else {
    for (size_t i = 0; i + 1 < args.size(); i += 2) branches.When(*args[i], *args[i + 1]);
    branches.Try(*args.back(), IsValid);
  }
  return branches.Finish();
}

}  // namespace

ArrayPtr Evaluate(const Expr& expr, int64_t rows, const ColumnValues& columns) {
  if (rows == 0) return NullArray(expr.type, 0);
  if (expr.is_literal()) return Repeat(expr.literal, rows);
  if (expr.kind == Expr::Kind::kColumn || expr.kind == Expr::Kind::kVariable) return columns(expr);
  if (expr.is(Op::kAnd) || expr.is(Op::kOr)) return EvaluateConnective(expr, rows, columns);
  if (expr.is(Op::kCase) || expr.is(Op::kCoalesce)) return EvaluateConditional(expr, rows, columns);

  FIRTH_CHECK(expr.kernel != nullptr);
  std::vector<ArrayPtr> args;
  for (const ExprPtr& arg : expr.args) args.push_back(Evaluate(*arg, rows, columns));
  return expr.kernel->run({args, rows, expr.type});
}

ArrayPtr EvaluateConstant(const Expr& expr) {
  return Evaluate(expr, 1, [](const Expr&) -> ArrayPtr { FIRTH_UNREACHABLE(); });
}

}  // namespace firth::sql
