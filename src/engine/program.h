#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/batches.h"
#include "protocol/data_type.h"
#include "scan/source.h"

namespace firth::engine {

/// The DuckDB type that holds Spark's `type`. Every SQL expression that is handed to a kernel or
/// returned as a result must have exactly this type.
///
///   void                      BOOLEAN, always NULL
///   timestamp, timestamp_ntz  TIMESTAMP; the former is in UTC
///   day-time interval         BIGINT, microseconds
///   year-month interval       INTEGER, months
///   array<T>                  T[]
///   map<K, V>                 STRUCT(f0 K, f1 V)[], the entries in order
///   struct<a: A, b: B>        STRUCT(f0 A, f1 B), so that no user's name reaches DuckDB
///   struct<>                  STRUCT(f0 BOOLEAN), whose field is always NULL
///
/// The others are the DuckDB types of the same meaning; binary is BLOB.
std::string TypeName(const DataType& type);

/// What DuckDB calls a struct's field: `f0`, `f1`, …
std::string FieldName(size_t position);

/// One occurrence of a source in a query.
struct ScanOccurrence {
  SourcePtr source;
  ScanRequest request;
};

/// How SQL refers to a scan.
struct ScanText {
  std::string from;                  ///< For a FROM clause. It has no alias, and may be given one.
  std::vector<std::string> columns;  ///< One per requested column, unique in the whole program.
};

/// A function of ours that DuckDB calls on up to 2,048 rows at a time, from any thread.
struct KernelCall {
  /// Gets one array of `rows` values per argument, NULLs included, and returns one such array. All
  /// are in the form that `ToArrow` gives. An Error that it throws ends the query unchanged.
  std::function<ArrayPtr(std::span<const ArrayPtr> arguments, int64_t rows)> run;
  std::vector<DataType> argument_types;
  DataType result_type;

  /// Whether equal arguments give equal results. If not, it is called once for every row.
  bool deterministic = true;

  /// Whether `run` may throw. If so, it sees no row that a CASE or an earlier filter keeps from it.
  bool may_fail = true;
};

/// The things that a query's DuckDB SQL refers to, gathered while that SQL is written.
class Program {
 public:
  /// The scan gives the requested columns, of the types that `TypeName` names, and one more that
  /// is not listed: name the columns rather than selecting `*`. It does not apply the filter.
  ScanText AddScan(SourcePtr source, ScanRequest request);

  /// Returns the SQL that calls `call` on `arguments`, which are SQL too. There may be none.
  std::string AddCall(KernelCall call, std::span<const std::string> arguments);

  const std::vector<ScanOccurrence>& scans() const { return scans_; }
  const std::vector<KernelCall>& calls() const { return calls_; }

 private:
  std::vector<ScanOccurrence> scans_;
  std::vector<KernelCall> calls_;
};

/// The names by which the engine and the SQL text agree on the parts of a program.
inline constexpr const char* kScanFunction = "firth_scan";
inline constexpr const char* kPinFunction = "firth_pin";  ///< Volatile; gives its BIGINT back.
std::string ScanColumnName(size_t scan, size_t column);
std::string CallFunctionName(const DataType& result_type);

}  // namespace firth::engine
