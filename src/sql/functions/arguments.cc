#include "sql/functions/arguments.h"

#include "firth/errors/value.h"
#include "sql/expr/cast.h"
#include "sql/expr/coercion.h"

namespace firth::sql {
namespace {

bool MixesText(const DataType& a, const DataType& b) {
  if (a.id() == TypeId::kVoid || b.id() == TypeId::kVoid) return false;
  if (!a.is_nested()) return (a.id() == TypeId::kString) != (b.id() == TypeId::kString);
  return !std::ranges::equal(a.fields(), b.fields(), std::not_fn(MixesText), &Field::type,
                             &Field::type);
}

[[noreturn]] void FailMixing(const Call& call, const DataType& a, const DataType& b) {
  Fail(errors::kDatatypeMismatch, "{} cannot mix the types {} and {}.", call.name, QuoteType(a),
       QuoteType(b));
}

}  // namespace

const DataType& CoerceToNumber(Call& call, size_t i) {
  if (call.type(i).is_numeric()) return call.type(i);
  if (!CanCastImplicitly(call.type(i), TypeId::kDouble)) call.FailType(i, "a number");
  return call.Coerce(i, TypeId::kDouble)->type;
}

const DataType& CoerceToNumberOrInterval(Call& call, size_t i) {
  return call.type(i).is_interval() ? call.type(i) : CoerceToNumber(call, i);
}

const DataType& CoerceToIntegral(Call& call, size_t i) {
  if (call.type(i).id() == TypeId::kVoid) call.Coerce(i, TypeId::kInteger);
  if (call.type(i).id() == TypeId::kString) call.Coerce(i, TypeId::kLong);
  if (!call.type(i).is_integral()) call.FailType(i, "an integer");
  return call.type(i);
}

DataType RequireArray(Call& call, size_t i) {
  if (call.type(i).id() == TypeId::kVoid) call.Coerce(i, DataType::Array({}));
  if (call.type(i).id() != TypeId::kArray) call.FailType(i, "an array");
  return call.type(i);
}

DataType RequireMap(Call& call, size_t i) {
  if (call.type(i).id() == TypeId::kVoid) call.Coerce(i, DataType::Map({}, {}));
  if (call.type(i).id() != TypeId::kMap) call.FailType(i, "a map");
  return call.type(i);
}

void RequireOrderable(const Call& call, const DataType& type) {
  if (IsOrderable(type)) return;
  Fail(errors::kDatatypeMismatch, "{} cannot compare values of the type {}.", call.name,
       QuoteType(type));
}

DataType StrictCommonType(const Call& call, const DataType& a, const DataType& b) {
  const auto common = CommonType(a, b);
  if (!common || MixesText(a, b)) FailMixing(call, a, b);
  return *common;
}

DataType ElementType(const Call& call, const DataType& a, const DataType& b) {
  const auto [lower, higher] = std::minmax({a.id(), b.id()});
  if (higher == TypeId::kFloat && DataType(lower).is_integral()) return higher;
  return StrictCommonType(call, a, b);
}

DataType TightElementType(const Call& call, const DataType& a, const DataType& b) {
  DataType common = ElementType(call, a, b);
  const auto changes = [&](const DataType& type) {
    return type.id() == TypeId::kDecimal && type != common;
  };
  if (changes(a) || changes(b)) FailMixing(call, a, b);
  return common;
}

DataType UnifyStrictly(Call& call) {
  DataType common;
  for (const ExprPtr& arg : call.args) common = StrictCommonType(call, common, arg->type);
  for (ExprPtr& arg : call.args) arg = Cast(arg, common, call.zone());
  return common;
}

void NarrowIntegerLiterals(Call& call) {
  for (size_t i = 0; i < 2; ++i) {
    const Expr& arg = *call.args[i];
    if (!arg.is_literal() || arg.folded || arg.is_null_literal() || !arg.type.is_integral() ||
        arg.type.id() == TypeId::kByte || call.type(1 - i).id() != TypeId::kDecimal) {
      continue;
    }
    const Int128 value = std::get<int64_t>(arg.value());
    int digits = 1;
    while (!FitsPrecision(value, digits)) ++digits;
    call.args[i] = MakeLiteral(DataType::Decimal(digits, 0), Value(value));
  }
}

}  // namespace firth::sql
