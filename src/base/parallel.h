#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "base/context.h"

// All parallel work shares one pool of `Context::threads - 1` workers. A thread that waits for a
// task runs tasks itself, which makes up the count and lets these calls nest without deadlock.

namespace firth {

/// Runs `work(0)` to `work(count - 1)` on all threads. If one throws, or the operation is
/// cancelled, the rest are dropped and the failure is thrown here.
void ParallelFor(const Context& context, size_t count, const std::function<void(size_t)>& work);

/// As `ParallelFor`, for work that itself uses threads and memory: each item gets a context with
/// its share of the memory.
void ParallelWithinBudget(const Context& context, size_t count,
                          const std::function<void(size_t, const Context&)>& work);

/// Tasks that run on all threads and are waited for in the order they were added. One thread at a
/// time may use the queue. Destroying it drops the tasks that have not started, and waits for the
/// others.
class TaskQueue {
 public:
  explicit TaskQueue(Context context);
  ~TaskQueue();
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;

  size_t size() const { return tasks_.size(); }
  void Push(std::function<void()> work);

  /// Waits for the oldest task and throws what it threw.
  void Pop();

 private:
  class Task;

  Context context_;
  std::deque<std::shared_ptr<Task>> tasks_;
};

/// A `TaskQueue` whose tasks give results.
template <typename T>
class OrderedTasks {
 public:
  explicit OrderedTasks(Context context) : queue_(std::move(context)) {}

  size_t size() const { return queue_.size(); }
  bool empty() const { return size() == 0; }

  void Push(std::function<T()> work) {
    queue_.Push([&slot = results_.emplace_back(), work = std::move(work)] { slot = work(); });
  }

  /// The oldest task's result. After this has thrown, only destruction is allowed.
  T Pop() {
    queue_.Pop();
    T result = *std::move(results_.front());
    results_.pop_front();
    return result;
  }

 private:
  std::deque<std::optional<T>> results_;
  TaskQueue queue_;  // Last, so that running tasks end before their slots do.
};

}  // namespace firth
