#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "abreast/shape.h"

// Files whose errors name the file and the cause.
namespace abreast::detail {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

class InputFile {
 public:
  /// Only a regular file is accepted, so that its size is known before anything is allocated.
  explicit InputFile(std::filesystem::path path);

  Index bytes_left() const { return bytes_left_; }
  void read(void* destination, Index bytes);
  std::string read(Index bytes);
  void skip(Index bytes);

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, CloseFile> file_;
  Index bytes_left_ = 0;
};

/// Written under a temporary name and moved into place by `commit`, so that a reader finds the old
/// file or the new one, whole.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// For a library that writes by name. It must close the file before `commit`.
  const std::filesystem::path& temporary() const { return temporary_; }
  /// `durable` waits for the disk, so that not even a power cut leaves half a file.
  void commit(bool durable);

 private:
  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, CloseFile> file_;
};

/// Where this library lies, and so its plug-ins.
std::filesystem::path library_folder();

/// For a part of another process's `OutputFile`. This waits for the disk.
void write_into(const std::filesystem::path& temporary, Index offset, std::string_view bytes);

/// An `OutputFile` that is written in one piece.
void write_file(const std::filesystem::path& path, std::string_view bytes, bool durable);

}  // namespace abreast::detail
