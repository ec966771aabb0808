#include "engine/aggregation/row_mask.h"

#include <algorithm>
#include <cmath>

#include "engine/aggregation/value_types.h"

namespace firth::engine {
namespace {

using sql::Expr;
using sql::ExprPtr;
using sql::Op;

/// `values op constant`, where `op` is kEqual, kLess or kLessOrEqual. The other comparisons are
/// their negations, which also makes NaN the largest value.
struct Test {
  ExprPtr values;
  Op op;
  Value constant;
  bool negated;
};

/// Comparing converts as these casts do, so they need no pass of their own.
ExprPtr WithoutWidening(const ExprPtr& expr) {
  const bool widens = (expr->is(Op::kCast) || expr->is(Op::kToDouble)) &&
                      expr->type.id() != TypeId::kDecimal &&
                      expr->args[0]->type.id() != TypeId::kDecimal;
  return widens ? expr->args[0] : expr;
}

std::optional<Test> ToTest(const Expr& expr) {
  if (expr.is(Op::kNot)) {
    auto test = ToTest(*expr.args[0]);
    if (test) test->negated = !test->negated;
    return test;
  }
  const bool less = expr.is(Op::kLess) || expr.is(Op::kLessOrEqual);
  const bool greater = expr.is(Op::kGreater) || expr.is(Op::kGreaterOrEqual);
  if (!less && !greater && !expr.is(Op::kEqual)) return std::nullopt;
  const bool swapped = expr.args[0]->is_literal();
  const Expr& literal = *expr.args[swapped ? 0 : 1];
  if (!literal.is_literal() || !IsStoredAsNumber(literal.type)) return std::nullopt;
  const Value constant = literal.value();
  const auto* floating = std::get_if<double>(&constant);
  if (IsNull(constant) || (floating != nullptr && std::isnan(*floating))) return std::nullopt;

  const ExprPtr values = WithoutWidening(expr.args[swapped ? 1 : 0]);
  if (expr.is(Op::kEqual)) return Test{values, Op::kEqual, constant, false};
  const bool strict = expr.is(Op::kLess) || expr.is(Op::kGreater);
  const bool negated = greater != swapped;
  return Test{values, strict != negated ? Op::kLess : Op::kLessOrEqual, constant, negated};
}

template <typename T, typename Constant>
RowMask Compare(const arrow::Array& values, const Test& test, Constant constant) {
  const sql::Reader<T> reader(values);
  RowMask mask(values.length());
  const auto fill = [&, out = mask.data(), rows = values.length(),
                     flip = test.negated](auto holds) {
    for (int64_t row = 0; row < rows; ++row) {
      out[row] = holds(static_cast<Constant>(reader[row]), constant) != flip;
    }
  };
  switch (test.op) {
    case Op::kEqual: fill(std::equal_to()); break;
    case Op::kLess: fill(std::less()); break;
    default: fill(std::less_equal());
  }
  return mask;
}

RowMask Compare(const arrow::Array& values, const Test& test) {
  return WithValueType(values, [&]<typename T>(T) {
    using Exact = std::conditional_t<std::is_same_v<T, Int128>, Int128, int64_t>;
    if constexpr (!std::is_floating_point_v<T>) {
      if (const auto* exact = std::get_if<Exact>(&test.constant)) {
        return Compare<T>(values, test, *exact);
      }
    }
    return Compare<T>(values, test, std::get<double>(test.constant));
  });
}

RowMask Truths(const arrow::Array& values) {
  const sql::Reader<bool> reader(values);
  RowMask mask(values.length());
  for (size_t row = 0; row < mask.size(); ++row) mask[row] = reader[row];
  return mask;
}

bool IsConnective(const Expr& expr) { return expr.is(Op::kAnd) || expr.is(Op::kOr); }

}  // namespace

bool CanComputeMask(const ExprPtr& condition,
                    const std::function<bool(const Expr&)>& can_evaluate) {
  if (!IsConnective(*condition)) {
    const auto test = ToTest(*condition);
    return can_evaluate(test ? *test->values : *condition);
  }
  // Every operand is evaluated for every row.
  return !sql::MayFail(*condition) && std::ranges::all_of(condition->args, [&](const ExprPtr& arg) {
    return CanComputeMask(arg, can_evaluate);
  });
}

RowMask ComputeMask(const ExprPtr& condition,
                    const std::function<ArrayPtr(const ExprPtr&)>& evaluate) {
  if (IsConnective(*condition)) {
    RowMask mask = ComputeMask(condition->args[0], evaluate);
    for (const ExprPtr& operand : std::span(condition->args).subspan(1)) {
      const RowMask other = ComputeMask(operand, evaluate);
      if (condition->is(Op::kAnd)) {
        std::ranges::transform(mask, other, mask.begin(), std::bit_and());
      } else {
        std::ranges::transform(mask, other, mask.begin(), std::bit_or());
      }
    }
    return mask;
  }
  const auto test = ToTest(*condition);
  const ArrayPtr values = evaluate(test ? test->values : condition);
  RowMask mask = test ? Compare(*values, *test) : Truths(*values);
  if (values->null_count() > 0) {
    for (size_t row = 0; row < mask.size(); ++row) mask[row] &= values->IsValid(row) ? 1 : 0;
  }
  return mask;
}

}  // namespace firth::engine
