#pragma once

#include "sql/functions/function_table.h"

// Checks and implicit casts of arguments that several categories of function share. Each throws
// `errors::kDatatypeMismatch`.

namespace firth::sql {

/// The type of argument `i`, once a string or NULL has been made a double.
const DataType& CoerceToNumber(Call& call, size_t i);

/// The same, but an interval is taken too.
const DataType& CoerceToNumberOrInterval(Call& call, size_t i);

/// The type of argument `i`, once a string has been made a bigint and NULL an int.
const DataType& CoerceToIntegral(Call& call, size_t i);

/// The type of argument `i`, once NULL has been made an array of void.
DataType RequireArray(Call& call, size_t i);
DataType RequireMap(Call& call, size_t i);

void RequireOrderable(const Call& call, const DataType& type);

/// The common type, for the functions that do not turn strings into anything else.
DataType StrictCommonType(const Call& call, const DataType& a, const DataType& b);

/// The type in which the functions on collections bring elements together. They keep a rule from
/// before ANSI mode, by which an integer and a float make a float.
DataType ElementType(const Call& call, const DataType& a, const DataType& b);

/// The same, for those that take a decimal only with its own type or an integer that it holds.
DataType TightElementType(const Call& call, const DataType& a, const DataType& b);

/// Casts all arguments to their `StrictCommonType`, and returns it.
DataType UnifyStrictly(Call& call);

/// Next to a decimal, an integer that is written out has only as many digits as it needs.
void NarrowIntegerLiterals(Call& call);

}  // namespace firth::sql
