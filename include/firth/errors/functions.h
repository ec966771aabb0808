#pragma once

#include "firth/error.h"

/// The codes of failures in the functions on text, dates, intervals and JSON.
namespace firth::errors {

inline constexpr ErrorCode kInvalidFormat{"INVALID_FORMAT", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidEscapeChar{"INVALID_ESCAPE_CHAR", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidRegexpReplace{"INVALID_REGEXP_REPLACE", ErrorKind::kBadData};
inline constexpr ErrorCode kRegexpTooComplex{"REGEXP_TOO_COMPLEX", ErrorKind::kUnsupported};
inline constexpr ErrorCode kConversionInvalidInput{"CONVERSION_INVALID_INPUT", ErrorKind::kBadData};
inline constexpr ErrorCode kMalformedCharacterCoding{"MALFORMED_CHARACTER_CODING",
                                                     ErrorKind::kBadData};
inline constexpr ErrorCode kCannotDecodeUrl{"CANNOT_DECODE_URL", ErrorKind::kBadData};

inline constexpr ErrorCode kInvalidDatetimePattern{"INVALID_DATETIME_PATTERN",
                                                   ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidExtractField{"INVALID_EXTRACT_FIELD",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kCannotParseTimestamp{"CANNOT_PARSE_TIMESTAMP", ErrorKind::kBadData};
inline constexpr ErrorCode kDatetimeOverflow{"DATETIME_OVERFLOW", ErrorKind::kBadData};
inline constexpr ErrorCode kDatetimeFieldOutOfBounds{"DATETIME_FIELD_OUT_OF_BOUNDS",
                                                     ErrorKind::kBadData};
inline constexpr ErrorCode kInvalidFractionOfSecond{"INVALID_FRACTION_OF_SECOND",
                                                    ErrorKind::kBadData};
inline constexpr ErrorCode kIllegalDayOfWeek{"ILLEGAL_DAY_OF_WEEK", ErrorKind::kBadData};
inline constexpr ErrorCode kIntervalOverflow{"INTERVAL_ARITHMETIC_OVERFLOW", ErrorKind::kBadData};
inline constexpr ErrorCode kIntervalDividedByZero{"INTERVAL_DIVIDED_BY_ZERO", ErrorKind::kBadData};

}  // namespace firth::errors
