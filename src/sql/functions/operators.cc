#include "sql/expr/cast.h"
#include "sql/expr/coercion.h"
#include "sql/functions/arguments.h"
#include "sql/functions/categories.h"

namespace firth::sql {
namespace {

/// Structs compare by position, whatever their fields are called.
void UnifyForComparison(Call& call) {
  const DataType first = call.type(0);
  for (ExprPtr& arg : call.args) {
    if (first.is_nested() && SameShape(arg->type, first)) arg = Cast(arg, first, call.zone());
  }
  RequireOrderable(call, call.Unify());
}

template <Op kOp>
ExprPtr BindComparison(Call& call) {
  NarrowIntegerLiterals(call);
  UnifyForComparison(call);
  return MakeComparison(kOp, call.args[0], call.args[1]);
}

ExprPtr BindIn(Call& call) {
  UnifyForComparison(call);
  return MakeIn(call.args[0], {call.args.begin() + 1, call.args.end()});
}

ExprPtr BindBetween(Call& call) {
  return MakeAnd({call.Bind(">=", {call.args[0], call.args[1]}),
                  call.Bind("<=", {call.args[0], call.args[2]})});
}

const Exprs& Conditions(Call& call) { return call.Coerce({TypeId::kBoolean}).args; }

}  // namespace

std::vector<Function> OperatorFunctions() {
  constexpr std::string_view kCompares = "(a, b) -> boolean";
  return {
      {"= ==", 2, 2, kCompares, "Whether a equals b.", BindComparison<Op::kEqual>},
      {"<> !=", 2, 2, kCompares, "Whether a differs from b.",
       [](Call& call) { return MakeNot(BindComparison<Op::kEqual>(call)); }},
      {"<=> equal_null", 2, 2, kCompares, "Whether a equals b or both are NULL; never NULL.",
       BindComparison<Op::kNullSafeEqual>},
      {"<", 2, 2, kCompares, "Whether a is less than b.", BindComparison<Op::kLess>},
      {"<=", 2, 2, kCompares, "Whether a is at most b.", BindComparison<Op::kLessOrEqual>},
      {">", 2, 2, kCompares, "Whether a is greater than b.", BindComparison<Op::kGreater>},
      {">=", 2, 2, kCompares, "Whether a is at least b.", BindComparison<Op::kGreaterOrEqual>},
      {"between", 3, 3, "(x, low, high) -> boolean", "Whether x is at least low and at most high.",
       BindBetween},
      {"in", 1, kAnyNumber, "(x, item, ...) -> boolean",
       "Whether x equals an item; NULL if it equals none and one is NULL.", BindIn},
      {"isnull", 1, 1, "(x) -> boolean", "Whether x is NULL.",
       [](Call& call) { return MakeIsNull(call.args[0]); }},
      {"isnotnull", 1, 1, "(x) -> boolean", "Whether x is not NULL.",
       [](Call& call) { return MakeNot(MakeIsNull(call.args[0])); }},
      {"and", 2, kAnyNumber, kCompares, "False if either is; otherwise NULL if either is.",
       [](Call& call) { return MakeAnd(Conditions(call)); }},
      {"or", 2, kAnyNumber, kCompares, "True if either is; otherwise NULL if either is.",
       [](Call& call) { return MakeOr(Conditions(call)); }},
      {"not !", 1, 1, "(a) -> boolean", "The opposite of a.",
       [](Call& call) { return MakeNot(Conditions(call)[0]); }},
  };
}

}  // namespace firth::sql
