#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "firth/errors/files.h"
#include "sql/expr/arrays.h"
#include "sql/functions/datetime_math.h"
#include "sql/functions/json_convert.h"
#include "sql/functions/json_text.h"
#include "sql/functions/string_encoding.h"

namespace firth::sql {
namespace {

using enum TypeId;

/// A column of JSON values. A null pointer is NULL.
using Jsons = std::vector<const Json*>;

template <typename T>
std::optional<Value> AsValue(const std::optional<T>& value) {
  return value ? std::optional<Value>(*value) : std::nullopt;
}

std::optional<Value> ReadFloating(const Json& json, TypeId id) {
  std::string_view text = json.text();
  if (json.is_string()) {
    if (text == "+INF" || text == "-INF" || text == "+Infinity") {
      text = text[0] == '-' ? "-Infinity" : "Infinity";
    }
    if (text != "NaN" && text != "Infinity" && text != "-Infinity") return std::nullopt;
  }
  if (id == kDouble) return AsValue(ParseFloating<double>(text));
  return AsValue(std::optional<double>(ParseFloating<float>(text)));
}

std::optional<Value> ReadDecimal(std::string text, const DataType& type) {
  std::erase(text, ',');
  const auto unscaled = ParseDecimal(text, type.scale());
  return unscaled && FitsPrecision(*unscaled, type.precision()) ? AsValue(unscaled) : std::nullopt;
}

class JsonReader {
 public:
  explicit JsonReader(const JsonOptions& options) : options_(options) {}

  /// A field that does not fit spoils its struct only with `fail_fast`.
  bool Fits(const Json& json, const DataType& type) const {
    if (json.is_null()) return true;
    if (!type.is_nested()) return ReadLeaf(json, type).has_value();
    if (type.id() == kArray) {
      return json.is_array() && std::ranges::all_of(json.items(), [&](const Json& item) {
               return Fits(item, type.element());
             });
    }
    return json.is_object() && std::ranges::all_of(json.members(), [&](const Json::Member& member) {
             if (type.id() == kMap) return Fits(member.second, type.value());
             if (!options_.fail_fast) return true;
             const auto field = std::ranges::find(type.fields(), member.first, &Field::name);
             return field == type.fields().end() || Fits(member.second, field->type);
           });
  }

  ArrayPtr Read(Jsons column, const DataType& type) const {
    if (!type.is_nested()) return ReadLeaves(column, type);
    for (const Json*& json : column) {
      if (json != nullptr && (json->is_null() || !Fits(*json, type))) json = nullptr;
    }
    return type.id() == kStruct ? ReadStructs(column, type) : ReadLists(column, type);
  }

 private:
  std::optional<Value> ReadTime(const Json& json, TypeId id) const {
    if (const auto seconds = json.AsInteger(); seconds && id == kTimestamp) {
      const Int128 micros = Int128{*seconds} * kMicrosPerSecond;
      if (FitsInteger(micros, kLong)) return static_cast<int64_t>(micros);
    }
    if (!json.is_string()) return std::nullopt;
    const auto& pattern = id == kDate        ? options_.date_pattern
                          : id == kTimestamp ? options_.timestamp_pattern
                                             : options_.timestamp_ntz_pattern;
    if (id == kDate && !pattern) return AsValue(std::optional<int64_t>(ParseDate(json.text())));
    const auto time = pattern ? pattern->Parse(json.text()) : ParseTimestamp(json.text());
    if (!time || (id == kTimestampNtz && time->zone)) return std::nullopt;
    if (id == kDate) return FloorDiv(time->local, kMicrosPerDay);
    return id == kTimestamp ? time->Instant(options_.zone) : time->local;
  }

  std::optional<Value> ReadLeaf(const Json& json, const DataType& type) const {
    if (type.id() == kString) {
      std::string text = json.is_string() ? json.text() : "";
      if (!json.is_string()) AppendJson(json, text);
      return text;
    }
    if (type.is_integral()) {
      const auto integer = json.AsInteger();
      return integer && FitsInteger(*integer, type.id()) ? AsValue(integer) : std::nullopt;
    }
    if (type.is_floating()) return ReadFloating(json, type.id());
    if (type.id() == kDecimal) return ReadDecimal(json.text(), type);
    if (type.id() == kBoolean) return AsValue(json.AsBoolean());
    if (type.id() == kDate || type.is_timestamp()) return ReadTime(json, type.id());
    if (type.id() != kBinary || !json.is_string() || json.text().size() % 4 != 0) {
      return std::nullopt;
    }
    return AsValue(DecodeBase64(json.text()));
  }

  ArrayPtr ReadLeaves(const Jsons& column, const DataType& type) const {
    std::vector<Value> values(column.size());
    for (size_t row = 0; row < column.size(); ++row) {
      if (column[row] == nullptr || column[row]->is_null()) continue;
      values[row] = ReadLeaf(*column[row], type).value_or(Value());
    }
    return ArrayOfValues(type, values);
  }

  // Of several members with the name, the last that fits counts.
  const Json* FindMember(const Json& object, const Field& field) const {
    const Json* found = nullptr;
    for (const auto& [name, value] : object.members()) {
      if (name == field.name && (found == nullptr || Fits(value, field.type))) found = &value;
    }
    return found;
  }

  ArrayPtr ReadStructs(const Jsons& column, const DataType& type) const {
    std::vector<ArrayPtr> fields;
    for (const Field& field : type.fields()) {
      Jsons members;
      for (const Json* json : column) {
        members.push_back(json == nullptr ? nullptr : FindMember(*json, field));
      }
      fields.push_back(Read(std::move(members), field.type));
    }
    Writer present(kBoolean, std::ssize(column));
    for (int64_t row = 0; row < std::ssize(column); ++row) {
      if (column[row] != nullptr) present.Set(row, true);
    }
    return StructsOf(type, fields, std::ssize(column), present.Finish().get());
  }

  ArrayPtr ReadLists(const Jsons& column, const DataType& type) const {
    ListWriter lists;
    std::vector<Value> keys;
    Jsons elements;
    for (const Json* json : column) {
      if (json != nullptr) {
        for (const Json& item : json->items()) elements.push_back(&item);
        for (const auto& [key, value] : json->members()) {
          keys.emplace_back(key);
          elements.push_back(&value);
        }
      }
      lists.AddRange(std::ssize(lists.positions()), std::ssize(elements));
      lists.EndRow(json != nullptr);
    }
    if (type.id() == kArray) return lists.Wrap(type, Read(std::move(elements), type.element()));
    const ArrayPtr values = Read(std::move(elements), type.value());
    return CheckMapKeys(lists.Wrap(type, MapEntries(type, ArrayOfValues(kString, keys), values)),
                        type);
  }

  const JsonOptions& options_;
};

}  // namespace

ArrayPtr ReadJson(const arrow::Array& texts, const DataType& type, const JsonOptions& options) {
  const JsonReader reader(options);
  const bool wants_records = type.id() == kArray && type.element().id() == kStruct;
  std::vector<Json> documents(texts.length());
  Jsons column;
  for (int64_t row = 0; row < texts.length(); ++row) {
    Json& document = documents[row];
    column.push_back(&document);
    const std::string_view text = texts.IsNull(row) ? "" : Reader<std::string_view>(texts)[row];
    if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) continue;
    document = ParseLooseJson(text, /*for_extraction=*/false).value_or(Json());
    if (wants_records && document.is_object()) document = Json::Array({std::move(document)});
    if (!document.is_null() && reader.Fits(document, type)) continue;
    if (options.fail_fast) {
      Fail(errors::kMalformedRecord, "The JSON {} is not a value of type {}.", text,
           type.ToString());
    }
    document = type.id() == kStruct ? Json::Object() : Json();
  }
  return reader.Read(std::move(column), type);
}

}  // namespace firth::sql
