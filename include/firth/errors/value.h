#pragma once

#include "firth/error.h"

/// The codes of failures in typing and computing expressions.
namespace firth::errors {

// Binding.
inline constexpr ErrorCode kDatatypeMismatch{"DATATYPE_MISMATCH", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnresolvedRoutine{"UNRESOLVED_ROUTINE", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kWrongNumArgs{"WRONG_NUM_ARGS", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidParameterValue{"INVALID_PARAMETER_VALUE", ErrorKind::kBadData};
inline constexpr ErrorCode kFieldNotFound{"FIELD_NOT_FOUND", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kAmbiguousField{"AMBIGUOUS_REFERENCE_TO_FIELDS",
                                           ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidExtractBase{"INVALID_EXTRACT_BASE_FIELD_TYPE",
                                               ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidLambdaCall{"INVALID_LAMBDA_FUNCTION_CALL",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kWindowWithoutOver{"WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kWindowWithoutOrder{"WINDOW_FUNCTION_FRAME_NOT_ORDERED",
                                               ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnsupportedForWindow{"UNSUPPORTED_EXPR_FOR_WINDOW",
                                                 ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDistinctWindow{"DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                                           ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kStructFieldsDiffer{"DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION",
                                               ErrorKind::kInvalidStatement};

// Computing.
inline constexpr ErrorCode kTooManyDigits{"NUMERIC_OUT_OF_SUPPORTED_RANGE", ErrorKind::kBadData};
inline constexpr ErrorCode kArithmeticOverflow{"ARITHMETIC_OVERFLOW", ErrorKind::kBadData};
inline constexpr ErrorCode kBinaryArithmeticOverflow{"BINARY_ARITHMETIC_OVERFLOW",
                                                     ErrorKind::kBadData};
inline constexpr ErrorCode kDivideByZero{"DIVIDE_BY_ZERO", ErrorKind::kBadData};
inline constexpr ErrorCode kRemainderByZero{"REMAINDER_BY_ZERO", ErrorKind::kBadData};
inline constexpr ErrorCode kNumericOutOfRange{"NUMERIC_VALUE_OUT_OF_RANGE", ErrorKind::kBadData};
inline constexpr ErrorCode kCastOverflow{"CAST_OVERFLOW", ErrorKind::kBadData};
inline constexpr ErrorCode kInvalidArrayIndex{"INVALID_ARRAY_INDEX", ErrorKind::kBadData};
inline constexpr ErrorCode kInvalidElementIndex{"INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
                                                ErrorKind::kBadData};
inline constexpr ErrorCode kIndexOfZero{"INVALID_INDEX_OF_ZERO", ErrorKind::kBadData};
inline constexpr ErrorCode kNullMapKey{"NULL_MAP_KEY", ErrorKind::kBadData};
inline constexpr ErrorCode kDuplicatedMapKey{"DUPLICATED_MAP_KEY", ErrorKind::kBadData};
inline constexpr ErrorCode kCollectionTooLarge{"COLLECTION_SIZE_LIMIT_EXCEEDED",
                                               ErrorKind::kBadData};
inline constexpr ErrorCode kComparatorReturnsNull{"COMPARATOR_RETURNS_NULL", ErrorKind::kBadData};
inline constexpr ErrorCode kUserRaised{"USER_RAISED_EXCEPTION", ErrorKind::kBadData};

}  // namespace firth::errors
