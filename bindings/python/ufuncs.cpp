// NumPy's ufuncs on our arrays: `numpy.sin(x)`, and `ndarray + x`.

#include <nanobind/stl/string.h>

#include <algorithm>
#include <string>
#include <vector>

#include "abreast/detail/numpy_names.h"
#include "module.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

std::string standard_name(const std::string& name) {
  for (const auto& [numpy, standard] : detail::numpy_names) {
    if (name == numpy) return standard;
  }
  return name;
}

/// No value for a call that the library has no equal of.
std::optional<nb::object> run_here(nb::handle ufunc, const std::string& method,
                                   const nb::args& inputs, const nb::kwargs& options) {
  const auto name = nb::cast<std::string>(ufunc.attr("__name__"));
  if (!nb::getattr(nb::module_::import_("numpy"), name.c_str(), nb::none()).is(ufunc)) return {};
  if (name == "add" && method == "at" && handle_in(inputs[0]) != nullptr) {
    scatter_add(to_array(inputs[0]), to_selectors(inputs[1]), to_operand(inputs[2]));
    return nb::none();
  }

  const nb::object out = options.contains("out") ? options["out"][0] : nb::none();
  const bool has_other_options = options.size() > (options.contains("out") ? 1 : 0);
  std::vector<nb::handle> operands;
  for (const nb::handle input : inputs) operands.push_back(input);
  if (method != "__call__" || has_other_options || (!out.is_none() && handle_in(out) == nullptr) ||
      !std::ranges::all_of(operands, is_operand)) {
    return {};
  }
  if (name == "matmul") return deliver(matmul(to_array(inputs[0]), to_array(inputs[1])), out);
  if (const std::optional<Op> op = find_op(standard_name(name)))
    return deliver(apply_to_all(*op, operands), out);
  return {};
}

nb::object for_numpy(nb::handle object, bool written) {
  const Handle* handle = handle_in(object);
  if (handle == nullptr) return nb::borrow(object);
  return to_numpy(handle->array, written ? Copy(false) : Copy());
}

Anything run_ufunc(const Handle& /*self*/, nb::handle ufunc, const std::string& method,
                   const nb::args& inputs, const nb::kwargs& options) {
  try {
    if (std::optional<nb::object> result = run_here(ufunc, method, inputs, options)) return *result;
  } catch (const Error& error) {
    // NumPy takes more dtypes.
    if (error.kind() != Error::Kind::type) throw;
  }
  nb::list arguments;
  for (const nb::handle input : inputs)
    arguments.append(for_numpy(input, method == "at" && arguments.empty()));
  if (options.contains("where")) options["where"] = for_numpy(options["where"], false);
  const nb::tuple outputs(options.get("out", nb::tuple()));
  if (!outputs.empty()) {
    nb::list views;
    for (const nb::handle output : outputs) views.append(for_numpy(output, true));
    options["out"] = nb::tuple(views);
  }
  const nb::object result = ufunc.attr(method.c_str())(*arguments, **options);
  return outputs.size() == 1 ? nb::borrow(outputs[0]) : result;
}

}  // namespace

void bind_ufuncs(Module& m) {
  m.array.def("__array_ufunc__", run_ufunc, "ufunc"_a, "method"_a, "inputs"_a, "options"_a,
              "Records a ufunc that Abreast has, and has NumPy run any other on the host.");
}

}  // namespace abreast::python
