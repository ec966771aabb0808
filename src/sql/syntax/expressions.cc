#include <algorithm>
#include <span>

#include "base/check.h"
#include "firth/errors/syntax.h"
#include "sql/syntax/grammar.h"

namespace firth::sql::grammar {
namespace {

using ast::ExprPtr;

struct Operator {
  std::string_view pattern;
  std::string_view function;
  int precedence;
};

/// Each comes before those that are a prefix of it.
constexpr Operator kOperators[] = {
    {"*", "*", 7},   {"/", "/", 7},       {"%", "%", 7},   {"DIV", "div", 7}, {"+", "+", 6},
    {"-", "-", 6},   {"||", "concat", 6}, {"<<", "<<", 5}, {">>>", ">>>", 5}, {">>", ">>", 5},
    {"&", "&", 4},   {"^", "^", 3},       {"|", "|", 2},   {"<=>", "<=>", 1}, {"<>", "!=", 1},
    {"!=", "!=", 1}, {"==", "=", 1},      {"=", "=", 1},   {"<=", "<=", 1},   {"!>", "<=", 1},
    {">=", ">=", 1}, {"!<", ">=", 1},     {"<", "<", 1},   {">", ">", 1},
};

const Operator* PeekOperator(const Cursor& in) {
  if (in.AtAny({",", ")"})) return nullptr;  // By far the most common, in long lists.
  if (in.At("|>")) in.Refuse("the pipe operator |>");
  if (in.At("=>")) in.Refuse("named arguments");
  const Operator* found =
      std::ranges::find_if(kOperators, [&](const Operator& op) { return in.At(op.pattern); });
  return found == std::end(kOperators) ? nullptr : found;
}

ExprPtr Not(ExprPtr operand, const Span& span) {
  return MakeCall("not", {std::move(operand)}, span);
}

ExprPtr Unary(Cursor& in) {
  const size_t start = in.mark();
  const bool is_negative_number = in.At("-") && in.Is(TokenKind::kNumber, 1);
  const auto sign = is_negative_number ? std::nullopt : in.AcceptAny({"-", "+", "~"});
  if (!sign) return Operand(in);
  const Cursor::Level level(in);
  ExprPtr operand = Unary(in);
  return MakeCall(sign == "-"   ? "negative"
                  : sign == "+" ? "positive"
                                : "~",
                  {std::move(operand)}, in.From(start));
}

ExprPtr Binary(Cursor& in, int min_precedence) {
  Cursor::Level level(in);
  const size_t start = in.mark();
  ExprPtr left = Unary(in);
  for (const Operator* op = PeekOperator(in); op && op->precedence >= min_precedence;
       op = PeekOperator(in)) {
    in.Expect(op->pattern);
    std::vector<ExprPtr> args{left, Binary(in, op->precedence + 1)};
    while (op->pattern == "||" && in.Accept("||")) args.push_back(Binary(in, op->precedence + 1));
    level.Wrap();
    const Span span = in.From(start);
    left = op->function == "!=" ? Not(MakeCall("=", std::move(args), span), span)
                                : MakeCall(std::string(op->function), std::move(args), span);
  }
  return left;
}

/// Joins `terms` with `and` or `or` into a balanced tree, so that a chain of any length is shallow.
ExprPtr Balanced(std::string_view function, std::span<const ExprPtr> terms) {
  if (terms.size() == 1) return terms[0];
  const size_t half = (terms.size() + 1) / 2;
  const Span span{terms[0]->span.source, terms[0]->span.begin, terms.back()->span.end};
  return MakeCall(std::string(function),
                  {Balanced(function, terms.first(half)), Balanced(function, terms.subspan(half))},
                  span);
}

ExprPtr In(Cursor& in, ExprPtr value, size_t start) {
  if (in.At("( )")) FailAt(in.Here(), errors::kInvalidSqlSyntax, "IN needs at least one value.");
  if (in.At("(") && StartsQuery(in, 1)) {
    const auto* row = value->As<ast::Call>();
    ast::Subquery subquery{ast::Subquery::Kind::kIn, QueryInParentheses(in),
                           row && row->name == "struct" ? row->args : std::vector{value}};
    return MakeExpr(std::move(subquery), in.From(start));
  }
  std::vector<ExprPtr> args = in.ListInParentheses(Expression);
  args.insert(args.begin(), std::move(value));
  return MakeCall("in", std::move(args), in.From(start));
}

ExprPtr EscapeCharacter(Cursor& in) {
  const size_t start = in.mark();
  std::string text = in.String();
  if (std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0) != 0x80; }) != 1) {
    FailAt(in.From(start), errors::kInvalidEscapeClause, "ESCAPE takes exactly one character.");
  }
  return StringLiteral(std::move(text), in.From(start));
}

ExprPtr Like(Cursor& in, const std::string& function, const ExprPtr& value, bool negated,
             size_t start) {
  std::vector<ExprPtr> patterns;
  const auto quantifier = in.AcceptAny({"ANY (", "SOME (", "ALL ("});
  if (quantifier) {
    patterns = in.List(Expression);
    in.Expect(")");
  } else {
    patterns = {ValueExpression(in)};
  }
  const ExprPtr escape = !quantifier && in.Accept("ESCAPE") ? EscapeCharacter(in) : nullptr;

  const Span span = in.From(start);
  for (ExprPtr& term : patterns) {
    term = MakeCall(function, escape ? std::vector{value, term, escape} : std::vector{value, term},
                    span);
    if (negated) term = Not(term, span);
  }
  return Balanced(quantifier == "ALL (" ? "and" : "or", patterns);
}

/// What follows IS.
ExprPtr Is(Cursor& in, const ExprPtr& value, size_t start) {
  bool negated = in.AcceptAny({"NOT", "!"}).has_value();
  if (in.AcceptAny({"NULL", "UNKNOWN"})) {
    return MakeCall(negated ? "isnotnull" : "isnull", {value}, in.From(start));
  }
  const bool distinct = in.Accept("DISTINCT FROM");
  if (!distinct && !in.AtAny({"TRUE", "FALSE"})) {
    in.FailExpected("NULL, TRUE, FALSE or DISTINCT FROM");
  }
  ExprPtr other = distinct ? ValueExpression(in) : Operand(in);
  negated ^= distinct;
  ExprPtr same = MakeCall("<=>", {value, std::move(other)}, in.From(start));
  return negated ? Not(same, same->span) : same;
}

ExprPtr Predicated(Cursor& in) {
  const size_t start = in.mark();
  ExprPtr value = ValueExpression(in);
  if (in.Accept("IS")) return Is(in, value, start);

  const bool negated = in.AtAny({"NOT", "!"}).has_value();
  const auto keyword =
      in.AtAny({"IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP"}, negated ? 1 : 0);
  if (!keyword) return value;
  if (negated) in.Take();
  in.Take();
  if (keyword == "LIKE") return Like(in, "like", value, negated, start);
  if (keyword == "ILIKE") return Like(in, "ilike", value, negated, start);

  ExprPtr test;
  if (keyword == "IN") {
    test = In(in, std::move(value), start);
  } else {
    std::vector<ExprPtr> args{std::move(value), ValueExpression(in)};
    if (keyword == "BETWEEN") {
      in.Expect("AND");
      args.push_back(ValueExpression(in));
    }
    test = MakeCall(keyword == "BETWEEN" ? "between" : "rlike", std::move(args), in.From(start));
  }
  return negated ? Not(test, test->span) : test;
}

ExprPtr Negation(Cursor& in) {
  const size_t start = in.mark();
  const Cursor::Level level(in);
  if (!in.AcceptAny({"NOT", "!"})) return Predicated(in);
  ExprPtr operand = Negation(in);
  return Not(std::move(operand), in.From(start));
}

ExprPtr Chain(Cursor& in, std::string_view keyword, std::string_view function,
              ExprPtr (*term)(Cursor&)) {
  ExprPtr first = term(in);
  if (!in.At(keyword)) return first;
  std::vector<ExprPtr> terms{std::move(first)};
  while (in.Accept(keyword)) terms.push_back(term(in));
  return Balanced(function, terms);
}

ExprPtr Conjunction(Cursor& in) { return Chain(in, "AND", "and", Negation); }

}  // namespace

ExprPtr MakeExpr(decltype(ast::Expr::node) node, Span span) {
  return std::make_shared<const ast::Expr>(ast::Expr{std::move(node), std::move(span)});
}

ExprPtr MakeCall(std::string name, std::vector<ExprPtr> args, Span span) {
  return MakeExpr(ast::Call{.name = std::move(name), .args = std::move(args)}, std::move(span));
}

std::string Identifier(Cursor& in) { return in.Identifier(); }

ast::Name DottedName(Cursor& in) {
  ast::Name name{in.Identifier()};
  while (in.At(".") && !in.At("*", 1)) {
    in.Take();
    name.push_back(in.Identifier());
  }
  return name;
}

ExprPtr Expression(Cursor& in) { return Chain(in, "OR", "or", Conjunction); }

ExprPtr ValueExpression(Cursor& in) { return Binary(in, 1); }

ExprPtr NamedExpression(Cursor& in) {
  const size_t start = in.mark();
  ExprPtr child = Expression(in);
  // No keyword is reserved, so `SELECT x offset, y` names a column.
  const bool is_last_word =
      in.AtAny({",", ")"}, 1) || (in.AtAny({"LIMIT", "OFFSET"}) && in.At("FROM", 1));
  if (!in.Accept("AS") && (!in.IsIdentifier() || (StartsClause(in) && !is_last_word))) return child;
  ast::Alias alias{std::move(child),
                   in.At("(") ? in.ListInParentheses(Identifier) : std::vector{in.Identifier()}};
  return MakeExpr(std::move(alias), in.From(start));
}

}  // namespace firth::sql::grammar
