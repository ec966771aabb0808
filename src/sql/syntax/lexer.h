#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace firth::sql {

enum class TokenKind {
  kEnd,
  kWord,        ///< A keyword or a plain name. Only the grammar can tell which.
  kQuotedName,  ///< In backquotes.
  kString,
  kNumber,  ///< With its suffix, without a sign.
  kSymbol,  ///< One character, so that `>>` can close two types or be one operator.
  kUnclosedQuote,
  kUnclosedComment,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string_view text;  ///< As written; a view into the lexer's text.
};

/// Cuts any text into tokens, skipping space, comments and hints. Never throws.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Token Next();

 private:
  char At(size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
  Token Take(TokenKind kind, size_t end);
  size_t SpaceLength(size_t position) const;
  bool IsWordPart(size_t position) const;
  size_t SkipDigits(size_t position) const;
  size_t EndOfLineComment() const;
  size_t EndOfBlockComment() const;
  size_t EndOfNumber() const;
  Token TakeQuoted(TokenKind kind, size_t quote_at);

  std::string_view text_;
  size_t position_ = 0;
};

/// What a word, a quoted name or a string stands for: without quotes, and with escapes undone.
std::string TokenContent(const Token& token);

}  // namespace firth::sql
