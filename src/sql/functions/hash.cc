#include <array>
#include <bit>
#include <cmath>

#include <openssl/evp.h>
#include <zlib.h>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include "base/text.h"
#include "sql/expr/numbers.h"
#include "sql/functions/categories.h"
#include "sql/functions/string_encoding.h"
#include "sql/functions/string_kernel.h"

namespace firth::sql {
namespace {

using enum TypeId;

/// Spark's variant of 32-bit Murmur3, which mixes each trailing byte as a block of its own.
uint64_t Murmur3(Text bytes, uint64_t seed) {
  auto hash = static_cast<uint32_t>(seed);
  const auto mix = [&](uint32_t block) {
    hash = std::rotl(hash ^ std::rotl(block * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  };
  size_t at = 0;
  for (uint32_t block = 0; at + sizeof(block) <= bytes.size(); at += sizeof(block)) {
    std::memcpy(&block, bytes.data() + at, sizeof(block));
    mix(block);
  }
  for (; at < bytes.size(); ++at) mix(static_cast<uint32_t>(static_cast<int8_t>(bytes[at])));
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

uint64_t XxHash64(Text bytes, uint64_t seed) { return XXH64(bytes.data(), bytes.size(), seed); }

/// Hashes values as Spark does: the hash so far is the seed for the next, and NULL leaves it alone.
class RowHasher {
 public:
  using Algorithm = uint64_t (*)(Text bytes, uint64_t seed);

  explicit RowHasher(Algorithm algorithm) : algorithm_(algorithm) {}

  uint64_t hash() const { return hash_; }

  void Add(const arrow::Array& array, int64_t row, const DataType& type) {
    if (array.IsNull(row)) return;
    switch (type.id()) {
      case kLong:
      case kTimestamp:
      case kTimestampNtz:
      case kDayTimeInterval: return AddNumber(Reader<int64_t>(array)[row]);
      case kFloat: return AddFloating(Reader<float>(array)[row]);
      case kDouble: return AddFloating(Reader<double>(array)[row]);
      case kDecimal: return AddDecimal(Reader<Int128>(array)[row], type.precision());
      case kString:
      case kBinary: return AddBytes(Reader<Text>(array)[row]);
      case kArray: return AddElements(static_cast<const arrow::ListArray&>(array), row, type);
      case kStruct: return AddFields(static_cast<const arrow::StructArray&>(array), row, type);
      default: return AddNumber(static_cast<int32_t>(IntegerReader(array)[row]));
    }
  }

 private:
  void AddBytes(Text bytes) { hash_ = algorithm_(bytes, hash_); }

  template <typename T>
  void AddNumber(T value) {
    static_assert(std::endian::native == std::endian::little);
    AddBytes({reinterpret_cast<const char*>(&value), sizeof(value)});
  }

  template <typename T>
  void AddFloating(T value) {
    AddNumber(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value == 0 ? T{0} : value);
  }

  // A wide one is hashed as Java's BigInteger holds it: the fewest bytes, the highest first.
  void AddDecimal(Int128 unscaled, int precision) {
    if (precision <= 18) return AddNumber(static_cast<int64_t>(unscaled));
    std::array<char, sizeof(Int128)> bytes{};
    size_t first = bytes.size();
    for (bool more = true; more; unscaled >>= 8) {
      bytes[--first] = static_cast<char>(unscaled);
      more = unscaled < INT8_MIN || unscaled > INT8_MAX;
    }
    AddBytes({bytes.data() + first, bytes.size() - first});
  }

  void AddElements(const arrow::ListArray& lists, int64_t row, const DataType& type) {
    for (int64_t at = lists.value_offset(row); at < lists.value_offset(row + 1); ++at) {
      Add(*lists.values(), at, type.element());
    }
  }

  void AddFields(const arrow::StructArray& structs, int64_t row, const DataType& type) {
    for (int i = 0; i < structs.num_fields(); ++i) {
      Add(*structs.field(i), row, type.fields()[i].type);
    }
  }

  Algorithm algorithm_;
  uint64_t hash_ = 42;
};

ExprPtr BindRowHash(Call& call) {
  std::vector<DataType> types;
  for (size_t i = 0; i < call.size(); ++i) {
    if (call.type(i).Contains(kMap) || call.type(i).Contains(kVariant)) {
      call.FailType(i, "free of maps and variants");
    }
    types.push_back(call.type(i));
  }
  const bool wide = call.name == "xxhash64";
  return call.ReturnsSafely(wide ? kLong : kInteger, [types, wide](const KernelInput& input) {
    Writer out(input.type, input.rows);
    for (int64_t row = 0; row < input.rows; ++row) {
      RowHasher hasher(wide ? XxHash64 : Murmur3);
      for (size_t i = 0; i < types.size(); ++i) hasher.Add(*input.args[i], row, types[i]);
      if (wide) {
        out.Set(row, static_cast<int64_t>(hasher.hash()));
      } else {
        out.Set(row, static_cast<int32_t>(hasher.hash()));
      }
    }
    return out.Finish();
  });
}

/// One of OpenSSL's digests, fetched once: doing so costs more than digesting a short value.
class Digest {
 public:
  explicit Digest(Text name)
      : algorithm_(EVP_MD_fetch(nullptr, std::string(name).c_str(), nullptr), EVP_MD_free) {
    if (!algorithm_) Fail(errors::kUnsupportedFeature, "This system's OpenSSL lacks {}.", name);
  }

  Text InHex(Text bytes) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    FIRTH_CHECK(EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) == 1 &&
                EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1 &&
                EVP_DigestFinal_ex(context_.get(), digest.data(), &size) == 1);
    std::string& out = RowBuffer();
    AppendHex({reinterpret_cast<const char*>(digest.data()), size}, kLowerHexDigits, out);
    return out;
  }

 private:
  std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> algorithm_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

ExprPtr BindDigest(Call& call) {
  const Text name = call.name == "md5" ? "MD5" : "SHA1";
  return call.Coerce({kBinary}).ReturnsSafely(kString, [name](const KernelInput& input) {
    Digest digest(name);
    return MapRows(input, [&](Text bytes) { return digest.InHex(bytes); });
  });
}

ExprPtr BindSha2(Call& call) {
  return call.Coerce({kBinary, kInteger}).ReturnsSafely(kString, [](const KernelInput& input) {
    LastCompiled<Digest> digests;
    return MapRows(input, [&](Text bytes, int32_t bits) -> std::optional<Text> {
      if (bits != 0 && bits != 224 && bits != 256 && bits != 384 && bits != 512) {
        return std::nullopt;
      }
      return digests.Get("SHA" + std::to_string(bits == 0 ? 256 : bits)).InHex(bytes);
    });
  });
}

ExprPtr BindCrc32(Call& call) {
  return call.Coerce({kBinary}).ReturnsSafely(
      kLong, PerRow([](Text bytes) {
        return static_cast<int64_t>(
            crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
      }));
}

ExprPtr BindUuid(Call& /*call*/) {
  const auto run = [](const KernelInput& input) {
    return MapRows(input, [] { return RandomUuid(); });
  };
  return MakeKernelCall({.name = "uuid", .run = run, .deterministic = false, .may_fail = false},
                        kString, {});
}

}  // namespace

std::vector<Function> HashFunctions() {
  return {
      {"md5", 1, 1, "(binary) -> string", "The MD5 digest in hexadecimal.", BindDigest},
      {"sha1 sha", 1, 1, "(binary) -> string", "The SHA-1 digest in hexadecimal.", BindDigest},
      {"sha2", 2, 2, "(binary, bits) -> string",
       "The SHA-2 digest of 224, 256, 384 or 512 bits in hexadecimal.", BindSha2},
      {"crc32", 1, 1, "(binary) -> bigint", "The CRC-32 checksum.", BindCrc32},
      {"hash", 1, kAnyNumber, "(value, ...) -> int", "Spark's Murmur3 hash.", BindRowHash},
      {"xxhash64", 1, kAnyNumber, "(value, ...) -> bigint", "Spark's 64-bit xxHash.", BindRowHash},
      {"uuid", 0, 0, "() -> string", "A random UUID for each row.", BindUuid},
  };
}

}  // namespace firth::sql
