#include "firth/errors/value.h"
#include "sql/expr/arrays.h"
#include "sql/expr/coercion.h"
#include "sql/functions/arguments.h"
#include "sql/functions/categories.h"

namespace firth::sql {
namespace {

DataType MapType(const Call& call, const DataType& key, const DataType& value) {
  RequireOrderable(call, key);
  return DataType::Map(key, value);
}

ArrayPtr MapsFromArrays(const KernelInput& input) {
  const ValidRows valid(input.args, input.rows);
  const Lists keys(*input.args[0]);
  const Lists values(*input.args[1]);
  ListWriter out;
  ListWriter value_positions;
  for (int64_t row = 0; row < input.rows; ++row) {
    if (valid[row]) {
      if (keys.size(row) != values.size(row)) {
        Fail(errors::kInvalidParameterValue, "A map cannot be made of {} keys and {} values.",
             keys.size(row), values.size(row));
      }
      out.AddRange(keys.begin(row), keys.end(row));
      value_positions.AddRange(values.begin(row), values.end(row));
    }
    out.EndRow(valid[row]);
  }
  return out.WrapMaps(input.type, Take(keys.elements(), out.positions()),
                      Take(values.elements(), value_positions.positions()));
}

ExprPtr BindMapFromArrays(Call& call) {
  return call.Returns(
      MapType(call, RequireArray(call, 0).element(), RequireArray(call, 1).element()),
      MapsFromArrays);
}

ExprPtr BindMap(Call& call) {
  if (call.size() % 2 != 0) Fail(errors::kWrongNumArgs, "map takes pairs of a key and a value.");
  std::array<Exprs, 2> sides;
  for (size_t i = 0; i < call.size(); ++i) sides[i % 2].push_back(call.args[i]);
  call.args = {call.Bind("array", ToCommonType(sides[0], "map's keys", call.zone())),
               call.Bind("array", ToCommonType(sides[1], "map's values", call.zone()))};
  return BindMapFromArrays(call);
}

ExprPtr BindMapFromEntries(Call& call) {
  const DataType entry = RequireArray(call, 0).element();
  if (entry.id() != TypeId::kStruct || entry.fields().size() != 2) {
    call.FailType(0, "an array of structs with two fields");
  }
  const DataType type = MapType(call, entry.fields()[0].type, entry.fields()[1].type);
  return call.Returns(type, [](const KernelInput& input) {
    const Lists lists(*input.args[0]);
    ListWriter out;
    for (int64_t row = 0; row < input.rows; ++row) {
      const bool valid = !lists.IsNull(row) && !lists.HoldsNull(row);
      if (valid) out.AddRange(lists.begin(row), lists.end(row));
      out.EndRow(valid);
    }
    const ArrayPtr entries = Take(lists.elements(), out.positions());
    return out.WrapMaps(input.type, FieldOf(*entries, 0), FieldOf(*entries, 1));
  });
}

template <int kField>
ExprPtr BindMapSide(Call& call) {
  const DataType side = RequireMap(call, 0).fields()[kField].type;
  return call.ReturnsSafely(DataType::Array(side), [](const KernelInput& input) {
    const Lists maps(*input.args[0]);
    return maps.WithElements(input.type, FieldOf(*maps.elements(), kField));
  });
}

ExprPtr BindMapEntries(Call& call) {
  const DataType entry = DataType::Struct(RequireMap(call, 0).fields());
  return call.ReturnsSafely(DataType::Array(entry), [](const KernelInput& input) {
    const Lists maps(*input.args[0]);
    const std::array fields{FieldOf(*maps.elements(), 0), FieldOf(*maps.elements(), 1)};
    return maps.WithElements(input.type,
                             StructsOf(input.type.element(), fields, maps.elements()->length()));
  });
}

ExprPtr BindMapConcat(Call& call) {
  for (size_t i = 0; i < call.size(); ++i) RequireMap(call, i);
  return call.Returns(call.Unify(), [](const KernelInput& input) {
    return CheckMapKeys(ConcatenateLists(input.type, input.args), input.type);
  });
}

ExprPtr BindMapContainsKey(Call& call) {
  return call.Bind("array_contains", {call.Bind("map_keys", {call.args[0]}), call.args[1]});
}

}  // namespace

std::vector<Function> MapFunctions() {
  return {
      {"map", 0, kAnyNumber, "(key, value, ...) -> map",
       "A map. Keys must differ and not be NULL, here and in every function that makes a map.",
       BindMap},
      {"map_from_arrays", 2, 2, "(keys, values) -> map", "A map of two arrays of one length.",
       BindMapFromArrays},
      {"map_from_entries", 1, 1, "(entries) -> map", "A map of an array of key and value structs.",
       BindMapFromEntries},
      {"map_keys", 1, 1, "(map) -> array", "The keys.", BindMapSide<0>},
      {"map_values", 1, 1, "(map) -> array", "The values.", BindMapSide<1>},
      {"map_entries", 1, 1, "(map) -> array<struct<key, value>>", "The entries.", BindMapEntries},
      {"map_concat", 1, kAnyNumber, "(map, ...) -> map", "The entries of all the maps.",
       BindMapConcat},
      {"map_contains_key", 2, 2, "(map, key) -> boolean", "Whether the map has the key.",
       BindMapContainsKey},
  };
}

}  // namespace firth::sql
