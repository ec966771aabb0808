#include "log/arrow_json.h"

#include <arrow/builder.h>

#include "base/check.h"
#include "protocol/statistics.h"
#include "protocol/value.h"

namespace firth {

Json ArrowToJson(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return {};
  switch (array.type_id()) {
    case arrow::Type::STRUCT: {
      const auto& structs = static_cast<const arrow::StructArray&>(array);
      Json object = Json::Object();
      for (int i = 0; i < array.num_fields(); ++i) {
        Json field = ArrowToJson(*structs.field(i), row);
        if (!field.is_null()) object.Set(array.type()->field(i)->name(), std::move(field));
      }
      return object;
    }
    case arrow::Type::MAP: {
      const auto& maps = static_cast<const arrow::MapArray&>(array);
      Json object = Json::Object();
      for (int64_t i = maps.value_offset(row); i < maps.value_offset(row + 1); ++i) {
        object.Set(ArrowToJson(*maps.keys(), i).text(), ArrowToJson(*maps.items(), i));
      }
      return object;
    }
    case arrow::Type::LIST: {
      const auto& lists = static_cast<const arrow::ListArray&>(array);
      Json items = Json::Array();
      for (int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i) {
        items.Append(ArrowToJson(*lists.values(), i));
      }
      return items;
    }
    case arrow::Type::BOOL: return std::get<bool>(ValueAt(array, row));
    case arrow::Type::BINARY: return {};
    default: return BoundToJson(ValueAt(array, row), FromArrow(*array.type()));
  }
}

void AppendJson(const Json& json, const DataType& type, arrow::ArrayBuilder& builder) {
  if (json.is_null()) return Check(builder.AppendNull());
  switch (type.id()) {
    case TypeId::kStruct:
      Check(static_cast<arrow::StructBuilder&>(builder).Append());
      for (int i = 0; i < builder.num_children(); ++i) {
        const Field& field = type.fields()[i];
        AppendJson(json[field.name], field.type, *builder.child(i));
      }
      return;
    case TypeId::kMap: {
      auto& maps = static_cast<arrow::MapBuilder&>(builder);
      Check(maps.Append());
      for (const auto& [key, value] : json.members()) {
        AppendValue(key, type.key(), *maps.key_builder());
        AppendJson(value, type.value(), *maps.item_builder());
      }
      return;
    }
    case TypeId::kArray: {
      auto& lists = static_cast<arrow::ListBuilder&>(builder);
      Check(lists.Append());
      for (const Json& item : json.items()) {
        AppendJson(item, type.element(), *lists.value_builder());
      }
      return;
    }
    default: AppendValue(ParseValue(json.text(), type).value_or(Value()), type, builder);
  }
}

}  // namespace firth
