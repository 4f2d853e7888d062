#pragma once

#include <memory>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "support/lru_cache.h"

namespace abreast::detail {

/// The plans of recent runs of calls. A loop makes the same calls on other storages again and
/// again.
class PlanCache {
 public:
  /// As `make_plan`, until the next call. Null for nodes that are not worth keeping a plan for.
  const Plan* find_or_make(std::span<const Node> nodes, const DeviceList& devices);

 private:
  /// All that a plan depends on, with storages numbered in the order of their first use.
  struct Form {
    std::vector<Index> words;
    std::vector<std::shared_ptr<const Task>> tasks;

    bool operator==(const Form& other) const;
  };
  struct Entry {
    Plan plan;
    std::vector<std::pair<Storage**, std::size_t>> storage_numbers;
    std::vector<std::pair<Index*, Index>> offset_numbers;
  };

  bool describe(std::span<const Node> nodes, const DeviceList& devices);
  Entry make_entry(std::span<const Node> nodes, const DeviceList& devices);

  // Of the last call. They are members only to keep their memory.
  Form form_;
  StorageNumbers storages_;
  Roaming roaming_;

  LruCache<Form, Entry, 16> entries_;
};

}  // namespace abreast::detail
