#pragma once

#include "fft/transform.h"

namespace abreast::detail {

/// One transform over two or three axes, whose rows are those of the first. Each device transforms
/// its slab along the other axes. The devices then trade slabs for columns, and back again.
class SlabTransform final : public Task {
 public:
  explicit SlabTransform(Transform whole) : whole_(std::move(whole)) {}

  std::string name() const override { return whole_.name(); }
  void run(const Launch& launch) const override;
  void describe(Fingerprint& form) const override { whole_.describe(form); }
  Teamwork teamwork() const override { return Teamwork::any_devices; }

 private:
  Transform whole_;
};

}  // namespace abreast::detail
