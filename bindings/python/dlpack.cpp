// DLPack's negotiation. nanobind makes and reads the capsules.

#include "dlpack.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <vector>

#include "module.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

using Pair = std::pair<int, int>;

constexpr int on_host = nb::device::cpu::value;
constexpr int on_gpu = nb::device::cuda::value;

nb::dlpack::dtype dlpack_type(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_complex(dtype) ? Code::Complex : Code::Float;
  if (is_integer(dtype)) code = is_signed_integer(dtype) ? Code::Int : Code::UInt;
  if (dtype == DType::boolean) code = Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

DType dtype_for(nb::dlpack::dtype type, nb::handle producer) {
  for (int i = 0; i < dtype_count; ++i) {
    if (dlpack_type(static_cast<DType>(i)) == type) return static_cast<DType>(i);
  }
  nb::raise_type_error("the dtype %s is not one of Abreast's",
                       nb::str(nb::getattr(producer, "dtype", nb::none())).c_str());
}

Pair device_for(Gpu gpu) { return {gpu ? on_gpu : on_host, gpu.value_or(0)}; }

Gpu gpu_for(Pair device) {
  const auto [type, number] = device;
  if (type == on_gpu || type == nb::device::cuda_managed::value) return number;
  if (type == on_host || type == nb::device::cuda_host::value) return std::nullopt;
  throw nb::buffer_error("the DLPack device is neither the host nor a CUDA GPU");
}

nb::object request_capsule(nb::handle producer, Gpu gpu) {
  const nb::dict options;
  // The legacy default stream. Each use of the memory waits for the whole GPU, and so for that too.
  if (gpu) options["stream"] = 1;
  try {
    return producer.attr("__dlpack__")(**options, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return producer.attr("__dlpack__")(**options);
}

template <class... Access>
nb::object capsule_of(const Array& x, Gpu gpu, nb::handle version) {
  std::shared_ptr<void> first = expose(x, gpu);
  void* data = first.get();
  const std::vector<std::size_t> shape(x.shape().begin(), x.shape().end());
  const auto [type, number] = device_for(gpu);
  nb::ndarray<nb::array_api, Access...> tensor(data, shape.size(), shape.data(),
                                               keeper_of(std::move(first)), x.strides().data(),
                                               dlpack_type(x.dtype()), type, number);
  return tensor.cast().attr("__dlpack__")("max_version"_a = version);
}

nb::object export_capsule(const Handle& self, nb::handle stream, std::optional<Pair> version,
                          std::optional<Pair> device, Copy copy) {
  Array x = self.array;
  const Gpu holder = whereabouts(x);
  // One look, since other threads may begin or end their sharing at any time.
  const std::optional<Gpu> home = where_shared(x);
  const Gpu gpu = home.value_or(holder);
  const bool pinned = home.has_value();
  // A consumer of GPU memory names a stream. NumPy names none, and takes only the host's.
  const Gpu wanted = device ? gpu_for(*device) : stream.is_none() && !pinned ? Gpu() : gpu;
  const bool can_say_read_only = version && version->first >= 1;
  // PyTorch aborts on negative strides.
  const bool runs_backward = std::ranges::any_of(x.strides(), [](Index s) { return s < 0; });
  const bool must_copy = (pinned && wanted != gpu) || (!x.writable() && !can_say_read_only);
  if (must_copy && copy == false) {
    throw nb::buffer_error("the array is shared on another device, or read-only: it needs a copy");
  }
  if (must_copy || copy.value_or(runs_backward)) x = abreast::copy(std::move(x));
  return (x.writable() ? capsule_of<> : capsule_of<nb::ro>)(x, wanted, nb::cast(version));
}

}  // namespace

Gpu gpu_of(nb::handle producer) {
  const nb::tuple device(producer.attr("__dlpack_device__")());
  return gpu_for({static_cast<int>(to_index(device[0])), static_cast<int>(to_index(device[1]))});
}

ForeignArray from_dlpack(nb::handle producer) {
  const Gpu gpu = gpu_of(producer);
  const nb::object capsule = request_capsule(producer, gpu);
  // The older kind of capsule cannot say whether it may be written, and JAX's may not.
  nb::ndarray<> for_writing;
  const bool writable = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0 &&
                        nb::try_cast(capsule, for_writing);
  using Tensor = nb::ndarray<nb::ro>;
  const auto tensor =
      std::make_shared<Tensor>(writable ? Tensor(for_writing) : nb::cast<Tensor>(capsule));
  return {.first = const_cast<void*>(tensor->data()),
          .dtype = dtype_for(tensor->dtype(), producer),
          .shape = {tensor->shape_ptr(), tensor->shape_ptr() + tensor->ndim()},
          .strides = {tensor->stride_ptr(), tensor->stride_ptr() + tensor->ndim()},
          .gpu = gpu,
          .writable = writable,
          .owner = tensor};
}

void bind_dlpack(Module& m) {
  m.array
      .def("__dlpack__", export_capsule, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Finishes the work on the array, and shares it as a DLPack capsule.")
      .def(
          "__dlpack_device__",
          [](const Handle& self) { return device_for(whereabouts(self.array)); },
          "Finishes the work on the array, and gives the device that holds it.");
  m.def(
      "from_dlpack",
      [](nb::handle x, Copy copy) -> Handle {
        if (!nb::hasattr(x, "__dlpack__"))
          nb::raise_type_error("a %s has no __dlpack__; use asarray", nb::inst_name(x).c_str());
        return {to_array(x, {}, copy.value_or(false))};
      },
      "x"_a, nb::kw_only(), "copy"_a = nb::none(),
      "An array over another library's memory, on the host or a GPU.\n\n"
      "Each operation on it finishes before it returns, so none is fused. With `copy=True` the "
      "array is Abreast's own, and as fast as any other.");
}

}  // namespace abreast::python
