#include "base/text.h"
#include "sql/syntax/grammar.h"

namespace firth::sql::grammar {
namespace {

using ast::ExprPtr;

ExprPtr Case(Cursor& in) {
  const size_t start = in.mark();
  in.Take();
  const ExprPtr subject = in.At("WHEN") ? nullptr : Expression(in);
  ast::Case node;
  in.Expect("WHEN");
  do {
    ExprPtr condition = Expression(in);
    if (subject) condition = MakeCall("=", {subject, condition}, condition->span);
    in.Expect("THEN");
    node.branches.push_back({std::move(condition), Expression(in)});
  } while (in.Accept("WHEN"));
  if (in.Accept("ELSE")) node.otherwise = Expression(in);
  in.Expect("END");
  return MakeExpr(std::move(node), in.From(start));
}

ExprPtr Cast(Cursor& in) {
  const size_t start = in.mark();
  ast::Cast cast{.is_try = in.AcceptAny({"CAST (", "TRY_CAST ("}) == "TRY_CAST ("};
  cast.child = Expression(in);
  in.Expect("AS");
  cast.type = Type(in);
  in.Expect(")");
  return MakeExpr(std::move(cast), in.From(start));
}

bool StartsLambda(const Cursor& in) {
  if (in.IsIdentifier()) return in.At("->", 1);
  if (!in.At("(")) return false;
  size_t ahead = 1;
  while (in.IsIdentifier(ahead) && in.At(",", ahead + 1)) ahead += 2;
  return in.IsIdentifier(ahead) && in.At(") ->", ahead + 1);
}

ExprPtr Lambda(Cursor& in) {
  const size_t start = in.mark();
  ast::Lambda lambda{in.At("(") ? in.ListInParentheses(Identifier) : std::vector{in.Identifier()}};
  in.Expect("->");
  lambda.body = Expression(in);
  return MakeExpr(std::move(lambda), in.From(start));
}

ExprPtr Subquery(Cursor& in) {
  const size_t start = in.mark();
  const auto kind =
      in.Accept("EXISTS") ? ast::Subquery::Kind::kExists : ast::Subquery::Kind::kScalar;
  ast::Subquery subquery{kind, QueryInParentheses(in)};
  return MakeExpr(std::move(subquery), in.From(start));
}

/// `(a)` or the row `(a, b)`.
ExprPtr Parenthesized(Cursor& in) {
  const size_t start = in.mark();
  std::vector<ExprPtr> items = in.ListInParentheses(NamedExpression);
  if (items.size() > 1 || items[0]->As<ast::Alias>()) {
    return MakeCall("struct", std::move(items), in.From(start));
  }
  // The span takes in the parentheses, so that any span's text is an expression by itself.
  return MakeExpr(items[0]->node, in.From(start));
}

ExprPtr Star(Cursor& in, ast::Name qualifier, size_t start) {
  ast::Star star{std::move(qualifier)};
  if (in.At("EXCEPT (") && in.IsIdentifier(2) && !StartsQuery(in, 2)) {
    in.Take();
    star.except = in.ListInParentheses(DottedName);
  }
  return MakeExpr(std::move(star), in.From(start));
}

ExprPtr Named(Cursor& in) {
  const size_t start = in.mark();
  // A clause's keyword here is far more likely a missing expression than a column of that name.
  if (in.At("FROM") && (in.IsIdentifier(1) || in.At("(", 1)) &&
      !in.AtAny({"FROM", "AS", "AND", "OR", "IS", "IN", "NOT", "LIKE", "BETWEEN", "ASC", "DESC"},
                1)) {
    in.FailExpected("an expression");
  }
  if (in.At("(", 1)) return FunctionCall(in);
  if (in.AtAny({"CURRENT_DATE", "CURRENT_TIMESTAMP"}) && !in.At(".", 1)) {
    ast::Call call{.name = FoldCase(in.Take().text), .bare = true};
    return MakeExpr(std::move(call), in.From(start));
  }
  ast::Name name = DottedName(in);
  if (in.Accept(". *")) return Star(in, std::move(name), start);
  if (in.At("(")) in.Refuse("functions with qualified names");
  return MakeExpr(ast::ColumnRef{std::move(name)}, in.From(start));
}

ExprPtr Primary(Cursor& in) {
  const size_t start = in.mark();
  if (ExprPtr literal = MaybeLiteral(in)) return literal;
  if (StartsLambda(in)) return Lambda(in);
  if (in.At("(")) return StartsQuery(in, 1) ? Subquery(in) : Parenthesized(in);
  if (in.Accept("*")) return Star(in, {}, start);
  if (in.Accept("?")) {
    return MakeExpr(ast::Parameter{.position = in.NextParameterPosition()}, in.From(start));
  }
  if (in.Accept(":")) {
    ast::Parameter parameter{in.Identifier()};
    return MakeExpr(std::move(parameter), in.From(start));
  }
  if (!in.IsIdentifier()) in.FailExpected("an expression");
  if (in.At("CASE") && !in.AtEnd(1) && !in.AtAny({",", ")", ".", "=", "FROM", "AS"}, 1)) {
    return Case(in);
  }
  if (in.AtAny({"CAST (", "TRY_CAST ("})) return Cast(in);
  if (in.At("EXISTS (") && StartsQuery(in, 2)) return Subquery(in);
  return Named(in);
}

}  // namespace

ExprPtr Operand(Cursor& in) {
  Cursor::Level level(in);
  const size_t start = in.mark();
  ExprPtr operand = Primary(in);
  while (const auto suffix = in.AcceptAny({"[", ".", "::"})) {
    decltype(ast::Expr::node) node;
    if (suffix == "[") {
      node = ast::Subscript{operand, ValueExpression(in)};
      in.Expect("]");
    } else if (suffix == ".") {
      node = ast::FieldAccess{operand, in.Identifier()};
    } else {
      node = ast::Cast{operand, Type(in)};
    }
    level.Wrap();
    operand = MakeExpr(std::move(node), in.From(start));
  }
  if (in.At(":")) in.Refuse("paths into variant values");
  in.RefuseAny({"COLLATE"});
  return operand;
}

}  // namespace firth::sql::grammar
