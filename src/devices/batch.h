#pragma once

#include <memory>
#include <vector>

#include "devices/task.h"

namespace abreast::detail {

/// Independent tasks of one form, one for each row. Unlike those of any other task, the rows of its
/// arguments may lie apart.
class Batch final : public Task {
 public:
  /// `layouts` and `rows` are those of the first member's own step.
  Batch(std::vector<std::shared_ptr<const Task>> members, std::vector<Layout> layouts, Index rows)
      : members_(std::move(members)), layouts_(std::move(layouts)), rows_(rows) {}

  std::string name() const override { return members_[0]->name(); }
  void run(const Launch& launch) const override;
  void describe(Fingerprint& form) const override;

 private:
  std::vector<std::shared_ptr<const Task>> members_;
  std::vector<Layout> layouts_;
  Index rows_;
};

/// Runs them in one launch where the device can, and otherwise shares them among its threads.
/// `like` has the layouts and rows of a member; the addresses in it are ignored.
void run_members(const Launch& like, const Members& members);

}  // namespace abreast::detail
