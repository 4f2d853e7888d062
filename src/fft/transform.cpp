#include "fft/transform.h"

#include "fft/cuda/route_call.h"
#include "fft/slabs.h"
#include "support/layout.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {

namespace {

bool wants_route(const Launch& launch) {
  return launch.device.kind() == DeviceKind::cuda || !settings().dump_kernels.empty();
}

bool try_route(std::span<const Pipeline::Stage> stages, const Launch& launch,
               const Members& members) {
  std::optional<RouteCall> call = RouteCall::of(stages, launch, members);
  if (call && !settings().dump_kernels.empty()) dump_source(call->source());
  return call && launch.device.kind() == DeviceKind::cuda && try_route_on_gpu(*call, launch);
}

}  // namespace

constinit Runners<Transform> transform_runners(run_transform_on_cpu);
constinit RouteRunner try_route_on_gpu = nullptr;

Transform::Transform(Form form)
    : form_(std::move(form)), carries_(!is_real(0) && !is_real(1) && Tiling::serves(form_)) {}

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

bool Transform::try_alone(const Launch& launch, const Members& members) const {
  // With no riders, and a series that cuFFT can take, the gain is in planes that stay in the cache.
  const bool may_gain = members.size() > 0 || (form_.lengths.size() > 1 && bytes(0) <= 4 * MiB);
  if (!carries_ || !may_gain || !wants_route(launch)) return false;
  Pipeline::Stage stage = {{std::shared_ptr<void>(), this}, {}};
  for (std::size_t i = 0; i < 2; ++i) {
    stage.operands.emplace_back(*launch.arguments[i].layout, i, false, i == 1).layout.offset = 0;
  }
  return try_route({&stage, 1}, launch, members);
}

void Transform::run(const Launch& launch) const {
  if (!try_alone(launch, {})) transform_runners(*this, launch);
}

bool Transform::try_to_run_together(const Launch& first, const Members& members) const {
  return try_alone(first, members) || transform_runners(*this, first, members);
}

bool Transform::carries_on_with(const Task& later) const {
  const auto* transform = dynamic_cast<const Transform*>(&later);
  return transform != nullptr && carries_ && transform->carries_ &&
         form_.lengths == transform->form_.lengths &&
         form_.single_precision == transform->form_.single_precision;
}

bool Transform::try_to_carry(const Pipeline& pipeline, const Launch& launch,
                             const Members& members) const {
  return wants_route(launch) && try_route(pipeline.stages(), launch, members);
}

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
