#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "abreast/custom_kernel.h"
#include "devices/kernel.h"

namespace abreast::detail {

/// A custom kernel's definition, and what its calls share.
class CustomCode {
 public:
  explicit CustomCode(CustomKernel::Definition given);

  const CustomKernel::Definition definition;
  const std::string source_digest;
  /// Tells apart the kernels of one process. Equal source text has one.
  const std::uint64_t identity;
  /// On one thread of the CPU, as last measured; 0 before.
  std::atomic<double> seconds_per_row = 0;

  bool calls_back() const { return definition.cpu || definition.launch || definition.setup; }
  /// Returns false if that has been done before.
  bool set_up_on(const Device& device, const Site& site);
  std::any& state_on(const Device& device) { return entry_of(device).value; }

 private:
  struct State {
    std::mutex mutex;  // held while it is made
    bool is_made = false;
    std::any value;
  };

  State& entry_of(const Device& device);

  std::mutex mutex_;  // guards the map, whose entries stay in place
  std::map<const Device*, State> states_;
};

/// One call of a custom kernel.
class CustomTask final : public Task {
 public:
  struct Parameter {
    KernelArgument::Role role;
    DType dtype;
    Shape shape = {};  ///< as it was given
    Index halo = 0;
    std::optional<std::size_t> argument =
        std::nullopt;  ///< of a launch; none if it has no bytes there
    Constant number = {};
    std::shared_ptr<const void> owner = {};
  };
  using Arguments = SmallVector<Piece::Argument, 8>;

  CustomTask(std::shared_ptr<CustomCode> code, std::vector<Parameter> parameters)
      : code_(std::move(code)), parameters_(std::move(parameters)) {}

  CustomCode& code() const { return *code_; }
  Arguments arguments_for(const Launch& launch, Range rows) const;
  void call_back(const CustomKernel::Callback& callback, const Device& device, const Site& site,
                 Range rows, const Arguments& arguments) const;

  std::string name() const override { return code_->definition.name; }
  void run(const Launch& launch) const override;
  void describe(Fingerprint& form) const override { form.add(code_->identity); }
  bool runs_on(DeviceKind kind) const override;
  bool is_foreign() const override { return true; }

 private:
  std::shared_ptr<CustomCode> code_;
  std::vector<Parameter> parameters_;
};

inline bool goes_by_rows(KernelArgument::Role role) {
  using Role = KernelArgument::Role;
  return role == Role::reads || role == Role::writes || role == Role::updates;
}

inline bool changes(KernelArgument::Role role) {
  using Role = KernelArgument::Role;
  return role == Role::writes || role == Role::updates || role == Role::accumulates ||
         role == Role::shares;
}

extern Runners<CustomTask> custom_runners;

}  // namespace abreast::detail
