#pragma once

#include <string_view>
#include <vector>

#include "sql/syntax/statements.h"

// Parses Spark SQL. Each Parse function takes the whole of its text, which the result does not
// refer to. It throws an Error that points into the text: a code of `firth/errors/syntax.h`, or
// `errors::kUnsupportedFeature` for valid syntax that Firth does not run.

namespace firth::sql {

/// One statement, which may end with semicolons.
ast::Statement ParseStatement(std::string_view text);

ast::QueryPtr ParseQuery(std::string_view text);

/// One scalar expression, without an alias.
ast::ExprPtr ParseExpression(std::string_view text);

/// `a.b` or ``delta.`/data/t` ``.
ast::Name ParseName(std::string_view text);

/// `INT`, `map<string, array<int>>`. CHAR(n) and VARCHAR(n) are strings.
DataType ParseType(std::string_view text);

/// `a INT NOT NULL, b STRING COMMENT 'why'`, or a STRUCT<…> of those.
Schema ParseSchema(std::string_view text);

/// Either of the above, as `from_json` takes them. A schema is a struct.
DataType ParseTypeOrSchema(std::string_view text);

/// The statements of a script, as views into it.
struct Script {
  /// Those that a semicolon ended, without it and without leading space and comments. Empty ones
  /// are left out.
  std::vector<std::string_view> statements;
  /// What follows the last semicolon: a last statement, or one that is still being typed. Empty if
  /// there is only space and finished comments.
  std::string_view rest;

  bool is_complete() const { return rest.empty(); }
};

/// Cuts at the semicolons outside quotes and comments. Never throws.
Script SplitStatements(std::string_view text);

}  // namespace firth::sql
