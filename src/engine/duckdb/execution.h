#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/context.h"
#include "engine/duckdb/database.h"

namespace firth::engine::duckdb {

/// One program's time in a database: what its functions need, and how failures and cancellation
/// pass between Firth and DuckDB. May be used from any thread.
class Execution {
 public:
  Execution(std::shared_ptr<DatabasePool> pool, const Settings& settings,
            std::vector<KernelCall> calls, Context context);
  ~Execution();
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  const Context& context() const { return context_; }
  const KernelCall& call(size_t id) const { return calls_.at(id); }

  /// The connection is interrupted if the context is cancelled. It must end before this object.
  std::shared_ptr<Connection> Connect();

  /// Keeps the exception being handled. Returns the message under which DuckDB should fail.
  std::string KeepException();

  /// Throws the exception that `message` stands for, or else DuckDB's own failure as an Error.
  [[noreturn]] void Throw(FailureType type, std::string_view message);

  /// Receives the arguments of `kSinkFunction`. Set it before a query starts.
  std::function<void(Chunk*)> sink;

 private:
  void Watch();

  std::shared_ptr<DatabasePool> pool_;
  std::unique_ptr<Database> database_;
  std::vector<KernelCall> calls_;
  Context context_;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool ended_ = false;
  bool reusable_ = true;
  std::set<Connection*> connections_;
  std::vector<std::exception_ptr> exceptions_;
  std::thread watcher_;
};

}  // namespace firth::engine::duckdb
