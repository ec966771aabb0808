#pragma once

#include <memory>
#include <vector>

#include "engine/engine.h"
#include "sql/plan/plan.h"

namespace firth::engine {

/// A plan whose scans are counted, whatever later rewrites make of them.
class ObservedPlan {
 public:
  explicit ObservedPlan(const sql::PlanPtr& plan);

  const sql::PlanPtr& plan() const { return plan_; }

  /// For each scan that was opened, the sum of what all passes over it have read.
  std::vector<ScanReport> Reports() const;

 private:
  class ObservedSource;

  std::vector<std::shared_ptr<const ObservedSource>> sources_;
  sql::PlanPtr plan_;
};

}  // namespace firth::engine
