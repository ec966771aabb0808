#pragma once

#include "sql/functions/function_table.h"

namespace firth::sql {

/// A primitive aggregate or window function, with the clauses of `call`.
inline ExprPtr Primitive(const Call& call, Aggregate aggregate, DataType type, Exprs args) {
  return MakeAggregate(aggregate, std::move(type), std::move(args), call.modifiers);
}

/// The array of the values of `value` that are not NULL; NULL if there is none.
inline ExprPtr ListOf(const Call& call, const ExprPtr& value) {
  return Primitive(call, Aggregate::kList, DataType::Array(value->type), {value});
}

/// Takes a constant argument `i` that says whether to ignore NULL, if it is there, as the clause.
void TakeIgnoreNulls(Call& call, size_t i);

}  // namespace firth::sql
