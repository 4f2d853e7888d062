#include "support/file.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "support/fail.h"

namespace abreast::detail {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void refuse(std::string_view verb, const fs::path& path,
                         std::error_code cause = {errno, std::generic_category()}) {
  throw Error(Error::Kind::file,
              fmt::format("cannot {} {}: {}", verb, path.string(), cause.message()), cause);
}

}  // namespace

InputFile::InputFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (fs::is_other(status)) {
    fail(Error::Kind::file, "cannot read {}: it is not a regular file", path_.string());
  }
  bytes_left_ = static_cast<Index>(fs::file_size(path_, error));
  if (error) refuse("read", path_, error);
  file_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!file_) refuse("read", path_);
}

void InputFile::read(void* destination, Index bytes) {
  if (std::cmp_not_equal(std::fread(destination, 1, bytes, file_.get()), bytes)) {
    if (std::feof(file_.get()) == 0) refuse("read", path_);
    fail(Error::Kind::file, "cannot read {}: the file is cut off", path_.string());
  }
  bytes_left_ -= bytes;
}

std::string InputFile::read(Index bytes) {
  std::string text(bytes, '\0');
  read(text.data(), bytes);
  return text;
}

void InputFile::skip(Index bytes) {
  if (fseeko(file_.get(), bytes, SEEK_CUR) != 0) refuse("read", path_);
  bytes_left_ -= bytes;
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  // Through a symbolic link, the file that it names is replaced, not the link.
  target_ = fs::weakly_canonical(path_, error);
  if (error) refuse("write", path_, error);
  const fs::file_status old = fs::status(target_, error);
  if (fs::exists(old)) {
    if (!fs::is_regular_file(old)) {
      fail(Error::Kind::file, "cannot write {}: it is not a regular file", path_.string());
    }
    check(access(target_.c_str(), W_OK) == 0);
  }
  temporary_ = target_.parent_path() /
               fmt::format(".abreast-{}-{:08x}.part", getpid(), std::random_device()());
  file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  check(file_ != nullptr);
  if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), error);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) refuse("write", path_);
}

void OutputFile::write(std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void OutputFile::commit(bool durable) {
  check(std::fflush(file_.get()) == 0);
  if (durable) check(fsync(fileno(file_.get())) == 0);
  check(std::fclose(file_.release()) == 0);
  check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

fs::path library_folder() {
  static const char inside = 0;
  Dl_info self = {};
  dladdr(&inside, &self);
  return fs::path(self.dli_fname).parent_path();
}

void write_into(const fs::path& temporary, Index offset, std::string_view bytes) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(temporary.c_str(), "r+be"));
  if (!file || fseeko(file.get(), offset, SEEK_SET) != 0 ||
      std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0)
    refuse("write", temporary);
}

void write_file(const std::filesystem::path& path, std::string_view bytes, bool durable) {
  OutputFile file(path);
  file.write(bytes);
  file.commit(durable);
}

}  // namespace abreast::detail
