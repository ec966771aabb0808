#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "engine/duckdb/abi.h"
#include "scan/source.h"

namespace firth::engine::duckdb {

class Execution;

/// What one call of `kScanFunction` in a query reads.
struct ScanFeed {
  Execution* execution = nullptr;
  Schema columns;
  int64_t estimated_rows = 0;  ///< DuckDB picks a join's build side by it.
  int threads = 1;

  /// Called for each pass over the rows: DuckDB may make several, or none.
  std::function<std::shared_ptr<Scan>()> open;
};

/// While it lives, `kScanFunction(i)` means `feeds[i]` in the SQL that this thread has DuckDB bind.
/// The feeds must outlive that statement.
class FeedScope {
 public:
  explicit FeedScope(std::span<ScanFeed> feeds);
  ~FeedScope();
  FeedScope(const FeedScope&) = delete;
  FeedScope& operator=(const FeedScope&) = delete;

 private:
  std::span<ScanFeed> outer_;
};

void RegisterScanFunction(Connection* connection);

}  // namespace firth::engine::duckdb
