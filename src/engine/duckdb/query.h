#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/duckdb/batch_builder.h"
#include "engine/duckdb/execution.h"
#include "engine/duckdb/scan_function.h"

namespace firth::engine::duckdb {

/// A SELECT on a connection of its own, for one thread at a time. Destroying it stops its work.
class Query {
 public:
  /// `schema` describes the first columns of `sql`. Any others are dropped.
  Query(std::shared_ptr<Execution> execution, const std::string& sql, const Schema& schema,
        std::vector<ScanFeed> feeds);
  ~Query();
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;

  /// Returns the next batch, or null at the end. The call after that runs the query again.
  BatchPtr Next();

  /// Runs `sql` so that all of DuckDB's threads hand their rows to `consume` at once. A result that
  /// is fetched passes through one thread.
  static void ForEach(const std::shared_ptr<Execution>& execution, const std::string& sql,
                      const Schema& schema, std::vector<ScanFeed> feeds,
                      const std::function<void(BatchPtr)>& consume);

 private:
  void Start(State (*execute)(Statement*, Result*));
  void ThrowIfFailed();

  std::shared_ptr<Execution> execution_;
  std::vector<ScanFeed> feeds_;
  std::shared_ptr<Connection> connection_;
  Owned<Statement> statement_;
  Result result_{};
  bool running_ = false;
  BatchBuilder builder_;
  std::deque<BatchPtr> ready_;
};

}  // namespace firth::engine::duckdb
