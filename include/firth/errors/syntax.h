#pragma once

#include "firth/error.h"

/// The codes of failures that the text of a statement shows by itself.
namespace firth::errors {

inline constexpr ErrorCode kSyntaxError{"PARSE_SYNTAX_ERROR", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kEmptyStatement{"PARSE_EMPTY_STATEMENT", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kTooComplexToParse{"FAILED_TO_PARSE_TOO_COMPLEX",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnclosedComment{"UNCLOSED_BRACKETED_COMMENT",
                                            ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidIdentifier{"INVALID_IDENTIFIER", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidSqlSyntax{"INVALID_SQL_SYNTAX", ErrorKind::kInvalidStatement};

// Literals and types.
inline constexpr ErrorCode kNumericLiteralRange{"INVALID_NUMERIC_LITERAL_RANGE",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDecimalPrecisionTooLarge{"DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                                                     ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidTypedLiteral{"INVALID_TYPED_LITERAL",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnsupportedTypedLiteral{"UNSUPPORTED_TYPED_LITERAL",
                                                    ErrorKind::kUnsupported};
inline constexpr ErrorCode kInvalidIntervalFormat{"INVALID_INTERVAL_FORMAT", ErrorKind::kBadData};
inline constexpr ErrorCode kInvalidEscapeClause{"INVALID_ESC", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kTypeMissingSize{"DATATYPE_MISSING_SIZE", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kIncompleteType{"INCOMPLETE_TYPE_DEFINITION",
                                           ErrorKind::kInvalidStatement};

// Clauses.
inline constexpr ErrorCode kDuplicateCteNames{"DUPLICATED_CTE_NAMES", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDuplicateKey{"DUPLICATE_KEY", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDuplicateClauses{"DUPLICATE_CLAUSES", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kMergeWithoutWhen{"MERGE_WITHOUT_WHEN", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kMergeValueCount{"MERGE_INSERT_VALUE_COUNT_MISMATCH",
                                            ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kMatchedWithoutCondition{"NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION",
                                                    ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kNotMatchedWithoutCondition{
    "NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kNotMatchedBySourceWithoutCondition{
    "NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION", ErrorKind::kInvalidStatement};

}  // namespace firth::errors
