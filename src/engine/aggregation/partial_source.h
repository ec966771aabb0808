#pragma once

#include <vector>

#include "sql/plan/plan.h"

namespace firth::engine {

/// One aggregate, in terms of a scan's columns.
struct Measure {
  sql::Aggregate aggregate;
  DataType type;
  sql::ExprPtr values;  ///< Null to count rows.
  sql::ExprPtr mask;    ///< Null for all rows.
};

/// A GROUP BY over the rows of a scan that meet a condition.
struct Aggregation {
  sql::PlanPtr scan;
  sql::ExprPtr condition;  ///< Null for all rows. `ComputeMask` takes it, and the measures' masks.
  sql::Exprs keys;
  std::vector<Measure> measures;
};

/// Whether the first rows of the scan fall into few enough groups for aggregating them early to
/// pay. It changes `aggregation.scan` to one that goes on from there, so that nothing is read
/// twice.
bool HasFewGroups(Aggregation& aggregation, const Context& context);

/// Gives the keys and then the measures of groups of the rows, under the names of `schema`. A key
/// may come up any number of times. Every scan of it must ask for all of its columns.
SourcePtr PartialAggregateSource(Aggregation aggregation, Schema schema);

}  // namespace firth::engine
