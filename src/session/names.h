#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/syntax/ast.h"

// What the parts of a dotted name mean. There is one database, `default`, in Spark's catalog.

namespace firth::session {

inline constexpr std::string_view kDatabase = "default";

/// The path in ``delta.`path` ``.
std::optional<std::string> DeltaPathOf(const sql::ast::Name& name);

/// The `t`, in lower case, of `t`, `default.t` or `spark_catalog.default.t`.
std::optional<std::string> WarehouseNameOf(const sql::ast::Name& name);

/// The `v`, in lower case, of `v`, `session.v` or `system.session.v`.
std::optional<std::string> TemporaryNameOf(const sql::ast::Name& name);

/// As `WarehouseNameOf`, for something new. Throws `errors::kSchemaNotFound`.
std::string RequireWarehouseName(const sql::ast::Name& name);

/// Throws `errors::kSchemaNotFound` unless `database` is empty or the default one.
void RequireDefaultDatabase(const sql::ast::Name& database);

}  // namespace firth::session
