// The constructors of conditions and conditional expressions.

#include "sql/expr/arrays.h"
#include "sql/expr/expr.h"

namespace firth::sql {
namespace {

bool IsTruth(const Expr& expr, bool truth) {
  return expr.is_literal() && expr.value() == Value(truth);
}

ExprPtr MakeConnective(Op op, const Exprs& operands) {
  const bool decisive = op == Op::kOr;
  Exprs kept;
  for (const ExprPtr& operand : operands) {
    if (IsTruth(*operand, decisive)) return operand;
    if (operand->is(op)) {
      kept.insert(kept.end(), operand->args.begin(), operand->args.end());
    } else if (!IsTruth(*operand, !decisive)) {
      kept.push_back(operand);
    }
  }
  if (kept.empty()) return MakeBoolean(!decisive);
  if (kept.size() == 1) return kept[0];
  return MakeOperation(op, TypeId::kBoolean, std::move(kept), nullptr);
}

bool Holds(Op op, std::weak_ordering order) {
  switch (op) {
    case Op::kLess: return order < 0;
    case Op::kLessOrEqual: return order <= 0;
    case Op::kGreater: return order > 0;
    case Op::kGreaterOrEqual: return order >= 0;
    default: return order == 0;
  }
}

ArrayPtr Compare(Op op, const KernelInput& input) {
  const ValidRows valid(input.args, input.rows);
  Writer out(input.type, input.rows);
  for (int64_t row = 0; row < input.rows; ++row) {
    if (!valid[row] && op != Op::kNullSafeEqual) continue;
    out.Set(row,
            Holds(op, CompareValues(ValueAt(*input.args[0], row), ValueAt(*input.args[1], row))));
  }
  return out.Finish();
}

ArrayPtr IsIn(const KernelInput& input) {
  Writer out(input.type, input.rows);
  for (int64_t row = 0; row < input.rows; ++row) {
    const Value wanted = ValueAt(*input.args[0], row);
    if (IsNull(wanted)) continue;
    std::optional<bool> found = false;
    for (size_t i = 1; i < input.args.size() && found != true; ++i) {
      const Value item = ValueAt(*input.args[i], row);
      if (IsNull(item)) found.reset();
      if (CompareValues(wanted, item) == 0) found = true;
    }
    out.Set(row, found);
  }
  return out.Finish();
}

}  // namespace

ExprPtr MakeAnd(const Exprs& operands) { return MakeConnective(Op::kAnd, operands); }

ExprPtr MakeOr(const Exprs& operands) { return MakeConnective(Op::kOr, operands); }

ExprPtr MakeNot(ExprPtr operand) {
  if (operand->is(Op::kNot)) return operand->args[0];
  return MakeOperation(Op::kNot, TypeId::kBoolean, {std::move(operand)},
                       PerRow([](bool truth) { return !truth; }));
}

ExprPtr MakeIsNull(ExprPtr operand) {
  const auto run = [](const KernelInput& input) {
    Writer out(input.type, input.rows);
    for (int64_t row = 0; row < input.rows; ++row) out.Set(row, input.args[0]->IsNull(row));
    return out.Finish();
  };
  return MakeOperation(Op::kIsNull, TypeId::kBoolean, {std::move(operand)}, run);
}

ExprPtr MakeOrderKey(ExprPtr value) {
  if (!value->type.is_nested()) return value;
  const auto run = [](const KernelInput& input) { return OrderKeys(*input.args[0]); };
  return MakeKernelCall({.name = "order_key", .run = run, .may_fail = false}, TypeId::kBinary,
                        {std::move(value)});
}

ExprPtr MakeComparison(Op op, ExprPtr left, ExprPtr right) {
  return MakeOperation(op, TypeId::kBoolean,
                       {MakeOrderKey(std::move(left)), MakeOrderKey(std::move(right))},
                       [op](const KernelInput& input) { return Compare(op, input); });
}

ExprPtr MakeIn(ExprPtr value, const Exprs& list) {
  if (list.empty()) return MakeBoolean(false);
  Exprs args{MakeOrderKey(std::move(value))};
  for (const ExprPtr& item : list) args.push_back(MakeOrderKey(item));
  return MakeOperation(Op::kIn, TypeId::kBoolean, std::move(args), IsIn);
}

ExprPtr MakeCase(Exprs args) {
  const DataType type = args.at(1)->type;
  ExprPtr otherwise = args.size() % 2 == 1 ? args.back() : MakeNull(type);
  Exprs kept;
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    if (IsTruth(*args[i], true)) {
      otherwise = args[i + 1];
      break;
    }
    if (!args[i]->is_literal()) kept.insert(kept.end(), {args[i], args[i + 1]});
  }
  if (kept.empty()) return AsComputed(otherwise);
  kept.push_back(otherwise);
  return MakeOperation(Op::kCase, type, std::move(kept), nullptr);
}

ExprPtr MakeCoalesce(const Exprs& args) {
  Exprs kept;
  for (const ExprPtr& arg : args) {
    if (arg->is_null_literal()) continue;
    kept.push_back(arg);
    if (arg->is_literal()) break;
  }
  if (kept.size() <= 1) return kept.empty() ? args.at(0) : kept[0];
  return MakeOperation(Op::kCoalesce, args[0]->type, std::move(kept), nullptr);
}

}  // namespace firth::sql
