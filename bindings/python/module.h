#pragma once

#include <functional>

#include "arguments.h"

namespace abreast::python {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)

/// The module `abreast`, while it is being filled.
struct Module : nb::module_ {
  nb::class_<Handle> array;

  /// Defines `abreast.name(x, ...)` and `x.name(...)`.
  template <class Function, class... Annotations>
  void def_with_method(const char* name, const Function& function, const Annotations&... rest) {
    def(name, Function(function), "x"_a, rest...);
    array.def(name, Function(function), rest...);
  }
};

/// For a function whose result is an array, and no number, even if it has no axes.
template <class... Arguments>
auto giving_array(Array (*function)(Arguments...)) {
  return [function](Arguments... arguments) {
    return Handle{function(std::forward<Arguments>(arguments)...)};
  };
}

void bind_array(Module& m);
void bind_creation(Module& m);
void bind_custom_kernel(Module& m);
void bind_distributed(Module& parent);
void bind_dlpack(Module& m);
void bind_elementwise(Module& m);
void bind_indexing(Module& m);
void bind_interpolation(Module& m);
void bind_libraries(Module& m);
void bind_montecarlo(Module& m);
void bind_numpy_calls(Module& m);
void bind_particles(Module& m);
void bind_reductions(Module& m);
void bind_reports(Module& m);
void bind_runtime(Module& m);
void bind_shapes(Module& m);

/// Raises a C++ exception in Python, for code that nanobind does not call.
void set_python_error(const std::exception_ptr& exception) noexcept;

/// For `__exit__`. The end of a scope runs the recorded work where Ctrl-C cannot interrupt it, so
/// that goes first.
void leave(const nb::args& exception, const std::function<void()>& end_scope);

/// Lets other threads run during waits, and Ctrl-C interrupt them.
void join_interpreter();

/// Runs `work` with the first Ctrl-C put off until its end. Python would raise it inside a
/// callback, and leave that half done.
void defer_interrupt(const std::function<void()>& work);
/// For about a millisecond.
void nap_without_gil();

/// Throws unless the object is an `abreast.CustomKernel`.
const CustomKernel& kernel_in(nb::handle object);
Scalar to_kernel_number(nb::handle object);
/// Runs `work`, which calls that kernel, as its callbacks into Python need.
void calling(nb::handle kernel, const std::function<void()>& work);

/// Applies an elementwise operation to Python objects.
Array apply_to_all(Op op, std::span<const nb::handle> inputs);
/// Whether an operator should take this object, rather than leave the operation to its type.
bool is_operand(nb::handle object);
/// What stands between the brackets of `x[...]`.
std::vector<Selector> to_selectors(nb::handle key);

/// The object for a result that `compute` gives, which is made in its place.
template <class Compute>
Result new_object(Compute compute) {
  nb::object result = nb::inst_alloc(array_type);
  auto* handle = new (nb::inst_ptr<Handle>(result)) Handle{compute()};
  if (handle->array.ndim() == 0) *handle = computed(std::move(handle->array));
  nb::inst_mark_ready(result);
  return result;
}

/// The interpreter calls this straight from `a + b`, and need not look for `__add__`.
template <Result (*operation)(nb::handle, nb::handle)>
PyObject* as_slot(PyObject* a, PyObject* b) noexcept {
  try {
    return operation(a, b).release().ptr();
  } catch (...) {
    set_python_error(std::current_exception());
    return nullptr;
  }
}

}  // namespace abreast::python
