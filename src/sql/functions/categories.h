#pragma once

#include <vector>

#include "sql/functions/function_table.h"

// The lists that make up the function table. Each is defined in the file of its name.

namespace firth::sql {

std::vector<Function> OperatorFunctions();
std::vector<Function> ArithmeticFunctions();
std::vector<Function> ConditionalFunctions();
std::vector<Function> ConversionFunctions();
std::vector<Function> MathFunctions();
std::vector<Function> RoundingFunctions();
std::vector<Function> BitFunctions();
std::vector<Function> StringFunctions();
std::vector<Function> RegexFunctions();
std::vector<Function> DatetimeFunctions();
std::vector<Function> HashFunctions();
std::vector<Function> JsonFunctions();
std::vector<Function> ArrayFunctions();
std::vector<Function> ArraySearchFunctions();
std::vector<Function> MapFunctions();
std::vector<Function> StructFunctions();
std::vector<Function> HigherOrderFunctions();
std::vector<Function> AggregateFunctions();
std::vector<Function> StatisticsFunctions();
std::vector<Function> WindowFunctions();

/// Binds `+`, `-`, `*`, `/` or `div`, as `call.name` says, where one of the two arguments is a
/// date, timestamp or interval. Throws `errors::kDatatypeMismatch` if Spark has no such operation.
/// Defined with the interval functions.
ExprPtr BindTemporalArithmetic(Call& call);

/// `concat` or `reverse` of arrays, for the string functions of those names to hand over to.
ExprPtr BindArrayConcat(Call& call);
ExprPtr BindArrayReverse(Call& call);

/// `array_sort` without a comparator.
ExprPtr BindSortWithNullsLast(Call& call);

ExprPtr BindSequence(Call& call);

}  // namespace firth::sql
