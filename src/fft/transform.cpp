#include "fft/transform.h"

#include "fft/slabs.h"
#include "support/layout.h"

namespace abreast::detail {

constinit Runners<Transform> transform_runners(run_transform_on_cpu);

Index Transform::elements(std::size_t argument) const {
  const Index signal = product(form_.lengths);
  const Index last = form_.lengths.back();
  // The spectrum of a real signal keeps half of the last axis.
  return is_real(1 - argument) ? signal / last * (last / 2 + 1) : signal;
}

Index Transform::bytes(std::size_t argument) const {
  return elements(argument) * (form_.single_precision ? 4 : 8) * (is_real(argument) ? 1 : 2);
}

IndexSpace Transform::batch(const Launch& launch) const {
  const Layout& output = *launch.arguments[1].layout;
  return IndexSpace::leading(launch.arguments, output.shape, output.rank() - form_.lengths.size());
}

std::string Transform::name() const {
  constexpr const char* kinds[] = {"fft", "ifft", "rfft", "irfft"};
  constexpr const char* ranks[most_axes] = {"", "2", "n"};
  return std::string(kinds[static_cast<int>(form_.kind)]) + ranks[form_.lengths.size() - 1];
}

void Transform::run(const Launch& launch) const { transform_runners(*this, launch); }

void Transform::describe(Fingerprint& form) const {
  form.add(form_.kind);
  for (const Index length : form_.lengths) form.add(length);
}

std::shared_ptr<const Task> Transform::by_slabs() const {
  return form_.lengths.size() > 1 ? std::make_shared<SlabTransform>(*this) : nullptr;
}

bool Transform::batches_with(const Task& other) const {
  const auto* transform = dynamic_cast<const Transform*>(&other);
  return transform != nullptr && form_ == transform->form_;
}

}  // namespace abreast::detail
