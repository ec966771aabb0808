#include "sql/syntax/parser.h"

#include "base/check.h"
#include "firth/errors/syntax.h"
#include "sql/syntax/grammar.h"

namespace firth::sql {
namespace {

template <typename Rule>
auto ParseWhole(std::string_view text, Rule rule) {
  Cursor in(text);
  auto result = rule(in);
  in.ExpectEnd();
  return result;
}

DataType TypeOrSchema(Cursor& in) {
  // A column's name is followed by its type, and a type's name by no word, except in an interval.
  const bool is_interval =
      in.At("INTERVAL") && in.AtAny({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}, 1);
  const bool is_schema = (in.IsIdentifier(1) || in.At(":", 1)) && !is_interval;
  return is_schema ? DataType::Struct(in.List(grammar::Column)) : grammar::Type(in);
}

}  // namespace

ast::Statement ParseStatement(std::string_view text) {
  return ParseWhole(text, [](Cursor& in) {
    if (in.AtEnd()) Fail(errors::kEmptyStatement, "There is no statement.");
    return grammar::Statement(in);
  });
}

ast::QueryPtr ParseQuery(std::string_view text) { return ParseWhole(text, grammar::Query); }

ast::ExprPtr ParseExpression(std::string_view text) {
  return ParseWhole(text, grammar::Expression);
}

ast::Name ParseName(std::string_view text) { return ParseWhole(text, grammar::TableName); }

DataType ParseType(std::string_view text) { return ParseWhole(text, grammar::Type); }

Schema ParseSchema(std::string_view text) {
  return ParseWhole(text, [](Cursor& in) {
    return in.At("STRUCT <") ? grammar::Type(in).fields() : in.List(grammar::Column);
  });
}

DataType ParseTypeOrSchema(std::string_view text) { return ParseWhole(text, TypeOrSchema); }

Script SplitStatements(std::string_view text) {
  Script script;
  Lexer lexer(text);
  const char* begin = nullptr;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
    if (token.kind != TokenKind::kSymbol || token.text != ";") {
      if (!begin) begin = token.text.data();
    } else if (begin) {
      script.statements.emplace_back(begin, token.text.data());
      begin = nullptr;
    }
  }
  if (begin) script.rest = text.substr(static_cast<size_t>(begin - text.data()));
  return script;
}

}  // namespace firth::sql
