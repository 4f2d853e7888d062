#include "module.h"

#include "abreast/detail/numpy_names.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

nb::object exception_type(const Error& error) {
  switch (error.kind()) {
    case Error::Kind::type:
      return nb::borrow(PyExc_TypeError);
    case Error::Kind::overflow:
      return nb::borrow(PyExc_OverflowError);
    case Error::Kind::index:
      return nb::borrow(PyExc_IndexError);
    case Error::Kind::linalg:
      return nb::module_::import_("numpy.linalg").attr("LinAlgError");
    case Error::Kind::memory:
      return nb::borrow(PyExc_MemoryError);
    case Error::Kind::device:
      return nb::borrow(PyExc_RuntimeError);
    case Error::Kind::file:
    case Error::Kind::value:
      break;
  }
  return nb::borrow(error.cause() ? PyExc_OSError : PyExc_ValueError);
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    // A message may hold a path, which need not be UTF-8.
    const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
    const nb::tuple arguments =
        error.cause() ? nb::make_tuple(error.cause().value(), message) : nb::make_tuple(message);
    PyErr_SetObject(exception_type(error).ptr(), arguments.ptr());
  }
}

void fill(nb::module_& module) {
  load_numpy();
  join_interpreter();
  nb::register_exception_translator(translate);
  // Arrays in other libraries' caches outlive the module, and are no fault of the program.
  nb::set_leak_warnings(false);

  // Reprs, pickles and stubs then name the package.
  module.attr("__name__") = "abreast";
  Module m = {module,
              nb::class_<Handle>(module, "Array", nb::is_final(), nb::pooled(),
                                 "An array on all devices at once, used like NumPy's.\n\n"
                                 "Operations only record work, which runs when a value is read.")};
  array_type = reinterpret_cast<PyTypeObject*>(m.array.ptr());
  for (const auto bind : {bind_array, bind_creation, bind_custom_kernel, bind_distributed,
                          bind_dlpack, bind_elementwise, bind_indexing, bind_interpolation,
                          bind_libraries, bind_montecarlo, bind_numpy_calls, bind_particles,
                          bind_reductions, bind_reports, bind_runtime, bind_shapes}) {
    bind(m);
  }
  for (const auto& [numpy, standard] : detail::numpy_names) m.attr(numpy) = m.attr(standard);
}

}  // namespace

void set_python_error(const std::exception_ptr& exception) noexcept {
  const nb::object thrower = nb::cpp_function([exception] { std::rethrow_exception(exception); });
  Py_XDECREF(PyObject_CallNoArgs(thrower.ptr()));
}

}  // namespace abreast::python

// NOLINTNEXTLINE
NB_MODULE(_core, module) { abreast::python::fill(module); }
