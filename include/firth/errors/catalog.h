#pragma once

#include "firth/error.h"

/// The codes of failures that concern names, views, settings and the form of a statement.
namespace firth::errors {

// Names.
inline constexpr ErrorCode kTableOrViewNotFound{"TABLE_OR_VIEW_NOT_FOUND", ErrorKind::kNotFound};
inline constexpr ErrorCode kSchemaNotFound{"SCHEMA_NOT_FOUND", ErrorKind::kNotFound};
inline constexpr ErrorCode kInvalidTableName{"INVALID_SCHEMA_OR_RELATION_NAME",
                                             ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kExpectTableNotView{"EXPECT_TABLE_NOT_VIEW",
                                               ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kExpectViewNotTable{"EXPECT_VIEW_NOT_TABLE",
                                               ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kWrongCommandForObject{"WRONG_COMMAND_FOR_OBJECT_TYPE",
                                                  ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kCannotWriteIntoView{"DELTA_CANNOT_WRITE_INTO_VIEW",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kAmbiguousLocation{"DELTA_AMBIGUOUS_PATHS_IN_CREATE_TABLE",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kLocationMismatch{"DELTA_TABLE_LOCATION_MISMATCH",
                                             ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kLocationOverlap{"LOCATION_OVERLAP", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kMalformedCatalogEntry{"MALFORMED_CATALOG_ENTRY",
                                                  ErrorKind::kCorruptTable};

// Views.
inline constexpr ErrorCode kTempViewAlreadyExists{"TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
                                                  ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kQualifiedTempView{"INVALID_TEMP_OBJ_QUALIFIER",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kTempViewInPersistentView{"INVALID_TEMP_OBJ_REFERENCE",
                                                     ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kViewColumnCount{"CREATE_VIEW_COLUMN_ARITY_MISMATCH",
                                            ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kRecursiveView{"RECURSIVE_VIEW", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kViewTooDeep{"VIEW_EXCEED_MAX_NESTED_DEPTH",
                                        ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kViewSchemaChanged{"INCOMPATIBLE_VIEW_SCHEMA_CHANGE",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kCannotUpCast{"CANNOT_UP_CAST_DATATYPE", ErrorKind::kInvalidStatement};

// INSERT.
inline constexpr ErrorCode kInsertListCount{"INSERT_COLUMN_ARITY_MISMATCH",
                                            ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInsertTooFewColumns{"DELTA_INSERT_COLUMN_ARITY_MISMATCH",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInsertOmitsColumn{"DELTA_INSERT_COLUMN_MISMATCH",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDuplicateInputColumn{"DELTA_DUPLICATE_COLUMNS_FOUND",
                                                 ErrorKind::kInvalidStatement};

// Settings.
inline constexpr ErrorCode kUnknownSetting{"SQL_CONF_NOT_FOUND", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidSettingValue{"INVALID_CONF_VALUE", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnsupportedSetting{"UNSUPPORTED_SETTING", ErrorKind::kUnsupported};

}  // namespace firth::errors
