#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "protocol/value.h"
#include "scan/source.h"
#include "sql/plan/plan.h"
#include "sql/syntax/ast.h"

namespace firth::sql {

/// A value with its type, which is not nested.
struct Constant {
  DataType type;
  Value value;
};

/// Which version of a table to read. At most one is set; neither means the newest.
struct AsOf {
  std::optional<int64_t> version;
  std::optional<int64_t> timestamp_us;

  bool is_set() const { return version || timestamp_us; }
};

/// What the names in a FROM clause mean. The analyser calls it from one thread, once per mention.
class Resolver {
 public:
  virtual ~Resolver() = default;

  /// Finds a table, a view or files (``csv.`path` ``). Throws an Error if there is nothing of that
  /// name, or if it cannot be read `as_of`. A view is a plan that was analysed for this mention.
  virtual std::variant<SourcePtr, PlanPtr> FindRelation(const ast::Name& name,
                                                        const AsOf& as_of) = 0;

  /// Calls a table function such as `table_changes`, whose name is in lower case. Returns null if
  /// there is no such function. `range` and the generators are the analyser's own.
  virtual SourcePtr CallTableFunction(std::string_view name, std::span<const Constant> args) = 0;
};

}  // namespace firth::sql
