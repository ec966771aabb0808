#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "sql/syntax/ast.h"

namespace firth::sql {

/// How the nodes whose text depends on what they were bound to appear inside a name.
using Spellings = std::map<const ast::Expr*, std::string>;

/// Spark hides the names of a lambda's parameters behind this.
inline constexpr std::string_view kVariableSpelling = "namedlambdavariable()";

std::string SpellLiteral(const DataType& type, const Value& value, const TimeZone& zone);

/// The name of the column that a select list's item gives: `a`, `sum(a)`, `(a + 1)`.
std::string OutputName(const ast::Expr& expr, const Spellings& spellings,
                       std::span<const ast::NamedWindow> windows);

/// `over` itself, or the one of `windows` that it names, or null.
const ast::Window* FindWindow(const ast::Window& over, std::span<const ast::NamedWindow> windows);

}  // namespace firth::sql
