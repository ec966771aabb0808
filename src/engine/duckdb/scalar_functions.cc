#include "engine/duckdb/scalar_functions.h"

#include <cstring>

#include "base/check.h"
#include "engine/duckdb/batch_builder.h"
#include "engine/duckdb/execution.h"
#include "engine/duckdb/types.h"
#include "engine/duckdb/vector_writer.h"

namespace firth::engine::duckdb {
namespace {

using Callback = void (*)(CallInfo*, Chunk*, Vector*);

template <void (*Body)(Execution&, Chunk*, Vector*)>
void Guarded(CallInfo* info, Chunk* arguments, Vector* result) {
  Execution& execution =
      *static_cast<Database*>(Api().scalar_function_get_extra_info(info))->execution;
  try {
    if (Api().data_chunk_get_size(arguments) > 0) Body(execution, arguments, result);
  } catch (...) {
    Api().scalar_function_set_error(info, execution.KeepException().c_str());
  }
}

const void* FirstArgument(Chunk* arguments) {
  return Api().vector_get_data(Api().data_chunk_get_vector(arguments, 0));
}

void CallKernel(Execution& execution, Chunk* chunk, Vector* result) {
  const KernelCall& call = execution.call(*static_cast<const int32_t*>(FirstArgument(chunk)));
  const ChunkView view(chunk, ChunkView::From::kArguments, 1, call.argument_types);
  std::vector<ArrayPtr> arguments;
  for (const DataType& type : call.argument_types) {
    arguments.push_back(ToArray(view.column(arguments.size()), type, view.rows()));
  }
  const ArrayPtr values = call.run(arguments, view.rows());
  if (values->length() != view.rows() || !values->type()->Equals(ToArrow(call.result_type))) {
    Fail(errors::kInternal, "A function gave {} values of {}, where {} of {} were meant.",
         values->length(), values->type()->ToString(), view.rows(), call.result_type.ToString());
  }
  VectorWriter(call.result_type, VectorWriter::Text::kCopy)
      .Write(*values->data(), 0, view.rows(), result);
}

void Pin(Execution& /*execution*/, Chunk* arguments, Vector* result) {
  std::memcpy(Api().vector_get_data(result), FirstArgument(arguments),
              Api().data_chunk_get_size(arguments) * sizeof(int64_t));
}

void Sink(Execution& execution, Chunk* arguments, Vector* result) {
  execution.sink(arguments);
  std::memset(Api().vector_get_data(result), 0, Api().data_chunk_get_size(arguments));
}

enum class Volatile { kNo, kYes };

void Register(Connection* connection, Database& database, const char* name, Type* result_type,
              Callback callback, Volatile is_volatile) {
  const Owned<ScalarFunction> function(Api().create_scalar_function());
  Api().scalar_function_set_name(function.get(), name);
  Api().scalar_function_set_varargs(function.get(), MakeType(TypeCode::kAny).get());
  Api().scalar_function_set_return_type(function.get(), result_type);
  Api().scalar_function_set_special_handling(function.get());  // It is called for NULLs too.
  if (is_volatile == Volatile::kYes) Api().scalar_function_set_volatile(function.get());
  Api().scalar_function_set_extra_info(function.get(), &database, nullptr);
  Api().scalar_function_set_function(function.get(), callback);
  FIRTH_CHECK(Api().register_scalar_function(connection, function.get()) == State::kSuccess);
}

}  // namespace

void RegisterFixedFunctions(Connection* connection, Database& database) {
  Register(connection, database, kSinkFunction, MakeType(TypeCode::kBoolean).get(), Guarded<Sink>,
           Volatile::kYes);
  Register(connection, database, kPinFunction, MakeType(TypeCode::kBigInt).get(), Guarded<Pin>,
           Volatile::kYes);
}

void RegisterCallFunction(Connection* connection, Database& database, const std::string& name,
                          const DataType& result_type) {
  Register(connection, database, name.c_str(), MakeType(result_type).get(), Guarded<CallKernel>,
           Volatile::kNo);
}

}  // namespace firth::engine::duckdb
