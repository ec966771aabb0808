#include "base/check.h"
#include "base/text.h"
#include "firth/errors/syntax.h"
#include "sql/syntax/grammar.h"

namespace firth::sql::grammar {
namespace {

using ast::ExprPtr;

/// A bare word that the function takes as a string.
ExprPtr WordAsString(Cursor& in) {
  const Span span = in.Here();
  return StringLiteral(in.Identifier(), span);
}

/// Arguments that `words` may separate in place of commas.
void WordedArguments(Cursor& in, Cursor::Patterns words, ast::Call& call) {
  call.args.push_back(Expression(in));
  for (const std::string_view word : words) {
    if (!in.Accept(word)) break;
    call.args.push_back(ValueExpression(in));
  }
  while (in.Accept(",")) call.args.push_back(Expression(in));
}

void TrimArguments(Cursor& in, ast::Call& call) {
  const auto side =
      in.AtAny({")", ",", "."}, 1) ? std::nullopt : in.AcceptAny({"BOTH", "LEADING", "TRAILING"});
  if (side == "LEADING") call.name = "ltrim";
  if (side == "TRAILING") call.name = "rtrim";
  if (in.Accept("FROM")) {
    call.args = {ValueExpression(in)};
    return;
  }
  WordedArguments(in, {"FROM"}, call);
}

void PositionArguments(Cursor& in, ast::Call& call) {
  call.args = {ValueExpression(in)};
  if (in.Accept("IN")) {
    call.name = "locate";
    call.args.push_back(ValueExpression(in));
  }
  while (in.Accept(",")) call.args.push_back(Expression(in));
}

/// Whether the first of the arguments ahead is the unit of a function such as `timestampadd`.
bool StartsWithUnit(const Cursor& in, std::string_view function) {
  if (function != "timestampadd" && function != "dateadd" && function != "date_add" &&
      function != "timestampdiff" && function != "datediff" && function != "date_diff" &&
      function != "timediff") {
    return false;
  }
  if (!in.At(",", 1) || !in.AtAny({"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR",
                                   "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"})) {
    return false;
  }
  // With only two arguments, as in `date_add(day, 1)`, it is a column.
  size_t ahead = 2;
  while (!in.AtAny({",", ")"}, ahead) && !in.Is(TokenKind::kEnd, ahead)) {
    ahead = in.At("(", ahead) ? in.AfterParentheses(ahead) : ahead + 1;
  }
  return in.At(",", ahead);
}

void NullTreatment(Cursor& in, ast::Call& call) {
  if (const auto nulls = in.AcceptAny({"IGNORE NULLS", "RESPECT NULLS"})) {
    call.ignore_nulls = nulls == "IGNORE NULLS";
  }
}

void CallArguments(Cursor& in, ast::Call& call) {
  if (call.name == "extract" && in.IsIdentifier() && in.At("FROM", 1)) {
    call.args = {WordAsString(in)};
    in.Take();
    call.args.push_back(ValueExpression(in));
  } else if (call.name == "substring" || call.name == "substr") {
    WordedArguments(in, {"FROM", "FOR"}, call);
  } else if (call.name == "overlay") {
    WordedArguments(in, {"PLACING", "FROM", "FOR"}, call);
  } else if (call.name == "trim") {
    TrimArguments(in, call);
  } else if (call.name == "position") {
    PositionArguments(in, call);
  } else if (call.name == "struct") {
    call.args = in.List(NamedExpression);
  } else if (StartsWithUnit(in, call.name)) {
    call.name = call.name.ends_with("add") ? "timestampadd" : "timestampdiff";
    call.args = {WordAsString(in)};
    while (in.Accept(",")) call.args.push_back(Expression(in));
  } else {
    if (!in.AtAny({")", ",", "."}, 1)) {
      call.distinct = in.AcceptAny({"DISTINCT", "ALL"}) == "DISTINCT";
    }
    call.args = in.List(Expression);
    NullTreatment(in, call);
  }
}

ast::FrameBound FrameBound(Cursor& in) {
  using Kind = ast::FrameBound::Kind;
  if (in.Accept("UNBOUNDED PRECEDING")) return {Kind::kUnboundedPreceding};
  if (in.Accept("UNBOUNDED FOLLOWING")) return {Kind::kUnboundedFollowing};
  if (in.Accept("CURRENT ROW")) return {Kind::kCurrentRow};
  ExprPtr offset = ValueExpression(in);
  const auto side = in.AcceptAny({"PRECEDING", "FOLLOWING"});
  if (!side) in.FailExpected("PRECEDING or FOLLOWING");
  return {side == "PRECEDING" ? Kind::kPreceding : Kind::kFollowing, std::move(offset)};
}

std::optional<ast::WindowFrame> MaybeFrame(Cursor& in) {
  const auto unit = in.AcceptAny({"ROWS", "RANGE"});
  if (!unit) return std::nullopt;
  const bool between = in.Accept("BETWEEN");
  ast::WindowFrame frame{.is_rows = unit == "ROWS", .start = FrameBound(in)};
  if (between) {
    in.Expect("AND");
    frame.end = FrameBound(in);
  }
  return frame;
}

}  // namespace

ExprPtr FunctionCall(Cursor& in) {
  in.RefuseAny({"IDENTIFIER ("});
  const size_t start = in.mark();
  ast::Call call{.name = FoldCase(in.Identifier())};
  in.Expect("(");
  if (in.At("SELECT") && !in.AtAny({")", ","}, 1)) {
    FailAt(in.Here(), errors::kSyntaxError,
           "A subquery needs parentheses of its own to be an argument.");
  }
  if (!in.At(")")) CallArguments(in, call);
  in.Expect(")");

  if (in.Accept("WITHIN GROUP (")) {
    in.Expect("ORDER BY");
    call.within_group = in.List(SortKey);
    in.Expect(")");
  }
  if (in.Accept("FILTER (")) {
    in.Expect("WHERE");
    call.filter = Expression(in);
    in.Expect(")");
  }
  NullTreatment(in, call);
  if (in.At("OVER") && !in.At("FROM", 1) && (in.At("(", 1) || in.IsIdentifier(1))) {
    in.Take();
    call.over = Window(in);
  }
  return MakeExpr(std::move(call), in.From(start));
}

std::vector<ExprPtr> Arguments(Cursor& in) {
  return in.Accept("( )") ? std::vector<ExprPtr>() : in.ListInParentheses(Expression);
}

ast::SortKey SortKey(Cursor& in) {
  ast::SortKey key{Expression(in)};
  key.descending = in.AcceptAny({"ASC", "DESC"}) == "DESC";
  const auto nulls = in.AcceptAny({"NULLS FIRST", "NULLS LAST"});
  key.nulls_first = nulls ? nulls == "NULLS FIRST" : !key.descending;
  return key;
}

ast::Window Window(Cursor& in) {
  if (!in.Accept("(")) return {.name = in.Identifier()};
  ast::Window window;
  if (in.IsIdentifier() && in.At(")", 1)) {
    window.name = in.Identifier();
  } else if (in.Accept("CLUSTER BY")) {
    window.partition_by = in.List(Expression);
  } else {
    if (in.AcceptAny({"PARTITION BY", "DISTRIBUTE BY"})) window.partition_by = in.List(Expression);
    if (in.AcceptAny({"ORDER BY", "SORT BY"})) window.order_by = in.List(SortKey);
  }
  window.frame = MaybeFrame(in);
  in.Expect(")");
  return window;
}

}  // namespace firth::sql::grammar
