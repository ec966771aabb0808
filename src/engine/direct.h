#pragma once

#include "engine/scans.h"
#include "sql/plan/plan.h"

// The steps of a plan that gain nothing from DuckDB, and so run without it.

namespace firth::engine {

/// Whether `plan` lists rows that need no subquery.
bool IsDirectValues(const sql::Plan& plan);

/// Whether `plan` is a projection that only moves columns and calls kernels, or one of listed rows.
bool IsDirectProjection(const sql::Plan& plan);

ScanPtr ScanValues(const sql::PlanPtr& values);

/// `input` gives the columns of the projection's input, without dictionaries.
ScanPtr ProjectDirectly(ScanPtr input, const sql::PlanPtr& projection, const Context& context);

}  // namespace firth::engine
