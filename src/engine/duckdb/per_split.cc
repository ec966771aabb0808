#include "engine/duckdb/per_split.h"

#include <mutex>
#include <vector>

#include "base/check.h"
#include "engine/duckdb/query.h"

namespace firth::engine::duckdb {
namespace {

/// A prepared query, and the split that its next run reads.
struct Worker {
  BatchStream split;
  std::optional<Query> query;
};

class Workers {
 public:
  Workers(ScanFeed feed, std::shared_ptr<Execution> execution, std::string sql, Schema schema)
      : feed_(std::move(feed)),
        execution_(std::move(execution)),
        sql_(std::move(sql)),
        schema_(std::move(schema)) {}

  std::shared_ptr<Worker> Take() {
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      auto worker = std::move(idle_.back());
      idle_.pop_back();
      return worker;
    }
    auto worker = std::make_shared<Worker>();
    ScanFeed feed = feed_;
    feed.open = [&split = worker->split] {
      FIRTH_CHECK(split != nullptr);
      return ScanOfStream(std::exchange(split, nullptr), 0);
    };
    worker->query.emplace(execution_, sql_, schema_, std::vector{std::move(feed)});
    return worker;
  }

  void Return(std::shared_ptr<Worker> worker) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(worker));
  }

 private:
  ScanFeed feed_;
  std::shared_ptr<Execution> execution_;
  std::string sql_;
  Schema schema_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Worker>> idle_;
};

}  // namespace

ScanPtr QueryEachSplit(ScanPtr input, Schema input_columns, std::shared_ptr<Execution> execution,
                       std::string sql, Schema schema) {
  // An IN list becomes a join, and the rows stay in order only if the list is its build side.
  ScanFeed feed{.columns = std::move(input_columns), .estimated_rows = INT32_MAX};
  const auto workers = std::make_shared<Workers>(std::move(feed), std::move(execution),
                                                 std::move(sql), std::move(schema));
  return TransformSplits(std::move(input), [workers](BatchStream split) -> BatchStream {
    return [workers, split = std::move(split), worker = std::shared_ptr<Worker>()]() mutable {
      if (split) {
        worker = workers->Take();
        worker->split = std::exchange(split, nullptr);
      }
      BatchPtr batch = worker ? worker->query->Next() : nullptr;
      if (worker && !batch) workers->Return(std::exchange(worker, nullptr));
      return batch;
    };
  });
}

}  // namespace firth::engine::duckdb
