#include "devices/cpu/limits.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>
#include <thread>

#include "devices/node_share.h"
#include "support/range.h"
#include "support/units.h"

namespace abreast::detail {

namespace fs = std::filesystem;

namespace {

/// The `position`th number in a file, or 0 if there is none: "no limit" is "max" or -1.
Index positive_number(const fs::path& path, int position = 0) {
  std::ifstream file(path);
  Index number = 0;
  for (int i = 0; i <= position; ++i) file >> number;
  return file ? std::max<Index>(number, 0) : 0;
}

void apply_group(HostLimits& limits, const fs::path& group) {
  const auto apply_quota = [&](Index quota, Index period) {
    if (quota == 0 || period == 0) return;
    limits.threads = static_cast<int>(std::min<Index>(limits.threads, divide_up(quota, period)));
  };
  apply_quota(positive_number(group / "cpu.max"), positive_number(group / "cpu.max", 1));
  apply_quota(positive_number(group / "cpu.cfs_quota_us"),
              positive_number(group / "cpu.cfs_period_us"));
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const Index bytes = positive_number(group / name); bytes > 0) {
      limits.memory = std::min(limits.memory, bytes);
    }
  }
}

/// A line such as "SwapFree: 12 kB" of a file under /proc.
std::optional<Index> bytes_listed(const char* path, std::string_view label) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (Index kibibytes = 0; word == label && file >> kibibytes) return kibibytes * 1024;
  }
  return std::nullopt;
}

int allowed_cores() {
  cpu_set_t mask;
  // The call fails on machines with more cores than the mask has bits.
  if (sched_getaffinity(getpid(), sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

HostLimits within_cgroups(HostLimits limits, const fs::path& root) {
  // Each line is "id:controllers:path"; version 2 names no controllers.
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    // The limits of all enclosing groups hold too.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    apply_group(limits, group);
    for (const fs::path& part : fs::path(path).relative_path()) apply_group(limits, group /= part);
  }
  return limits;
}

Index host_memory_left() {
  const Index limit = host_limits().memory;
  return std::min(limit - bytes_listed("/proc/self/status", "RssAnon:").value_or(0),
                  bytes_listed("/proc/meminfo", "MemAvailable:").value_or(limit) +
                      bytes_listed("/proc/meminfo", "SwapFree:").value_or(0));
}

bool host_has_room(Index bytes) {
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) return false;
  munmap(block, bytes);
  return bytes < 64 * MiB || bytes <= host_memory_left();
}

const HostLimits& host_limits() {
  static const HostLimits limits = [] {
    const HostLimits of_group = within_cgroups(
        {std::numeric_limits<int>::max(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)}, "/");
    return HostLimits{threads_of_rank(launcher(), allowed_cores(), of_group.threads),
                      of_group.memory};
  }();
  return limits;
}

}  // namespace abreast::detail
