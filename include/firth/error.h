#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace firth {

/// What a program can do about a failure. Every error code belongs to exactly one kind.
enum class ErrorKind {
  kNotFound,
  kInvalidStatement,
  kBadData,
  kConcurrentModification,  ///< Nothing was committed; running the operation again may work.
  kUnsupported,
  kCorruptTable,
  kStorage,
  kUnknownOutcome,  ///< The commit may or may not have landed.
  kCancelled,
  kInternal,
};

/// The stable name of a failure, such as `DELTA_VERSION_NOT_FOUND`. Where Delta Spark has an error
/// class for the case, this is that name. The constants are in `firth/errors/`.
struct ErrorCode {
  std::string_view name;
  ErrorKind kind;

  friend constexpr bool operator==(const ErrorCode& a, const ErrorCode& b) {
    return a.name == b.name;
  }
};

/// The one exception type that Firth throws. Programs rely on `code()` and `kind()`; the wording
/// may change.
class Error : public std::exception {
 public:
  /// `cause` says what happened, with the real values. `remedy` says what to do, if anything helps.
  Error(ErrorCode code, std::string cause, std::string remedy = {});

  ErrorCode code() const { return code_; }
  ErrorKind kind() const { return code_.kind; }
  const std::string& cause() const { return cause_; }
  const std::string& remedy() const { return remedy_; }

  /// `CODE: cause`, and a line `Hint: remedy` if there is one.
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  ErrorCode code_;
  std::string cause_;
  std::string remedy_;
  std::string message_;
};

namespace errors {

inline constexpr ErrorCode kInternal{"INTERNAL_ERROR", ErrorKind::kInternal};
inline constexpr ErrorCode kCancelled{"OPERATION_CANCELED", ErrorKind::kCancelled};
inline constexpr ErrorCode kInvalidArgument{"INVALID_ARGUMENT", ErrorKind::kInvalidStatement};
inline constexpr ErrorCode kUnsupportedFeature{"UNSUPPORTED_FEATURE", ErrorKind::kUnsupported};
inline constexpr ErrorCode kOutOfMemory{"OUT_OF_MEMORY", ErrorKind::kStorage};
inline constexpr ErrorCode kStorageFailure{"STORAGE_FAILURE", ErrorKind::kStorage};
inline constexpr ErrorCode kPathNotFound{"PATH_NOT_FOUND", ErrorKind::kNotFound};
inline constexpr ErrorCode kMalformedJson{"MALFORMED_JSON", ErrorKind::kBadData};
inline constexpr ErrorCode kInvalidTimeZone{"INVALID_TIMEZONE", ErrorKind::kInvalidStatement};

}  // namespace errors
}  // namespace firth
