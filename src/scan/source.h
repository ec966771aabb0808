#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/batches.h"
#include "base/context.h"
#include "protocol/data_type.h"
#include "protocol/predicate.h"

namespace firth {

struct ScanRequest {
  /// Some of the source's columns, hidden ones too, in any order; possibly none. A struct that is
  /// not inside an array or map may be cut down to some of its fields.
  Schema columns;

  /// Rows for which this is not true may be left out. Others may still be returned.
  Predicate filter;

  /// Whether a top-level string column may come as dictionary<int32, string> in some batches.
  bool allow_dictionaries = false;
};

/// What a scan has really read so far.
struct ScanCounters {
  std::atomic<int64_t> files_total{0};
  std::atomic<int64_t> files_read{0};
  std::atomic<int64_t> row_groups_read{0};
  std::atomic<int64_t> rows_read{0};
  std::atomic<int64_t> bytes_read{0};
  std::atomic<int64_t> time_us{0};  ///< Summed over threads.
};

/// A run of consecutive rows, which one thread reads. It stays valid without its scan.
struct ScanSplit {
  int64_t index;        ///< 0, 1, 2, … in the order of the source's rows.
  BatchStream batches;  ///< The requested columns, in the form that `ToArrow` gives.
};

/// One pass over a source.
class Scan {
 public:
  virtual ~Scan() = default;

  /// Hands out the next split, or nothing at the end. May be called from any thread.
  virtual std::optional<ScanSplit> NextSplit() = 0;

  /// About how many rows there will be, after skipping.
  virtual int64_t estimated_rows() const = 0;

  const std::shared_ptr<ScanCounters>& counters() const { return counters_; }

 private:
  std::shared_ptr<ScanCounters> counters_ = std::make_shared<ScanCounters>();
};

/// Rows that can be scanned any number of times: a table's snapshot, files, or batches in memory.
class Source {
 public:
  virtual ~Source() = default;

  /// What EXPLAIN calls it.
  virtual std::string name() const = 0;
  virtual const Schema& schema() const = 0;

  /// Columns that a scan can ask for, but that are not part of `*`.
  virtual Schema hidden_columns() const { return {}; }

  /// The exact number of rows, if that is known without reading them.
  virtual std::optional<int64_t> CountRows(const Context&) const { return std::nullopt; }

  virtual std::unique_ptr<Scan> Open(const ScanRequest& request, const Context& context) const = 0;
};

using SourcePtr = std::shared_ptr<const Source>;

/// All batches of `scan` in order, decoded ahead on every thread within the memory budget.
BatchStream ReadInOrder(std::shared_ptr<Scan> scan, const Context& context);

/// Calls `consume(split index, batch)` for all batches of `scan`, from every thread at once.
void ReadInParallel(Scan& scan, const Context& context,
                    const std::function<void(int64_t, BatchPtr)>& consume);

/// Batches in memory, in the form that `ToArrow(schema)` gives.
SourcePtr MemorySource(std::string name, Schema schema, std::vector<BatchPtr> batches);

/// Rows that come one batch after another, from a new stream for each scan.
SourcePtr StreamSource(std::string name, Schema schema, int64_t estimated_rows,
                       std::function<BatchStream()> open);

/// Picks `columns` out of `batch` by exact name, cutting structs down as they are in `columns`.
BatchPtr SelectColumns(const arrow::RecordBatch& batch, const Schema& columns);

}  // namespace firth
