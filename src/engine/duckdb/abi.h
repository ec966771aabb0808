#pragma once

#include <cstdint>
#include <memory>

// The part of DuckDB's C ABI that Firth uses, declared here as a language binding would.

namespace firth::engine::duckdb {

// Handles, which only DuckDB looks into.
struct Config;
struct Instance;
struct Connection;
struct Statement;
struct Chunk;
struct Vector;
struct Selection;
struct Type;
struct Constant;
struct TableFunction;
struct ScalarFunction;
struct BindInfo;
struct InitInfo;
struct CallInfo;

/// The most rows that a chunk holds.
inline constexpr int64_t kChunkRows = 2048;

enum class State : int { kSuccess = 0 };

enum class TypeCode : int {
  kBoolean = 1,
  kTinyInt = 2,
  kSmallInt = 3,
  kInteger = 4,
  kBigInt = 5,
  kFloat = 10,
  kDouble = 11,
  kTimestamp = 12,
  kDate = 13,
  kVarchar = 17,
  kBlob = 18,
  kDecimal = 19,
  kList = 24,
  kStruct = 25,
  kAny = 34,
};

enum class FailureType : int {
  kOther = 0,
  kOutOfRange = 1,
  kConversion = 2,
  kNotImplemented = 11,
  kIo = 28,
  kInterrupt = 29,
  kOutOfMemory = 33,
};

struct Result {
  uint64_t unused[5];
  void* state;
};

/// Text or bytes. Up to 12 bytes are held in place and padded with zeros; of more, the first four
/// are, followed by the address of them all.
struct String {
  static constexpr uint32_t kInlineBytes = 12;

  uint32_t size;
  char bytes[kInlineBytes];
};

struct ListEntry {
  uint64_t offset;
  uint64_t size;
};

using Destroy = void (*)(void*);

// clang-format off
#define FIRTH_DUCKDB_FUNCTIONS(F)                                                       \
  F(uint64_t, vector_size, ())                                                          \
  F(void, free, (void*))                                                                \
  F(State, create_config, (Config**))                                                   \
  F(State, set_config, (Config*, const char*, const char*))                             \
  F(void, destroy_config, (Config**))                                                   \
  F(State, open_ext, (const char*, Instance**, Config*, char**))                        \
  F(void, close, (Instance**))                                                          \
  F(State, connect, (Instance*, Connection**))                                          \
  F(void, interrupt, (Connection*))                                                     \
  F(void, disconnect, (Connection**))                                                   \
  F(State, query, (Connection*, const char*, Result*))                                  \
  F(State, prepare, (Connection*, const char*, Statement**))                            \
  F(const char*, prepare_error, (Statement*))                                           \
  F(void, destroy_prepare, (Statement**))                                               \
  F(State, execute_prepared, (Statement*, Result*))                                     \
  F(State, execute_prepared_streaming, (Statement*, Result*))                           \
  F(Chunk*, fetch_chunk, (Result))                                                      \
  F(const char*, result_error, (Result*))                                               \
  F(FailureType, result_error_type, (Result*))                                          \
  F(void, destroy_result, (Result*))                                                    \
  F(int64_t, get_int64, (Constant*))                                                    \
  F(void, destroy_value, (Constant**))                                                  \
  F(Type*, create_logical_type, (TypeCode))                                             \
  F(Type*, create_decimal_type, (uint8_t, uint8_t))                                     \
  F(Type*, create_list_type, (Type*))                                                   \
  F(Type*, create_struct_type, (Type**, const char**, uint64_t))                        \
  F(TypeCode, get_type_id, (Type*))                                                     \
  F(uint8_t, decimal_width, (Type*))                                                    \
  F(uint8_t, decimal_scale, (Type*))                                                    \
  F(Type*, list_type_child_type, (Type*))                                               \
  F(uint64_t, struct_type_child_count, (Type*))                                         \
  F(Type*, struct_type_child_type, (Type*, uint64_t))                                   \
  F(void, destroy_logical_type, (Type**))                                               \
  F(uint64_t, data_chunk_get_column_count, (Chunk*))                                    \
  F(uint64_t, data_chunk_get_size, (Chunk*))                                            \
  F(void, data_chunk_set_size, (Chunk*, uint64_t))                                      \
  F(Vector*, data_chunk_get_vector, (Chunk*, uint64_t))                                 \
  F(void, destroy_data_chunk, (Chunk**))                                                \
  F(Vector*, create_vector, (Type*, uint64_t))                                          \
  F(void, destroy_vector, (Vector**))                                                   \
  F(Type*, vector_get_column_type, (Vector*))                                           \
  F(void*, vector_get_data, (Vector*))                                                  \
  F(uint64_t*, vector_get_validity, (Vector*))                                          \
  F(void, vector_ensure_validity_writable, (Vector*))                                   \
  F(void, unsafe_vector_assign_string_element_len, (Vector*, uint64_t, const char*, uint64_t)) \
  F(void, vector_copy_sel, (Vector*, Vector*, Selection*, uint64_t, uint64_t, uint64_t)) \
  F(Vector*, list_vector_get_child, (Vector*))                                          \
  F(State, list_vector_reserve, (Vector*, uint64_t))                                    \
  F(State, list_vector_set_size, (Vector*, uint64_t))                                   \
  F(Vector*, struct_vector_get_child, (Vector*, uint64_t))                              \
  F(Selection*, create_selection_vector, (uint64_t))                                    \
  F(uint32_t*, selection_vector_get_data_ptr, (Selection*))                             \
  F(void, destroy_selection_vector, (Selection*))                                       \
  F(TableFunction*, create_table_function, ())                                          \
  F(void, table_function_set_name, (TableFunction*, const char*))                       \
  F(void, table_function_add_parameter, (TableFunction*, Type*))                        \
  F(void, table_function_set_bind, (TableFunction*, void (*)(BindInfo*)))               \
  F(void, table_function_set_init, (TableFunction*, void (*)(InitInfo*)))               \
  F(void, table_function_set_local_init, (TableFunction*, void (*)(InitInfo*)))         \
  F(void, table_function_set_function, (TableFunction*, void (*)(CallInfo*, Chunk*)))   \
  F(void, table_function_supports_projection_pushdown, (TableFunction*, bool))          \
  F(State, register_table_function, (Connection*, TableFunction*))                      \
  F(void, destroy_table_function, (TableFunction**))                                    \
  F(Constant*, bind_get_parameter, (BindInfo*, uint64_t))                               \
  F(void, bind_add_result_column, (BindInfo*, const char*, Type*))                      \
  F(void, bind_set_bind_data, (BindInfo*, void*, Destroy))                              \
  F(void, bind_set_cardinality, (BindInfo*, uint64_t, bool))                            \
  F(void, bind_set_error, (BindInfo*, const char*))                                     \
  F(void*, init_get_bind_data, (InitInfo*))                                             \
  F(uint64_t, init_get_column_count, (InitInfo*))                                       \
  F(uint64_t, init_get_column_index, (InitInfo*, uint64_t))                             \
  F(void, init_set_init_data, (InitInfo*, void*, Destroy))                              \
  F(void, init_set_max_threads, (InitInfo*, uint64_t))                                  \
  F(void, init_set_error, (InitInfo*, const char*))                                     \
  F(void*, function_get_bind_data, (CallInfo*))                                         \
  F(void*, function_get_init_data, (CallInfo*))                                         \
  F(void*, function_get_local_init_data, (CallInfo*))                                   \
  F(void, function_set_error, (CallInfo*, const char*))                                 \
  F(ScalarFunction*, create_scalar_function, ())                                        \
  F(void, scalar_function_set_name, (ScalarFunction*, const char*))                     \
  F(void, scalar_function_set_varargs, (ScalarFunction*, Type*))                        \
  F(void, scalar_function_set_return_type, (ScalarFunction*, Type*))                    \
  F(void, scalar_function_set_special_handling, (ScalarFunction*))                      \
  F(void, scalar_function_set_volatile, (ScalarFunction*))                              \
  F(void, scalar_function_set_extra_info, (ScalarFunction*, void*, Destroy))            \
  F(void, scalar_function_set_function, (ScalarFunction*, void (*)(CallInfo*, Chunk*, Vector*))) \
  F(State, register_scalar_function, (Connection*, ScalarFunction*))                    \
  F(void, destroy_scalar_function, (ScalarFunction**))                                  \
  F(void*, scalar_function_get_extra_info, (CallInfo*))                                 \
  F(void, scalar_function_set_error, (CallInfo*, const char*))
// clang-format on

/// Each member is the library's function of that name with `duckdb_` in front.
struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FIRTH_DECLARE(result, name, parameters) result(*name) parameters;
  FIRTH_DUCKDB_FUNCTIONS(FIRTH_DECLARE)
#undef FIRTH_DECLARE
};

/// Loads the library on the first call, and keeps it loaded. Throws `errors::kEngineUnavailable`.
const Functions& Api();

struct Release {
  void operator()(Config* config) const { Api().destroy_config(&config); }
  void operator()(Instance* instance) const { Api().close(&instance); }
  void operator()(Connection* connection) const { Api().disconnect(&connection); }
  void operator()(Statement* statement) const { Api().destroy_prepare(&statement); }
  void operator()(Chunk* chunk) const { Api().destroy_data_chunk(&chunk); }
  void operator()(Vector* vector) const { Api().destroy_vector(&vector); }
  void operator()(Selection* selection) const { Api().destroy_selection_vector(selection); }
  void operator()(Type* type) const { Api().destroy_logical_type(&type); }
  void operator()(Constant* constant) const { Api().destroy_value(&constant); }
  void operator()(TableFunction* function) const { Api().destroy_table_function(&function); }
  void operator()(ScalarFunction* function) const { Api().destroy_scalar_function(&function); }
};

template <typename Handle>
using Owned = std::unique_ptr<Handle, Release>;

}  // namespace firth::engine::duckdb
