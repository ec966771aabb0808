#include <mutex>
#include <numbers>
#include <random>

#include "base/text.h"
#include "firth/errors/value.h"
#include "sql/expr/cast.h"
#include "sql/expr/numbers.h"
#include "sql/functions/categories.h"

namespace firth::sql {
namespace {

using Real = std::optional<double>;
using std::numbers::pi;

ExprPtr Unary(Call& call, double (*function)(double)) {
  return call.Coerce({TypeId::kDouble}).ReturnsSafely(TypeId::kDouble, PerRow([function](double x) {
                                                        return function(x);
                                                      }));
}

template <double (*kFunction)(double)>
ExprPtr BindUnary(Call& call) {
  return Unary(call, kFunction);
}

template <Real (*kFunction)(double, double)>
ExprPtr BindBinary(Call& call) {
  return call.Coerce({TypeId::kDouble})
      .ReturnsSafely(TypeId::kDouble, PerRow([](double a, double b) { return kFunction(a, b); }));
}

/// NULL at and below `pole`.
ExprPtr Logarithm(Call& call, double (*function)(double), double pole) {
  return call.Coerce({TypeId::kDouble}).ReturnsSafely(TypeId::kDouble, PerRow([=](double x) {
                                                        return x <= pole ? Real() : function(x);
                                                      }));
}

template <double (*kFunction)(double), int kPole = 0>
ExprPtr BindLogarithm(Call& call) {
  return Logarithm(call, kFunction, kPole);
}

double Log2(double x) { return std::log(x) / std::numbers::ln2; }
double Cot(double x) { return 1 / std::tan(x); }
double Sec(double x) { return 1 / std::cos(x); }
double Csc(double x) { return 1 / std::sin(x); }
double Degrees(double x) { return x * (180 / pi); }
double Radians(double x) { return x * (pi / 180); }
double Sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

/// The C library's root of a perfect cube can be one unit in the last place off.
double CubeRoot(double x) { return static_cast<double>(std::cbrt(static_cast<long double>(x))); }

Real Log(double base, double x) {
  return base <= 0 || x <= 0 ? Real() : std::log(x) / std::log(base);
}

/// Unlike C, Java has no number for one to a power that is not finite.
Real Power(double base, double exponent) {
  return std::abs(base) == 1 && !std::isfinite(exponent) ? std::nan("") : std::pow(base, exponent);
}

Real Atan2(double y, double x) { return std::atan2(y + 0.0, x + 0.0); }
Real Hypot(double a, double b) { return std::hypot(a, b); }

ExprPtr BindSign(Call& call) {
  if (call.type(0).is_interval()) {
    call.args[0] = Cast(call.args[0], DataType::Decimal(kMaxDecimalPrecision, 6), call.zone());
  }
  return Unary(call, Sign);
}

std::optional<int64_t> Factorial(int32_t n) {
  if (n < 0 || n > 20) return std::nullopt;
  int64_t product = 1;
  for (int32_t factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

std::optional<int64_t> WidthBucket(double x, double from, double to, int64_t buckets) {
  if (buckets <= 0 || buckets == INT64_MAX || std::isnan(x) || from == to || !std::isfinite(from) ||
      !std::isfinite(to)) {
    return std::nullopt;
  }
  if (from > to) return WidthBucket(-x, -from, -to, buckets);
  if (x < from) return 0;
  if (x >= to) return buckets + 1;
  const int64_t before = SaturateToLong(static_cast<double>(buckets) * (x - from) / (to - from));
  return static_cast<int64_t>(static_cast<uint64_t>(before) + 1);
}

ExprPtr BindWidthBucket(Call& call) {
  call.Coerce({TypeId::kDouble, TypeId::kDouble, TypeId::kDouble, TypeId::kLong});
  return call.ReturnsSafely(TypeId::kLong, PerRow([](double x, double from, double to, int64_t n) {
                              return WidthBucket(x, from, to, n);
                            }));
}

/// The number is unsigned unless `to` is negative. It ends at the first character that is no digit.
std::optional<std::string> ConvertBase(std::string_view text, int32_t from, int32_t to) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (from < 2 || from > 36 || to < -36 || to > 36 || std::abs(to) < 2 || text.empty()) {
    return std::nullopt;
  }
  bool negative = text.starts_with('-');
  uint64_t value = 0;
  const auto parsed = std::from_chars(text.begin() + (negative ? 1 : 0), text.end(), value, from);
  if (parsed.ec == std::errc::result_out_of_range) {
    Fail(errors::kArithmeticOverflow, "'{}' in base {} needs more than 64 bits.", text, from);
  }
  const bool has_top_bit = value > INT64_MAX;
  if (negative && to > 0) value = has_top_bit ? UINT64_MAX : -value;
  if (to < 0 && has_top_bit) {
    value = -value;
    negative = true;
  }
  std::array<char, 64> digits;
  std::string result(digits.begin(),
                     std::to_chars(digits.begin(), digits.end(), value, std::abs(to)).ptr);
  for (char& digit : result) digit = static_cast<char>(std::toupper(digit));
  return negative && to < 0 ? "-" + result : result;
}

ExprPtr BindConv(Call& call) {
  call.Coerce({TypeId::kString, TypeId::kInteger});
  return call.Returns(TypeId::kString, PerRow([](std::string_view text, int32_t from, int32_t to) {
                        return ConvertBase(text, from, to);
                      }));
}

template <typename Distribution>
ExprPtr BindRandom(Call& call) {
  struct State {
    std::mutex mutex;
    std::mt19937_64 bits;
    Distribution distribution;
  };
  const auto state = std::make_shared<State>();
  if (call.size() == 0) {
    state->bits.seed(std::hash<std::string>()(RandomUuid()));
  } else {
    call.Coerce(0, TypeId::kLong);
    const Value seed = call.Constant(0);
    state->bits.seed(IsNull(seed) ? 0 : std::get<int64_t>(seed));
  }
  const auto run = [state](const KernelInput& input) {
    const std::lock_guard lock(state->mutex);
    return MapRows(input, [&] { return state->distribution(state->bits); });
  };
  return MakeKernelCall({.name = call.name, .run = run, .deterministic = false, .may_fail = false},
                        TypeId::kDouble, {});
}

}  // namespace

std::vector<Function> MathFunctions() {
  constexpr std::string_view kUnary = "(x) -> double";
  return {
      {"pi", 0, 0, "() -> double", "The number pi.",
       [](Call&) { return MakeLiteral(TypeId::kDouble, Value(pi)); }},
      {"e", 0, 0, "() -> double", "Euler's number.",
       [](Call&) { return MakeLiteral(TypeId::kDouble, Value(std::numbers::e)); }},
      {"sign signum", 1, 1, kUnary, "-1, 0 or 1.", BindSign},
      {"sqrt", 1, 1, kUnary, "The square root.", BindUnary<std::sqrt>},
      {"cbrt", 1, 1, kUnary, "The cube root.", BindUnary<CubeRoot>},
      {"pow power", 2, 2, "(x, y) -> double", "x to the power of y.", BindBinary<Power>},
      {"exp", 1, 1, kUnary, "e to the power of x.", BindUnary<std::exp>},
      {"expm1", 1, 1, kUnary, "exp(x) - 1.", BindUnary<std::expm1>},
      {"ln", 1, 1, kUnary, "The natural logarithm; NULL unless x is positive.",
       BindLogarithm<std::log>},
      {"log", 1, 2, "([base, ]x) -> double", "The logarithm, by default the natural one.",
       [](Call& call) {
         return call.size() == 1 ? BindLogarithm<std::log>(call) : BindBinary<Log>(call);
       }},
      {"log2", 1, 1, kUnary, "The logarithm to base 2.", BindLogarithm<Log2>},
      {"log10", 1, 1, kUnary, "The logarithm to base 10.", BindLogarithm<std::log10>},
      {"log1p", 1, 1, kUnary, "ln(1 + x).", BindLogarithm<std::log1p, -1>},
      {"sin", 1, 1, kUnary, "The sine of x radians.", BindUnary<std::sin>},
      {"cos", 1, 1, kUnary, "The cosine.", BindUnary<std::cos>},
      {"tan", 1, 1, kUnary, "The tangent.", BindUnary<std::tan>},
      {"cot", 1, 1, kUnary, "The cotangent.", BindUnary<Cot>},
      {"sec", 1, 1, kUnary, "The secant.", BindUnary<Sec>},
      {"csc", 1, 1, kUnary, "The cosecant.", BindUnary<Csc>},
      {"asin", 1, 1, kUnary, "The inverse sine.", BindUnary<std::asin>},
      {"acos", 1, 1, kUnary, "The inverse cosine.", BindUnary<std::acos>},
      {"atan", 1, 1, kUnary, "The inverse tangent.", BindUnary<std::atan>},
      {"atan2", 2, 2, "(y, x) -> double", "The angle of the point (x, y).", BindBinary<Atan2>},
      {"sinh", 1, 1, kUnary, "The hyperbolic sine.", BindUnary<std::sinh>},
      {"cosh", 1, 1, kUnary, "The hyperbolic cosine.", BindUnary<std::cosh>},
      {"tanh", 1, 1, kUnary, "The hyperbolic tangent.", BindUnary<std::tanh>},
      {"asinh", 1, 1, kUnary, "The inverse hyperbolic sine.", BindUnary<std::asinh>},
      {"acosh", 1, 1, kUnary, "The inverse hyperbolic cosine.", BindUnary<std::acosh>},
      {"atanh", 1, 1, kUnary, "The inverse hyperbolic tangent.", BindUnary<std::atanh>},
      {"degrees", 1, 1, kUnary, "x radians in degrees.", BindUnary<Degrees>},
      {"radians", 1, 1, kUnary, "x degrees in radians.", BindUnary<Radians>},
      {"hypot", 2, 2, "(a, b) -> double", "sqrt(a * a + b * b).", BindBinary<Hypot>},
      {"factorial", 1, 1, "(n) -> bigint", "The factorial of 0 to 20; otherwise NULL.",
       [](Call& call) {
         return call.Coerce({TypeId::kInteger}).ReturnsSafely(TypeId::kLong, PerRow([](int32_t n) {
                                                                return Factorial(n);
                                                              }));
       }},
      {"width_bucket", 4, 4, "(x, from, to, n) -> bigint",
       "Which of n equal buckets x is in, from 1; 0 or n + 1 if outside.", BindWidthBucket},
      {"conv", 3, 3, "(digits, from_base, to_base) -> string", "A 64-bit number in another base.",
       BindConv},
      {"rand random", 0, 1, "([seed]) -> double", "A random number, at least 0 and below 1.",
       BindRandom<std::uniform_real_distribution<double>>},
      {"randn", 0, 1, "([seed]) -> double", "A random number of the standard normal distribution.",
       BindRandom<std::normal_distribution<double>>},
  };
}

}  // namespace firth::sql
