#include "abreast/fft.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "distributed/cuts.h"
#include "fft/mirrored.h"
#include "fft/transform.h"
#include "graph/build.h"
#include "graph/stand_in.h"

namespace abreast::fft {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

using Kind = Transform::Kind;

DType complex_type(DType dtype) {
  return real_type(dtype) == DType::float32 ? DType::complex64 : DType::complex128;
}

/// Crops, or pads with zeros.
Array resized(Array x, const Shape& shape) {
  Shape common = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    common[axis] = std::min(shape[axis], x.shape()[axis]);
  }
  View kept = std::move(x).view();
  kept.shape = common;
  if (common == shape) return Array(std::move(kept));
  Array padded(new_view(shape, kept.dtype, memory_order(kept), "fft"));
  if (spans_ranks(kept)) let_span(padded.view());
  assign(padded, 0);
  View corner = padded.view();
  corner.shape = common;
  record_copy(std::move(corner), {std::move(kept)});
  return padded;
}

bool stays_on_the_host() {
  const DeviceList& devices = Queue::of_this_thread().devices();
  return devices.is_host_alone() && !devices.may_grow();
}

/// Over at most three axes. A real transform halves the last of them; `signal` has its full length.
Array record_transform(Array x, Kind kind, const Shape& axes, const Shape& signal) {
  const bool real = kind == Kind::from_real || kind == Kind::to_real;
  Shape order;
  Shape transformed;
  for (const Index axis : memory_order(x.view())) {
    if (!std::ranges::contains(axes, axis)) {
      order.push_back(axis);
    } else if (!real || axis != axes.back()) {
      transformed.push_back(axis);
    }
  }
  if (real) transformed.push_back(axes.back());
  Transform::Form form = {kind, real_type(x.dtype()) == DType::float32, {}};
  for (const Index axis : transformed) {
    order.push_back(axis);
    form.lengths.push_back(signal[axis]);
  }

  const DType spectrum = complex_type(x.dtype());
  Shape shape = signal;
  if (kind == Kind::from_real) shape[axes.back()] = signal[axes.back()] / 2 + 1;
  View result =
      new_view(shape, kind == Kind::to_real ? real_type(spectrum) : spectrum, order, "fft");
  if (result.size() == 0) return Array(std::move(result));
  const bool mirrored = !real && !is_complex(x.dtype()) && stays_on_the_host();
  const View input = converted(
      std::move(x).view(), kind == Kind::from_real || mirrored ? real_type(spectrum) : spectrum,
      order, [&](const Layout& layout) { return is_dense_in(layout, transformed); }, "fft");

  order.erase_if(
      [&](Index axis) { return shape[axis] == 1 && !std::ranges::contains(axes, axis); });
  Queue::of_this_thread().record_new(Node::Kind::call, [&](Node& node) {
    const auto add_port = [&](const View& view, Access access) {
      Port& port = node.ports.emplace_back(View{select_axes(view, order), view.storage}, access);
      if (order.size() == axes.size()) prepend_axis(port.view, 1, 0);
    };
    add_port(input, Access::read);
    add_port(result, Access::write);
    const auto length = static_cast<double>(product(form.lengths));
    node.cost.add_operations(
        spectrum,
        (real || mirrored ? 2.5 : 5) * static_cast<double>(product(signal)) * std::log2(length),
        /*slowness=*/6);
    if (mirrored) {
      node.task = std::make_shared<MirroredTransform>(form);
    } else {
      node.task = std::make_shared<Transform>(std::move(form));
    }
  });
  return Array(std::move(result));
}

Array transform(Array x, Kind kind, const Shape& axes, const Shape& signal);

/// At the lengths that it has.
Array along(Array x, Kind kind, const Shape& axes) {
  const Shape shape = x.shape();
  return transform(std::move(x), kind, axes, shape);
}

/// An axis that is cut among ranks is transformed alone, since the ranks must trade it for another.
Array transform_in_turns(Array x, Kind kind, const Shape& axes, const Shape& signal, Index cut) {
  const Index alone = kind == Kind::to_real ? axes.back() : cut;
  Shape others = axes;
  others.erase_if([&](Index axis) { return axis == alone; });
  if (kind == Kind::to_real)
    return transform(along(std::move(x), Kind::inverse, others), kind, {alone}, signal);
  const Kind second = kind == Kind::from_real ? Kind::forward : kind;
  if (kind == Kind::from_real && cut == axes.back())
    return along(along(std::move(x), kind, {cut}), second, others);
  return along(along(std::move(x), kind, others), second, {cut});
}

Array transform(Array x, Kind kind, const Shape& axes, const Shape& signal) {
  if (axes.size() > 1 && spans_ranks(x.view())) {
    const auto cut = static_cast<Index>(outermost_axis(x.view()).value_or(0));
    if (std::ranges::contains(axes, cut))
      return transform_in_turns(std::move(x), kind, axes, signal, cut);
  }
  if (axes.size() <= Transform::most_axes)
    return record_transform(std::move(x), kind, axes, signal);
  const Shape first(axes.begin(), axes.end() - Transform::most_axes);
  const Shape last(axes.end() - Transform::most_axes, axes.end());
  if (kind == Kind::inverse || kind == Kind::to_real) {
    return record_transform(along(std::move(x), Kind::inverse, first), kind, last, signal);
  }
  return along(record_transform(std::move(x), kind, last, signal), Kind::forward, first);
}

/// `default_count` is how many of the last axes are meant if neither axes nor lengths are given.
Shape chosen_axes(const Array& x, const OptionsN& options, Index default_count,
                  std::string_view name) {
  Shape axes;
  if (options.axes.listed()) {
    axes = checked_axes(options.axes, x.ndim(), name);
  } else {
    const Index count = options.s.empty() ? default_count : std::ssize(options.s);
    if (count > x.ndim()) {
      fail(Error::Kind::value, "{}: the array needs at least {} axes, and has the shape {}", name,
           count, to_string(x.shape()));
    }
    for (Index axis = x.ndim() - count; axis < x.ndim(); ++axis) axes.push_back(axis);
  }
  if (axes.empty()) fail(Error::Kind::value, "{}: there is no axis to transform", name);
  if (!options.s.empty() && options.s.size() != axes.size()) {
    fail(Error::Kind::value, "{}: the lengths {} do not match the axes {}", name,
         to_string(options.s), to_string(axes));
  }
  return axes;
}

Array normalised_transform(Array&& x, Kind kind, const OptionsN& options, Index default_count,
                           std::string_view name) {
  require_value(x, name);
  if (kind == Kind::from_real && is_complex(x.dtype())) {
    fail(Error::Kind::type, "{} takes real values, not {}", name, to_string(x.dtype()));
  }
  const Shape axes = chosen_axes(x, options, default_count, name);
  Shape signal = x.shape();
  if (kind == Kind::to_real) signal[axes.back()] = 2 * (signal[axes.back()] - 1);
  double length = 1;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!options.s.empty()) signal[axes[i]] = options.s[i];
    if (signal[axes[i]] < 1) {
      fail(Error::Kind::value, "{}: the length along axis {} is {}, and must be at least 1", name,
           axes[i], signal[axes[i]]);
    }
    length *= static_cast<double>(signal[axes[i]]);
  }
  Shape input = signal;
  if (kind == Kind::to_real) input[axes.back()] = signal[axes.back()] / 2 + 1;

  Array sums = transform(resized(std::move(x), input), kind, axes, signal);
  const bool inverse = kind == Kind::inverse || kind == Kind::to_real;
  if (options.norm == (inverse ? Norm::forward : Norm::backward)) return sums;
  // Scaling the input could join its formula for nothing, but small values would underflow.
  return std::move(sums) * (1 / (options.norm == Norm::ortho ? std::sqrt(length) : length));
}

OptionsN along_one_axis(const Options& options) {
  return {options.n ? Shape{*options.n} : Shape(), options.axis, options.norm};
}

}  // namespace

#define ABREAST_TRANSFORMS(name, kind)                                                  \
  Array name(Array x, const Options& options) {                                         \
    return normalised_transform(std::move(x), kind, along_one_axis(options), 1, #name); \
  }                                                                                     \
  Array name##2(Array x, const OptionsN& options) {                                     \
    return normalised_transform(std::move(x), kind, options, 2, #name "2");             \
  }                                                                                     \
  Array name##n(Array x, const OptionsN& options) {                                     \
    const Index rank = x.ndim();                                                        \
    return normalised_transform(std::move(x), kind, options, rank, #name "n");          \
  }
ABREAST_TRANSFORMS(fft, Kind::forward)
ABREAST_TRANSFORMS(ifft, Kind::inverse)
ABREAST_TRANSFORMS(rfft, Kind::from_real)
ABREAST_TRANSFORMS(irfft, Kind::to_real)
#undef ABREAST_TRANSFORMS

}  // namespace abreast::fft
