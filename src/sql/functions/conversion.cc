#include "sql/expr/cast.h"
#include "sql/functions/categories.h"

namespace firth::sql {
namespace {

template <TypeId kType>
ExprPtr BindCast(Call& call) {
  return Cast(call.args[0], kType, call.zone());
}

}  // namespace

std::vector<Function> ConversionFunctions() {
  using enum TypeId;
  return {
      {"boolean", 1, 1, "(x) -> boolean", "x cast to boolean.", BindCast<kBoolean>},
      {"tinyint", 1, 1, "(x) -> tinyint", "x cast to tinyint.", BindCast<kByte>},
      {"smallint", 1, 1, "(x) -> smallint", "x cast to smallint.", BindCast<kShort>},
      {"int", 1, 1, "(x) -> int", "x cast to int.", BindCast<kInteger>},
      {"bigint", 1, 1, "(x) -> bigint", "x cast to bigint.", BindCast<kLong>},
      {"float", 1, 1, "(x) -> float", "x cast to float.", BindCast<kFloat>},
      {"double", 1, 1, "(x) -> double", "x cast to double.", BindCast<kDouble>},
      {"decimal", 1, 1, "(x) -> decimal(10,0)", "x cast to decimal.",
       [](Call& call) { return Cast(call.args[0], DataType::Decimal(10, 0), call.zone()); }},
      {"string", 1, 1, "(x) -> string", "x cast to string.", BindCast<kString>},
      {"binary", 1, 1, "(x) -> binary", "x cast to binary.", BindCast<kBinary>},
      {"date", 1, 1, "(x) -> date", "x cast to date.", BindCast<kDate>},
      {"timestamp", 1, 1, "(x) -> timestamp", "x cast to timestamp.", BindCast<kTimestamp>},
      {"typeof", 1, 1, "(x) -> string", "The name of the type of x, which is not evaluated.",
       [](Call& call) { return MakeString(call.type(0).ToString()); }},
  };
}

}  // namespace firth::sql
