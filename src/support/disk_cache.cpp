#include "support/disk_cache.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "abreast/error.h"
#include "support/file.h"
#include "support/settings.h"

namespace abreast::detail {

namespace fs = std::filesystem;

namespace {

constexpr Index digest_length = 32;

/// Entries are code that will be run, so nobody else may be able to write them.
bool make_private_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status = {};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// An entry is the digest of its value, and then the value.

std::optional<std::string> read_entry(const fs::path& path) try {
  InputFile file(path);
  const std::string expected = file.read(digest_length);
  std::string value = file.read(file.bytes_left());
  if (digest(value) != expected) return std::nullopt;
  return value;
} catch (const Error&) {
  return std::nullopt;
}

bool write_entry(const fs::path& path, std::string_view value) try {
  OutputFile file(path);
  file.write(digest(value));
  file.write(value);
  file.commit(/*durable=*/false);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

std::string digest(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

DiskCache DiskCache::of_user(std::string_view name) {
  const fs::path& cache = settings().cache;
  return DiskCache(cache.empty() ? cache : cache / name);
}

bool DiskCache::keeps() const {
  return !folder_.empty() && make_private_folder(folder_) && access(folder_.c_str(), W_OK) == 0;
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty() || !make_private_folder(folder_)) return std::nullopt;
  return read_entry(folder_ / digest(key));
}

std::string DiskCache::find_or_make(std::string_view key, FunctionRef<std::string()> make) const {
  if (std::optional<std::string> stored = find(key)) return std::move(*stored);
  std::string value = make();
  if (keeps()) write_entry(folder_ / digest(key), value);
  return value;
}

}  // namespace abreast::detail
