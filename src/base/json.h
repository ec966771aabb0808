#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace firth {

/// A JSON value. Objects keep their order, and numbers their digits, so that nothing passes
/// through a double on the way.
class Json {
 public:
  enum class Kind { kNull, kBoolean, kNumber, kString, kArray, kObject };
  using Member = std::pair<std::string, Json>;

  Json() = default;
  Json(bool value) : kind_(Kind::kBoolean), text_(value ? "true" : "false") {}
  Json(int64_t value) : kind_(Kind::kNumber), text_(std::to_string(value)) {}
  Json(int value) : Json(int64_t{value}) {}
  Json(std::string value) : kind_(Kind::kString), text_(std::move(value)) {}
  Json(std::string_view value) : Json(std::string(value)) {}
  Json(const char* value) : Json(std::string(value)) {}

  static Json Number(std::string digits);
  static Json Array(std::vector<Json> items = {});
  static Json Object();
  static Json ArrayOf(const std::vector<std::string>& texts);

  /// Throws `errors::kMalformedJson`.
  static Json Parse(std::string_view text);
  static std::optional<Json> TryParse(std::string_view text);

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_array() const { return kind_ == Kind::kArray; }
  bool is_object() const { return kind_ == Kind::kObject; }

  /// A string's content, a number's digits, or `true` or `false`. Empty for the other kinds.
  const std::string& text() const { return text_; }
  /// Empty unless this is an array.
  const std::vector<Json>& items() const { return items_; }
  /// Empty unless this is an object.
  const std::vector<Member>& members() const { return members_; }

  /// The member of that name. Null if there is none, or this is not an object.
  const Json& operator[](std::string_view key) const;

  /// Each gives nothing for a value of another kind.
  std::optional<int64_t> AsInteger() const;
  std::optional<bool> AsBoolean() const;
  std::optional<std::string> AsString() const;

  /// Adds or replaces a member of an object.
  Json& Set(std::string_view key, Json value);
  /// As `Set`, but leaves the member out if there is no value.
  template <typename T>
  Json& SetIfPresent(std::string_view key, const std::optional<T>& value) {
    return value ? Set(key, Json(*value)) : *this;
  }
  /// The member of that name, added as an empty object if there is none.
  Json& Child(std::string_view key);
  void Erase(std::string_view key);
  /// Adds an item to an array.
  Json& Append(Json value);

  /// Compact text on one line.
  std::string Dump() const;
  void DumpTo(std::string& out) const;

  friend bool operator==(const Json& a, const Json& b);

 private:
  friend class JsonParser;

  Kind kind_ = Kind::kNull;
  std::string text_;
  std::vector<Json> items_;
  std::vector<Member> members_;
};

/// Appends `text` as a JSON string, with its quotes.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace firth
