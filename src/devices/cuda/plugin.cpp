#include "devices/cuda/plugin.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "abreast/embedding.h"
#include "support/fail.h"
#include "support/file.h"
#include "support/fork.h"

namespace abreast::detail {

namespace fs = std::filesystem;

namespace {

std::atomic<int> generation_at_start = -1;

std::atomic<const std::vector<fs::path>*> preferred_folders = nullptr;

/// The plug-in then finds these by their names. Each comes after those that it needs.
void load_preferred_libraries() {
  const std::vector<fs::path>* folders = preferred_folders;
  if (folders == nullptr) return;
  for (const char* name : std::initializer_list<const char*>{ABREAST_CUDA_LIBRARIES}) {
    if (dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != nullptr) continue;
    for (const fs::path& folder : *folders) {
      if (dlopen((folder / name).c_str(), RTLD_LAZY) != nullptr) break;
    }
  }
}

const CudaPlugin* load_plugin() {
  const fs::path path = library_folder() / "libabreast_cuda.so";
  if (!fs::exists(path)) {
    fail(Error::Kind::device, "this Abreast was built without the CUDA toolkit");
  }
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    fail(Error::Kind::device, "no NVIDIA driver is installed (libcuda.so.1 was not found)");
  }
  load_preferred_libraries();
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  void* entry = library != nullptr ? dlsym(library, "abreast_cuda_plugin") : nullptr;
  if (entry == nullptr) {
    fail(Error::Kind::device, "the CUDA plug-in did not load: {}",
         dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps the message for each thread
  }
  return reinterpret_cast<const CudaPlugin* (*)()>(entry)();
}

struct Cuda {
  Cuda() {
    try {
      plugin = load_plugin();
      generation_at_start = fork_generation();
      cards = plugin->list();
    } catch (const Error& error) {
      failure = error.what();
      const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
      const bool all_hidden = visible != nullptr && (*visible == '\0' || *visible == '-');
      for (int i = 0, count = all_hidden ? 0 : count_nvidia_cards("/"); i < count; ++i) {
        cards.push_back({.name = fmt::format("cuda{}", i),
                         .kind = "cuda",
                         .model = "NVIDIA GPU",
                         .unusable = failure});
      }
    }
  }

  const CudaPlugin* plugin = nullptr;
  std::vector<DeviceInfo> cards;
  std::string failure;
};

const Cuda& cuda() {
  static const auto* const instance = new Cuda;
  return *instance;
}

/// Throws unless that card can be used.
const CudaPlugin& plugin_for(int ordinal, std::string_view name) {
  const std::vector<DeviceInfo> cards = list_gpus();
  std::string reason = cuda().failure;
  if (ordinal >= 0 && std::cmp_less(ordinal, cards.size())) {
    reason = cards[ordinal].unusable;
  } else if (reason.empty()) {
    reason = fmt::format("this process sees {} GPU{}", cards.size(), cards.size() == 1 ? "" : "s");
  }
  if (!reason.empty()) fail(Error::Kind::device, "{} cannot be used: {}", name, reason);
  return *cuda().plugin;
}

}  // namespace

bool gpus_lost_in_fork() {
  const int generation = generation_at_start.load(std::memory_order_relaxed);
  return generation >= 0 && generation != fork_generation();
}

std::vector<DeviceInfo> list_gpus() {
  std::vector<DeviceInfo> cards = cuda().cards;
  if (gpus_lost_in_fork()) {
    for (DeviceInfo& card : cards) card.unusable = lost_in_fork_reason;
  }
  return cards;
}

Device& open_gpu(const GpuRequest& request) {
  return *plugin_for(request.ordinal, request.name).open(request);
}

Grain grain_of_gpu(int ordinal) {
  return plugin_for(ordinal, fmt::format("cuda{}", ordinal)).grain(ordinal);
}

int count_nvidia_cards(const std::string& root) {
  const auto first_word = [](const fs::path& path) {
    std::string word;
    std::ifstream(path) >> word;
    return word;
  };
  int count = 0;
  std::error_code no_bus;
  for (const fs::path& slot :
       fs::directory_iterator(fs::path(root) / "sys/bus/pci/devices", no_bus)) {
    const bool is_display_controller = first_word(slot / "class").starts_with("0x03");
    if (is_display_controller && first_word(slot / "vendor") == "0x10de") ++count;
  }
  return count;
}

}  // namespace abreast::detail

void abreast::prefer_cuda_libraries(std::vector<std::filesystem::path> folders) {
  detail::preferred_folders = new std::vector(std::move(folders));
}
