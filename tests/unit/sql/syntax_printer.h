#pragma once

#include <string>

#include "sql/syntax/ast.h"

// Shows a tree's whole structure on one line, so that a test can state it.

namespace firth::sql {

std::string Print(const ast::ExprPtr& expr);
std::string Print(const ast::RelationPtr& relation);
std::string Print(const ast::QueryPtr& query);

}  // namespace firth::sql
