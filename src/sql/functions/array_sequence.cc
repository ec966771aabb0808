#include "firth/errors/value.h"
#include "sql/expr/arrays.h"
#include "sql/expr/numbers.h"
#include "sql/functions/arguments.h"
#include "sql/functions/categories.h"
#include "sql/functions/datetime_math.h"

namespace firth::sql {
namespace {

struct Sequencer {
  TypeId element;
  TypeId step_type;
  TimeZone zone;

  /// One, or one day.
  int64_t UnitStep() const { return step_type == TypeId::kDayTimeInterval ? kMicrosPerDay : 1; }

  /// Always measured from the start, so that the 31st comes back after a shorter month.
  Int128 Advance(int64_t start, Int128 distance) const {
    const bool is_date = element == TypeId::kDate;
    if (step_type == TypeId::kYearMonthInterval) {
      const auto months = static_cast<int64_t>(distance);
      return is_date ? AddMonthsToDate(start, months) : AddMonths(start, months, zone);
    }
    if (step_type != TypeId::kDayTimeInterval) return start + distance;
    if (is_date) return start + FloorDiv(CheckedMicros(distance), kMicrosPerDay);
    return AddDayTime(start, CheckedMicros(distance), zone);
  }

  /// About how far a step goes, in the elements' own unit.
  Int128 Stride(int64_t step) const {
    const Int128 micros =
        step_type == TypeId::kYearMonthInterval ? Int128{step} * 28 * kMicrosPerDay : step;
    return element == TypeId::kDate ? micros / kMicrosPerDay : micros;
  }

  ArrayPtr operator()(const KernelInput& input) const {
    const ValidRows valid(input.args, input.rows);
    const IntegerReader starts(*input.args[0]);
    const IntegerReader stops(*input.args[1]);
    const IntegerReader steps(*input.args.back());
    ListWriter out;
    std::vector<int64_t> values;
    for (int64_t row = 0; row < input.rows; ++row) {
      if (valid[row]) {
        const int64_t default_step = starts[row] <= stops[row] ? UnitStep() : -UnitStep();
        AddRow(starts[row], stops[row], input.args.size() == 3 ? steps[row] : default_step, out,
               values);
      }
      out.EndRow(valid[row]);
    }
    Writer elements(input.type.element(), std::ssize(values));
    for (int64_t i = 0; i < std::ssize(values); ++i) SetInteger(elements, i, element, values[i]);
    return out.Wrap(input.type, elements.Finish());
  }

  void AddRow(int64_t start, int64_t stop, int64_t step, ListWriter& out,
              std::vector<int64_t>& values) const {
    if (start == stop) {
      out.AddNext();
      return values.push_back(start);
    }
    if (Stride(step) == 0 || (step > 0) != (start < stop)) {
      Fail(errors::kInvalidParameterValue,
           "The step of a sequence must lead from its start to its stop.");
    }
    out.RequireRoom((Int128{stop} - start) / Stride(step));
    for (Int128 distance = 0;; distance += step) {
      const Int128 value = Advance(start, distance);
      if (step > 0 ? value > stop : value < stop) return;
      out.AddNext();
      values.push_back(static_cast<int64_t>(value));
    }
  }
};

}  // namespace

ExprPtr BindSequence(Call& call) {
  DataType element = StrictCommonType(call, call.type(0), call.type(1));
  DataType step = TypeId::kDayTimeInterval;
  if (element.id() == TypeId::kDate || element.is_timestamp()) {
    if (call.size() == 3 && !call.type(2).is_interval()) call.FailType(2, "an interval");
    if (call.size() == 3) step = call.type(2);
  } else {
    step = element = UnifyStrictly(call);
    if (!element.is_integral()) call.FailType(0, "an integer, a date or a timestamp");
  }
  const TimeZone zone = element.id() == TypeId::kTimestamp ? call.zone() : TimeZone();
  return call.Coerce({element, element, step})
      .Returns(DataType::Array(element), Sequencer{element.id(), step.id(), zone});
}

}  // namespace firth::sql
