#pragma once

#include <functional>
#include <memory>

#include "engine/duckdb/query.h"
#include "engine/engine.h"
#include "engine/scans.h"
#include "sql/plan/plan.h"

namespace firth::engine {

/// Runs optimised plans for one call of the engine.
///
/// A plan that takes the rows of one source one by one is a *pipeline*. It runs split by split on
/// Firth's own threads, which keeps its order. Any other plan is one query on DuckDB's threads.
class Runner {
 public:
  Runner(std::shared_ptr<duckdb::DatabasePool> databases, Context context, RunOptions options);

  BatchStream Stream(const sql::PlanPtr& plan);
  void ForEach(const sql::PlanPtr& plan, const std::function<void(BatchPtr)>& consume);

 private:
  struct WholeQuery;

  ScanPtr OpenPipeline(const sql::PlanPtr& plan, bool allow_dictionaries);
  ScanPtr OpenRowSteps(const sql::PlanPtr& plan);
  WholeQuery PrepareWhole(const sql::Plan& plan);
  duckdb::ScanFeed FeedOf(ScanOccurrence occurrence);
  std::shared_ptr<duckdb::Execution> Execute(const Program& program, int threads, bool keep_order);

  std::shared_ptr<duckdb::DatabasePool> databases_;
  Context context_;
  RunOptions options_;
};

}  // namespace firth::engine
