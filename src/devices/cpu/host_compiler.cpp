#include "devices/cpu/host_compiler.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ranges>
#include <set>
#include <vector>

#include "devices/cpu/tile_loops.h"
#include "devices/kernel_text.h"
#include "kernel_headers.h"
#include "support/disk_cache.h"
#include "support/fail.h"
#include "support/file.h"
#include "support/fork.h"
#include "support/scope_exit.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

/// A file with no name, so that nothing is left behind if the program ends first.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {})
      : descriptor_(memfd_create("abreast", MFD_CLOEXEC)) {
    if (descriptor_ < 0 || write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes)) {
      close(descriptor_);
      fail(Error::Kind::file, "a file in memory could not be made");
    }
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  std::string contents() const {
    InputFile file(path());
    return file.read(file.bytes_left());
  }

 private:
  int descriptor_;
};

void append_with_headers(std::string& whole, std::string_view text,
                         std::set<std::string_view>& seen) {
  constexpr std::string_view include = "#include \"";
  for (const auto piece : std::views::split(text, '\n')) {
    const std::string_view line(piece);
    if (line.starts_with(include)) {
      const std::string_view name = line.substr(include.size(), line.size() - include.size() - 1);
      const auto place = std::ranges::find(kernel_header_names, name) - kernel_header_names.begin();
      if (seen.insert(name).second) append_with_headers(whole, kernel_header_texts.at(place), seen);
    } else if (line != "#pragma once") {
      (whole += line) += '\n';
    }
  }
}

/// All that the code depends on.
std::string whole_text(const std::string& source) {
  std::string whole;
  std::set<std::string_view> seen;
  append_with_headers(whole, source, seen);
  return fmt::format("{}// {}\n", whole, tile_loops().options);
}

std::string compile(const std::string& text) {
  const MemoryFile source(text);
  const MemoryFile library;
  const MemoryFile messages;
  const std::string& compiler = settings().compiler;
  const char* contraction =
      text.starts_with(inexact_mark) ? "-ffp-contract=fast" : "-ffp-contract=off";
  std::vector<std::string> words = {compiler,      "-std=c++17", contraction,   "-shared",
                                    "-fPIC",       "-pipe",      "-w",          "-xc++",
                                    source.path(), "-o",         library.path()};
  for (const auto word : std::views::split(std::string_view(tile_loops().options), ' '))
    words.emplace_back(std::string_view(word));
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const ScopeExit destroy([&] { posix_spawn_file_actions_destroy(&actions); });
  for (const int kept : {source.descriptor(), library.descriptor()})
    posix_spawn_file_actions_adddup2(&actions, kept, kept);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, messages.descriptor(), output);
  pid_t child = 0;
  if (const int error =
          posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ))
    fail(Error::Kind::device, "{} did not start: {}", compiler,
         std::generic_category().message(error));
  // If the program reaps its children itself, there is no status, but the wait still holds.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  std::string code = library.contents();
  if (status == 0 && !code.empty()) return code;
  const std::string said = messages.contents();
  fail(Error::Kind::device, "{} failed: {}", compiler, said.substr(0, said.find('\n')));
}

const void* load(const std::string& code, const char* symbol) {
  const MemoryFile file(code);
  // The loader knows a library by its path, and a descriptor's number will be used again.
  static std::atomic<std::size_t> loaded = 0;
  const std::string path = std::string(++loaded, '/') + file.path();
  const PostponeFork no_fork;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* address = library != nullptr ? dlsym(library, symbol) : nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
  if (address == nullptr) fail(Error::Kind::device, "compiled code did not load: {}", dlerror());
  return address;
}

}  // namespace

const void* find_compiled(const std::string& source, const char* symbol) {
  const std::optional<std::string> code = DiskCache::of_user("cpu").find(whole_text(source));
  return code ? load(*code, symbol) : nullptr;
}

const void* compile_for_host(const std::string& source, const char* symbol) {
  const std::string text = whole_text(source);
  return load(DiskCache::of_user("cpu").find_or_make(text, [&] { return compile(text); }), symbol);
}

}  // namespace abreast::detail
