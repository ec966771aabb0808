#include <list>

#include "firth/errors/value.h"
#include "sql/expr/arrays.h"
#include "sql/functions/arguments.h"
#include "sql/functions/categories.h"
#include "sql/functions/lambda.h"

namespace firth::sql {
namespace {

/// Throws unless the first `count` arguments are values.
void RequireValues(const Call& call, size_t count) {
  if (std::ranges::all_of(call.lambdas,
                          [&](const Lambda& lambda) { return lambda.position >= count; })) {
    return;
  }
  Fail(errors::kInvalidLambdaCall, "A lambda function must come after the other arguments of {}.",
       call.name);
}

/// The elements of all the arrays or maps of a batch, as a lambda gets them.
struct Elements {
  explicit Elements(const KernelInput& input) : lists(*input.args[0]) {
    for (int64_t row = 0; row < input.rows; ++row) {
      shape.AddRange(lists.begin(row), lists.end(row));
      rows.insert(rows.end(), lists.size(row), row);
      shape.EndRow(!lists.IsNull(row));
    }
    values = Take(lists.elements(), shape.positions());
    if (input.args[0]->type_id() == arrow::Type::MAP) {
      parameters = {FieldOf(*values, 0), FieldOf(*values, 1)};
      return;
    }
    Writer indices(TypeId::kInteger, values->length());
    for (int64_t i = 0; i < values->length(); ++i) {
      indices.Set(i, static_cast<int32_t>(shape.positions()[i] - lists.begin(rows[i])));
    }
    parameters = {values, indices.Finish()};
  }

  Lists lists;
  ListWriter shape;  ///< Of the lists as they are.
  std::vector<int64_t> rows;
  ArrayPtr values;
  std::array<ArrayPtr, 2> parameters;  ///< Element and index, or key and value.
};

/// Makes the result of a kernel from the lambda's result for each element.
using Combine = ArrayPtr (*)(const KernelInput& input, const Elements& elements,
                             const ArrayPtr& results);

ExprPtr ForEachElement(Call& call, const DataType& result, const Closure& closure,
                       Combine combine) {
  return Closure::Finish(call, result, {&closure}, [closure, combine](const KernelInput& input) {
    const Elements elements(input);
    return combine(input, elements, closure.Apply(input, elements.parameters, elements.rows));
  });
}

Closure OverArray(Call& call) {
  RequireValues(call, 1);
  return {call, 1, {RequireArray(call, 0).element(), TypeId::kInteger}, 1};
}

Closure OverMap(Call& call) {
  RequireValues(call, 1);
  const DataType map = RequireMap(call, 0);
  return {call, 1, {map.key(), map.value()}};
}

ExprPtr BindTransform(Call& call) {
  const Closure closure = OverArray(call);
  return ForEachElement(
      call, DataType::Array(closure.type()), closure,
      [](const KernelInput& input, const Elements& elements, const ArrayPtr& results) {
        return elements.shape.Wrap(input.type, results);
      });
}

ExprPtr BindTransformKeys(Call& call) {
  const Closure closure = OverMap(call);
  RequireOrderable(call, closure.type());
  return ForEachElement(
      call, DataType::Map(closure.type(), call.type(0).value()), closure,
      [](const KernelInput& input, const Elements& elements, const ArrayPtr& keys) {
        return elements.shape.WrapMaps(input.type, keys, elements.parameters[1]);
      });
}

ExprPtr BindTransformValues(Call& call) {
  const Closure closure = OverMap(call);
  return ForEachElement(
      call, DataType::Map(call.type(0).key(), closure.type()), closure,
      [](const KernelInput& input, const Elements& elements, const ArrayPtr& values) {
        return elements.shape.WrapMaps(input.type, elements.parameters[0], values);
      });
}

ArrayPtr KeepTrue(const KernelInput& input, const Elements& elements, const ArrayPtr& results) {
  const Reader<bool> truths(*results);
  ListWriter out;
  int64_t i = 0;
  for (int64_t row = 0; row < input.rows; ++row) {
    for (const int64_t end = i + elements.lists.size(row); i < end; ++i) {
      if (results->IsValid(i) && truths[i]) out.Add(i);
    }
    out.EndRow(!elements.lists.IsNull(row));
  }
  return out.Finish(input.type, elements.values);
}

ExprPtr BindFilter(Call& call) {
  Closure closure = call.name == "filter" ? OverArray(call) : OverMap(call);
  closure.RequireType(call, TypeId::kBoolean);
  return ForEachElement(call, call.type(0), closure, KeepTrue);
}

/// The OR of each row's results if `kDecisive` is true, and otherwise their AND.
template <bool kDecisive>
ArrayPtr Quantify(const KernelInput& input, const Elements& elements, const ArrayPtr& results) {
  const Reader<bool> truths(*results);
  std::vector<std::optional<bool>> answers(input.rows, !kDecisive);
  for (int64_t i = 0; i < results->length(); ++i) {
    std::optional<bool>& answer = answers[elements.rows[i]];
    if (answer == kDecisive) continue;
    if (results->IsNull(i)) {
      answer.reset();
    } else if (truths[i] == kDecisive) {
      answer = kDecisive;
    }
  }
  Writer out(input.type, input.rows);
  for (int64_t row = 0; row < input.rows; ++row) {
    if (!elements.lists.IsNull(row)) out.Set(row, answers[row]);
  }
  return out.Finish();
}

template <bool kDecisive>
ExprPtr BindQuantifier(Call& call) {
  Closure closure = OverArray(call);
  closure.RequireType(call, TypeId::kBoolean);
  return ForEachElement(call, TypeId::kBoolean, closure, Quantify<kDecisive>);
}

/// Merges in the first element of every array, then the second, and so on.
ArrayPtr Reduce(const KernelInput& input, const Closure& merge, const Closure& finish) {
  const Lists lists(*input.args[0]);
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < input.rows; ++row) {
    if (!lists.IsNull(row)) rows.push_back(row);
  }
  // Longest first, so that the rows still at work are always the first ones.
  std::ranges::sort(rows, std::greater(), [&](int64_t row) { return lists.size(row); });

  ArrayPtr states = Take(input.args[1], rows);
  std::vector<ArrayPtr> done;
  std::vector<int64_t> positions;
  for (int64_t step = 0; states->length() > 0; ++step) {
    positions.clear();
    for (const int64_t row : rows) {
      if (lists.size(row) <= step) break;
      positions.push_back(lists.begin(row) + step);
    }
    const int64_t active = std::ssize(positions);
    if (active < states->length()) done.insert(done.begin(), states->Slice(active));
    states =
        merge.Apply(input, std::array{states->Slice(0, active), Take(lists.elements(), positions)},
                    std::span(rows).first(active));
  }
  done.push_back(states);

  std::vector<int64_t> sources(input.rows, kNoRow);
  for (int64_t i = 0; i < std::ssize(rows); ++i) sources[rows[i]] = i;
  return Take(finish.Apply(input, std::array{Append(done)}, rows), sources);
}

ExprPtr BindAggregate(Call& call) {
  RequireValues(call, 2);
  if (call.size() == 3) {
    call.args.emplace_back();
    call.lambdas.push_back({3, 1, [](const Exprs& parameters) { return parameters[0]; }});
  }
  const DataType state = call.type(1);
  Closure merge(call, 2, {state, RequireArray(call, 0).element()});
  merge.RequireType(call, state);
  const Closure finish(call, 3, {state});
  return Closure::Finish(call, finish.type(), {&merge, &finish},
                         [=](const KernelInput& input) { return Reduce(input, merge, finish); });
}

ExprPtr BindZipWith(Call& call) {
  RequireValues(call, 2);
  const Closure closure(call, 2,
                        {RequireArray(call, 0).element(), RequireArray(call, 1).element()});
  return Closure::Finish(
      call, DataType::Array(closure.type()), {&closure}, [=](const KernelInput& input) {
        const ZippedLists zipped = ZipLists(input.args.first(2));
        return zipped.lists.Wrap(input.type,
                                 closure.Apply(input, zipped.elements, zipped.lists.positions()));
      });
}

ExprPtr BindMapZipWith(Call& call) {
  RequireValues(call, 2);
  const Exprs maps(call.args.begin(), call.args.begin() + 2);
  const ExprPtr keys = call.Bind(
      "array_union", {call.Bind("map_keys", {maps[0]}), call.Bind("map_keys", {maps[1]})});
  const Lambda lambda = RequireLambda(call, 2, 3, 3);
  const auto value_for_key = [&](const Exprs& key) {
    return lambda.bind({key[0], call.Bind("element_at", {maps[0], key[0]}),
                        call.Bind("element_at", {maps[1], key[0]})});
  };
  const ExprPtr values = BindFunction({.name = "transform",
                                       .args = {keys, nullptr},
                                       .context = call.context,
                                       .lambdas = {{1, 1, value_for_key}}});
  return call.Bind("map_from_arrays", {keys, values});
}

ArrayPtr SortWith(const KernelInput& input, const Closure& compare) {
  const Lists lists(*input.args[0]);
  ListWriter out;
  for (int64_t row = 0; row < input.rows; ++row) {
    // Unlike the algorithms on vectors, a list's sort is safe with an inconsistent comparator.
    std::list<int64_t> order;
    for (int64_t i = lists.begin(row); i < lists.end(row); ++i) order.push_back(i);
    order.sort([&](int64_t i, int64_t j) {
      const std::array pair{lists.elements()->Slice(i, 1), lists.elements()->Slice(j, 1)};
      const Value sign = ValueAt(*compare.Apply(input, pair, {&row, 1}), 0);
      if (IsNull(sign)) {
        Fail(errors::kComparatorReturnsNull, "The comparator of array_sort gave NULL.");
      }
      return std::get<int64_t>(sign) < 0;
    });
    for (const int64_t position : order) out.Add(position);
    out.EndRow(!lists.IsNull(row));
  }
  return out.Finish(input.type, lists.elements());
}

ExprPtr BindArraySort(Call& call) {
  RequireValues(call, 1);
  if (call.size() == 1) return BindSortWithNullsLast(call);
  const DataType array = RequireArray(call, 0);
  Closure compare(call, 1, {array.element(), array.element()});
  compare.RequireType(call, TypeId::kInteger);
  return Closure::Finish(call, array, {&compare},
                         [=](const KernelInput& input) { return SortWith(input, compare); });
}

}  // namespace

std::vector<Function> HigherOrderFunctions() {
  using enum Takes;
  return {
      {"transform", 2, 2, "(array, (x[, i]) -> y) -> array",
       "The result for each element x, whose index from 0 is i.", BindTransform, kLambdas},
      {"filter", 2, 2, "(array, (x[, i]) -> condition) -> array",
       "The elements that meet the condition.", BindFilter, kLambdas},
      {"exists", 2, 2, "(array, x -> condition) -> boolean",
       "Whether any element meets the condition.", BindQuantifier<true>, kLambdas},
      {"forall", 2, 2, "(array, x -> condition) -> boolean",
       "Whether every element meets the condition.", BindQuantifier<false>, kLambdas},
      {"aggregate reduce", 3, 4, "(array, start, (state, x) -> state[, state -> y]) -> any",
       "Merges each element into a state, which has the type of start.", BindAggregate, kLambdas},
      {"zip_with", 3, 3, "(a, b, (x, y) -> z) -> array",
       "The result for each pair; the shorter array is padded with NULL.", BindZipWith, kLambdas},
      {"array_sort", 1, 2, "(array[, (x, y) -> sign]) -> array",
       "The array sorted by a comparator, or ascending with NULL last.", BindArraySort, kLambdas},
      {"map_filter", 2, 2, "(map, (k, v) -> condition) -> map",
       "The entries that meet the condition.", BindFilter, kLambdas},
      {"transform_keys", 2, 2, "(map, (k, v) -> key) -> map", "The map with new keys.",
       BindTransformKeys, kLambdas},
      {"transform_values", 2, 2, "(map, (k, v) -> value) -> map", "The map with new values.",
       BindTransformValues, kLambdas},
      {"map_zip_with", 3, 3, "(a, b, (k, x, y) -> value) -> map",
       "The result for each key of either map.", BindMapZipWith, kLambdas},
  };
}

}  // namespace firth::sql
