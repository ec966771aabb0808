#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/syntax/lexer.h"
#include "sql/syntax/span.h"

namespace firth::sql {

/// The parser's place in a text. A *pattern* is keywords in upper case and symbols, separated by
/// spaces: `"GROUP BY"`, `"<=>"`, `"ROLLUP ("`.
class Cursor {
 public:
  using Patterns = std::initializer_list<std::string_view>;

  explicit Cursor(std::string_view text);

  const Token& Peek(size_t ahead = 0) const;
  bool Is(TokenKind kind, size_t ahead = 0) const { return Peek(ahead).kind == kind; }
  bool IsIdentifier(size_t ahead = 0) const;
  /// Whether only semicolons are left.
  bool AtEnd(size_t ahead = 0) const;
  bool At(std::string_view pattern, size_t ahead = 0) const { return Match(pattern, ahead) > 0; }
  /// The first of `patterns` that matches.
  std::optional<std::string_view> AtAny(Patterns patterns, size_t ahead = 0) const;
  /// How far ahead the token is that follows the parenthesis opened at `ahead`.
  size_t AfterParentheses(size_t ahead) const;

  const Token& Take();
  bool Accept(std::string_view pattern);
  std::optional<std::string_view> AcceptAny(Patterns patterns);
  void Expect(std::string_view pattern);
  void ExpectEnd() const;
  std::string Identifier();
  /// One string, or several in a row joined.
  std::string String();
  /// A whole number without a sign.
  int64_t Integer();
  /// Takes all that is left, as it was written, without the semicolons at its end.
  std::string_view TakeRest();

  /// `item`, one or more times with commas between.
  template <typename Parse>
  auto List(Parse item) {
    std::vector<decltype(item(*this))> items;
    do {
      items.push_back(item(*this));
    } while (Accept(","));
    return items;
  }

  template <typename Parse>
  auto ListInParentheses(Parse item) {
    Expect("(");
    auto items = List(item);
    Expect(")");
    return items;
  }

  /// A place to give to `From` later.
  size_t mark() const { return next_; }
  /// From the token at `start` to the last one taken.
  Span From(size_t start) const;
  /// The next token.
  Span Here() const;

  [[noreturn]] void FailExpected(std::string_view what) const;
  /// Refuses valid syntax that Firth does not run, pointing at the next token.
  [[noreturn]] void Refuse(std::string_view feature, std::string remedy = {}) const;
  /// Refuses the first of `patterns` that matches, by that name.
  void RefuseAny(Patterns patterns) const;

  int NextParameterPosition() { return parameters_++; }

  /// One level of the parser's recursion. Bounds both that and the height of the tree it builds.
  class Level {
   public:
    explicit Level(Cursor& cursor);
    ~Level();
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

    /// Says that all that this level has parsed so far goes under one more node.
    void Wrap();

   private:
    Cursor& cursor_;
    int outer_height_;
  };

 private:
  /// How many tokens `pattern` covers, or 0.
  size_t Match(std::string_view pattern, size_t ahead) const;
  Span SpanOf(const Token& first, const Token& last) const;

  std::shared_ptr<const std::string> source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int parameters_ = 0;
  int depth_ = 0;
  int height_ = 0;
};

}  // namespace firth::sql
