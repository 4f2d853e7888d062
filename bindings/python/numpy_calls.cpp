// NumPy's own functions on our arrays: `numpy.sin(x)`, `ndarray + x`, `numpy.median(x)`.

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
    scatter_add(to_destination(inputs[0]), to_selectors(inputs[1]), to_operand(inputs[2]));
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
    return deliver_stretched(apply_to_all(*op, operands), out);
  return {};
}

nb::object for_numpy(nb::handle object) {
  return handle_in(object) != nullptr ? object.attr("__array__")() : nb::borrow(object);
}

nb::tuple all_for_numpy(nb::handle objects) {
  nb::list list;
  for (const nb::handle object : objects) list.append(for_numpy(object));
  return nb::tuple(list);
}

nb::dict options_for_numpy(const nb::dict& options) {
  nb::dict converted;
  for (const auto [key, value] : options) {
    converted[key] = PyTuple_CheckExact(value.ptr()) ? all_for_numpy(value) : for_numpy(value);
  }
  return converted;
}

Anything run_ufunc(const Handle& /*self*/, nb::handle ufunc, const std::string& method,
                   const nb::args& inputs, const nb::kwargs& options) {
  try {
    if (std::optional<nb::object> result = run_here(ufunc, method, inputs, options)) return *result;
  } catch (const Error& error) {
    // NumPy takes more dtypes.
    if (error.kind() != Error::Kind::type) throw;
  }
  const nb::object result =
      ufunc.attr(method.c_str())(*all_for_numpy(inputs), **options_for_numpy(options));
  const nb::tuple outputs(options.get("out", nb::tuple()));
  return outputs.size() == 1 ? nb::borrow(outputs[0]) : result;
}

Anything run_function(const Handle& /*self*/, nb::handle function, nb::handle types,
                      const nb::tuple& arguments, const nb::dict& options) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  const nb::object ndarray = numpy.attr("ndarray");
  for (const nb::handle type : types) {
    if (!type.is(nb::handle(array_type)) && PyObject_IsSubclass(type.ptr(), ndarray.ptr()) != 1)
      return nb::not_implemented();
  }
  const auto run = [&](const nb::tuple& positional, const nb::dict& named) {
    return numpy.attr("empty")(0).attr("__array_function__")(function, nb::make_tuple(ndarray),
                                                             positional, named);
  };
  // NumPy passes such a call on to our method of that name, which may lack an option such as
  // `where`.
  if (nb::hasattr(array_type, function.attr("__name__")) && !arguments.empty() &&
      handle_in(arguments[0]) != nullptr) {
    try {
      return run(arguments, options);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_TypeError)) throw;
    }
  }
  return run(all_for_numpy(arguments), options_for_numpy(options));
}

}  // namespace

void bind_numpy_calls(Module& m) {
  m.array.def("__array_function__", run_function, "function"_a, "types"_a, "arguments"_a,
              "options"_a,
              "Has NumPy call the method of that name, or else work on the elements on the host.");
  m.array.def("__array_ufunc__", run_ufunc, "ufunc"_a, "method"_a, "inputs"_a, "options"_a,
              "Records a ufunc that Abreast has, and has NumPy run any other on the host.");
}

}  // namespace abreast::python
