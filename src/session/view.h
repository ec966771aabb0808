#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/data_type.h"
#include "sql/plan/plan.h"

namespace firth::session {

struct ViewColumn {
  std::string name;
  DataType type;
  std::string query_column;  ///< The name of the query's column that supplies it.
};

/// A stored query. As in Spark, its columns, its time zone and the temporary views that it can see
/// are fixed when it is made; the tables that it reads are looked up at each use.
struct View {
  std::string query;
  std::vector<ViewColumn> columns;
  std::string time_zone;
  std::optional<std::string> comment;
  std::set<std::string> temporary_views;  ///< In lower case. None for a persistent view.
};

/// Gives the columns of `view` from the plan that its query has now. Throws
/// `errors::kViewSchemaChanged` if one of them is gone, and `errors::kCannotUpCast` if it can no
/// longer have its type.
sql::PlanPtr ProjectOntoView(sql::PlanPtr plan, const View& view, const std::string& name,
                             bool temporary);

}  // namespace firth::session
