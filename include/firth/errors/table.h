#pragma once

#include "firth/error.h"

/// The codes of failures that concern a Delta table.
namespace firth::errors {

// Finding a table and its versions.
inline constexpr ErrorCode kTableNotFound{"DELTA_TABLE_NOT_FOUND", ErrorKind::kNotFound};
inline constexpr ErrorCode kVersionNotFound{"DELTA_VERSION_NOT_FOUND", ErrorKind::kNotFound};
inline constexpr ErrorCode kTimestampBeforeHistory{"DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION",
                                                   ErrorKind::kNotFound};
inline constexpr ErrorCode kTimestampAfterHistory{"DELTA_TIMESTAMP_GREATER_THAN_COMMIT",
                                                  ErrorKind::kNotFound};
inline constexpr ErrorCode kTableAlreadyExists{"TABLE_OR_VIEW_ALREADY_EXISTS",
                                               ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kNonEmptyLocation{"DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION",
                                             ErrorKind::kInvalidStatement};

// Damaged tables.
inline constexpr ErrorCode kVersionsNotContiguous{"DELTA_VERSIONS_NOT_CONTIGUOUS",
                                                  ErrorKind::kCorruptTable};
inline constexpr ErrorCode kStateRecover{"DELTA_STATE_RECOVER_ERROR", ErrorKind::kCorruptTable};
inline constexpr ErrorCode kMalformedLog{"DELTA_MALFORMED_LOG", ErrorKind::kCorruptTable};
inline constexpr ErrorCode kDataFileNotFound{"DELTA_FILE_NOT_FOUND", ErrorKind::kCorruptTable};
inline constexpr ErrorCode kUnreadableFile{"FAILED_READ_FILE", ErrorKind::kCorruptTable};
inline constexpr ErrorCode kCorruptDeletionVector{"DELTA_DELETION_VECTOR_CORRUPT",
                                                  ErrorKind::kCorruptTable};
inline constexpr ErrorCode kVerificationFailed{"TABLE_VERIFICATION_FAILED",
                                               ErrorKind::kCorruptTable};

// What Firth cannot do.
inline constexpr ErrorCode kUnsupportedDataType{"UNSUPPORTED_DATATYPE", ErrorKind::kUnsupported};
inline constexpr ErrorCode kInvalidProtocolVersion{"DELTA_INVALID_PROTOCOL_VERSION",
                                                   ErrorKind::kUnsupported};
inline constexpr ErrorCode kUnsupportedFeaturesForRead{"DELTA_UNSUPPORTED_FEATURES_FOR_READ",
                                                       ErrorKind::kUnsupported};
inline constexpr ErrorCode kUnsupportedFeaturesForWrite{"DELTA_UNSUPPORTED_FEATURES_FOR_WRITE",
                                                        ErrorKind::kUnsupported};
inline constexpr ErrorCode kUnsupportedFeaturesInConfig{"DELTA_UNSUPPORTED_FEATURES_IN_CONFIG",
                                                        ErrorKind::kUnsupported};
inline constexpr ErrorCode kLegacyDatetime{"INCONSISTENT_BEHAVIOR_CROSS_VERSION",
                                           ErrorKind::kUnsupported};

// Defining a table.
inline constexpr ErrorCode kUnresolvedColumn{"UNRESOLVED_COLUMN", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kColumnAlreadyExists{"COLUMN_ALREADY_EXISTS",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidColumnName{"DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kEmptySchema{"DELTA_EMPTY_DATA", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kVoidNotStorable{"DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE",
                                            ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kAllColumnsPartitioned{"ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                                                  ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kPartitionColumnNotFound{"DELTA_PARTITION_COLUMN_NOT_FOUND",
                                                    ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidPartitionType{"INVALID_PARTITION_COLUMN_DATA_TYPE",
                                                 ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDifferentSchema{"DELTA_CREATE_TABLE_SCHEME_MISMATCH",
                                            ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDifferentPartitioning{"DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING",
                                                  ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDifferentClustering{"DELTA_CREATE_TABLE_WITH_DIFFERENT_CLUSTERING",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kDifferentProperties{"DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY",
                                                ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnknownProperty{"DELTA_UNKNOWN_CONFIGURATION",
                                            ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kInvalidPropertyValue{"DELTA_INVALID_TABLE_PROPERTY_VALUE",
                                                 ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnsupportedTableChange{"UNSUPPORTED_TABLE_CHANGE",
                                                   ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kReservedChangeColumn{"DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS",
                                                 ErrorKind::kInvalidStatement};

// Layout.
inline constexpr ErrorCode kTooManyClusteringColumns{"DELTA_CLUSTER_BY_INVALID_NUM_COLUMNS",
                                                     ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kClusteringWithPartitions{
    "SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kClusteringColumnWithoutStats{"DELTA_CLUSTERING_COLUMN_MISSING_STATS",
                                                         ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kClusteringColumnType{"DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED",
                                                 ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kOptimizeFullNotSupported{"DELTA_OPTIMIZE_FULL_NOT_SUPPORTED",
                                                     ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kClusteringWithZOrder{"DELTA_CLUSTERING_WITH_ZORDER_BY",
                                                 ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kClusteringWithPredicate{"DELTA_CLUSTERING_WITH_PARTITION_PREDICATE",
                                                    ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kZOrderOnPartitionColumn{"DELTA_ZORDERING_ON_PARTITION_COLUMN",
                                                    ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kNonPartitionColumn{"DELTA_NON_PARTITION_COLUMN_REFERENCE",
                                               ErrorKind::kInvalidStatement};

// Writing rows.
inline constexpr ErrorCode kSchemaMismatch{"DELTA_METADATA_MISMATCH", ErrorKind::kBadData};
inline constexpr ErrorCode kIncompatibleType{"DELTA_FAILED_TO_MERGE_FIELDS", ErrorKind::kBadData};
inline constexpr ErrorCode kNotNullViolated{"DELTA_NOT_NULL_CONSTRAINT_VIOLATED",
                                            ErrorKind::kBadData};
inline constexpr ErrorCode kInsertOverflow{"CAST_OVERFLOW_IN_TABLE_INSERT", ErrorKind::kBadData};
inline constexpr ErrorCode kRowChangeOverflow{"DELTA_CAST_OVERFLOW_IN_TABLE_WRITE",
                                              ErrorKind::kBadData};
inline constexpr ErrorCode kCastInvalidInput{"CAST_INVALID_INPUT", ErrorKind::kBadData};
inline constexpr ErrorCode kInvalidUtf8{"INVALID_UTF8_STRING", ErrorKind::kBadData};
inline constexpr ErrorCode kInputFailed{"INPUT_STREAM_FAILED", ErrorKind::kBadData};
inline constexpr ErrorCode kLengthExceeded{"DELTA_EXCEED_CHAR_VARCHAR_LIMIT", ErrorKind::kBadData};
inline constexpr ErrorCode kAppendOnly{"DELTA_CANNOT_MODIFY_APPEND_ONLY",
                                       ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kReplaceWhereMismatch{"DELTA_REPLACE_WHERE_MISMATCH",
                                                 ErrorKind::kBadData};
inline constexpr ErrorCode kAmbiguousMerge{"DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
                                           ErrorKind::kBadData};
inline constexpr ErrorCode kConflictingAssignments{"DELTA_CONFLICT_SET_COLUMN",
                                                   ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kNotPartitionColumn{"NON_PARTITION_COLUMN",
                                               ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kMergeSourceLacksColumn{"DELTA_MERGE_UNRESOLVED_EXPRESSION",
                                                   ErrorKind::kInvalidStatement};

// History.
inline constexpr ErrorCode kChangesStartAfterLatest{"DELTA_CDC_START_VERSION_AFTER_LATEST",
                                                    ErrorKind::kNotFound};
inline constexpr ErrorCode kCannotRestoreLater{"DELTA_CANNOT_RESTORE_TIMESTAMP_GREATER",
                                               ErrorKind::kNotFound};
inline constexpr ErrorCode kCannotRestoreEarlier{"DELTA_CANNOT_RESTORE_TIMESTAMP_EARLIER",
                                                 ErrorKind::kNotFound};
inline constexpr ErrorCode kMissingChangeData{"DELTA_MISSING_CHANGE_DATA", ErrorKind::kNotFound};
inline constexpr ErrorCode kInvalidChangeRange{"DELTA_INVALID_CDC_RANGE",
                                               ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kChangeFeedSchemaChanged{
    "DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE", ErrorKind::kUnsupported};
inline constexpr ErrorCode kCannotRestoreVersion{"DELTA_CANNOT_RESTORE_TABLE_VERSION",
                                                 ErrorKind::kNotFound};
inline constexpr ErrorCode kRestoreFilesMissing{"DELTA_RESTORE_FILES_MISSING",
                                                ErrorKind::kNotFound};
inline constexpr ErrorCode kRetentionTooShort{"DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT",
                                              ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kCannotVacuumLite{"DELTA_CANNOT_VACUUM_LITE",
                                             ErrorKind::kInvalidStatement};

// Committing.
inline constexpr ErrorCode kProtocolChanged{"DELTA_PROTOCOL_CHANGED",
                                            ErrorKind::kConcurrentModification};
inline constexpr ErrorCode kMetadataChanged{"DELTA_METADATA_CHANGED",
                                            ErrorKind::kConcurrentModification};
inline constexpr ErrorCode kConcurrentTransaction{"DELTA_CONCURRENT_TRANSACTION",
                                                  ErrorKind::kConcurrentModification};
inline constexpr ErrorCode kConcurrentAppend{"DELTA_CONCURRENT_APPEND",
                                             ErrorKind::kConcurrentModification};
inline constexpr ErrorCode kConcurrentDeleteRead{"DELTA_CONCURRENT_DELETE_READ",
                                                 ErrorKind::kConcurrentModification};
inline constexpr ErrorCode kConcurrentDeleteDelete{"DELTA_CONCURRENT_DELETE_DELETE",
                                                   ErrorKind::kConcurrentModification};
inline constexpr ErrorCode kConcurrentWrite{"DELTA_CONCURRENT_WRITE",
                                            ErrorKind::kConcurrentModification};
inline constexpr ErrorCode kCommitStateUnknown{"COMMIT_STATE_UNKNOWN", ErrorKind::kUnknownOutcome};

}  // namespace firth::errors
