#include "sql/functions/aggregate.h"
#include "sql/functions/categories.h"

namespace firth::sql {
namespace {

template <Aggregate kFunction, TypeId kResult>
ExprPtr BindRanking(Call& call) {
  return Primitive(call, kFunction, kResult, {});
}

void RequirePositiveConstant(Call& call, size_t i) {
  call.Coerce(i, TypeId::kInteger);
  if (CompareValues(call.Constant(i), int64_t{0}) <= 0) call.FailType(i, "positive");
}

ExprPtr BindNtile(Call& call) {
  RequirePositiveConstant(call.Default(0, MakeInteger(1)), 0);
  return Primitive(call, Aggregate::kNtile, TypeId::kInteger, call.args);
}

template <Aggregate kFunction>
ExprPtr BindOffset(Call& call) {
  TakeIgnoreNulls(call, 3);
  const DataType type = call.type(0);
  call.Default(1, MakeInteger(1)).Default(2, MakeNull()).Coerce({type, TypeId::kInteger, type});
  if (IsNull(call.Constant(1))) call.FailType(1, "a number of rows");
  return Primitive(call, kFunction, type, call.args);
}

ExprPtr BindNthValue(Call& call) {
  TakeIgnoreNulls(call, 2);
  RequirePositiveConstant(call, 1);
  return Primitive(call, Aggregate::kNthValue, call.type(0), call.args);
}

}  // namespace

std::vector<Function> WindowFunctions() {
  using enum Aggregate;
  constexpr std::string_view kOffset = "(x[, n[, default]]) -> type of x";
  return {
      {"row_number", 0, 0, "() -> int", "The row's place in its partition, from 1.",
       BindRanking<kRowNumber, TypeId::kInteger>},
      {"rank", 0, 0, "() -> int", "One more than the number of rows that sort before it.",
       BindRanking<kRank, TypeId::kInteger>},
      {"dense_rank", 0, 0, "() -> int", "The rank, without gaps after ties.",
       BindRanking<kDenseRank, TypeId::kInteger>},
      {"percent_rank", 0, 0, "() -> double", "The rank, scaled to run from 0 to 1.",
       BindRanking<kPercentRank, TypeId::kDouble>},
      {"cume_dist", 0, 0, "() -> double", "The share of rows that do not sort after it.",
       BindRanking<kCumeDist, TypeId::kDouble>},
      {"ntile", 0, 1, "(n) -> int", "Which of n nearly equal groups the row is in, from 1.",
       BindNtile},
      {"lag", 1, 4, kOffset, "x in the row n before, by default one.", BindOffset<kLag>,
       Takes::kIgnoreNulls},
      {"lead", 1, 4, kOffset, "x in the row n after, by default one.", BindOffset<kLead>,
       Takes::kIgnoreNulls},
      {"nth_value", 2, 3, "(x, n) -> type of x", "x in row n of the frame, from 1.", BindNthValue,
       Takes::kIgnoreNulls},
  };
}

}  // namespace firth::sql
