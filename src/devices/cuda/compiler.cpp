#include "devices/cuda/compiler.h"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>
#include <vector>

#include "devices/kernel_text.h"
#include "kernel_headers.h"
#include "support/disk_cache.h"
#include "support/fail.h"
#include "support/preparation.h"

namespace abreast::detail {
namespace {

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) fail(Error::Kind::device, "NVRTC: {}", nvrtcGetErrorString(result));
}

std::vector<int> architectures() {
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> list(count);
  check(nvrtcGetSupportedArchs(list.data()));
  return list;
}

struct DestroyProgram {
  void operator()(nvrtcProgram program) const { nvrtcDestroyProgram(&program); }
};

std::string output(nvrtcProgram program, decltype(nvrtcGetPTXSize) get_size,
                   decltype(nvrtcGetPTX) get) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

std::string compile(const std::string& source, const std::vector<const char*>& options,
                    bool machine_code, Author author) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", kernel_header_texts.size(),
                           kernel_header_texts.data(), kernel_header_names.data()));
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram> owner(program);
  if (nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    fail(author == Author::user ? Error::Kind::value : Error::Kind::device,
         "NVRTC could not compile a kernel:\n{}",
         output(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog)
             .c_str());  // NOLINT(readability-redundant-string-cstr): drops the final 0
  }
  return machine_code ? output(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                      : output(program, nvrtcGetPTXSize, nvrtcGetPTX);
}

/// Changes with the compiler and with the headers.
const std::string& toolchain_key() {
  static const auto* const key = [] {
    int major = 0;
    int minor = 0;
    check(nvrtcVersion(&major, &minor));
    std::string text = fmt::format("{}.{}", major, minor);
    for (const char* header : kernel_header_texts) text += header;
    return new std::string(digest(text));
  }();
  return *key;
}

}  // namespace

int oldest_architecture() { return std::ranges::min(architectures()); }

std::string compile_for_gpu(const std::string& source, int architecture, Author author) {
  // For a card that this NVRTC does not know, the driver finishes the job from PTX.
  int known = 0;
  for (const int candidate : architectures()) {
    if (candidate <= architecture) known = std::max(known, candidate);
  }
  const bool machine_code = known == architecture;
  const std::string target = fmt::format("-arch={}_{}", machine_code ? "sm" : "compute", known);
  // Division and square roots round correctly and subnormals are kept, by default.
  std::vector<const char*> options = {target.c_str(), "-std=c++20", "-default-device"};
  if (author == Author::abreast) {
    options.push_back(source.starts_with(inexact_mark) ? "-fmad=true" : "-fmad=false");
    options.push_back("-minimal");
  }

  std::string key = toolchain_key() + source;
  for (const char* option : options) key += option;
  return DiskCache::of_user("kernels").find_or_make(key, [&] {
    ++Preparation::so_far().compiles;
    return compile(source, options, machine_code, author);
  });
}

}  // namespace abreast::detail
