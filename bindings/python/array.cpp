// An array's properties, and its conversions to Python's and NumPy's values.

#include <nanobind/stl/string.h>

#include <string>

#include "abreast/embedding.h"
#include "module.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

nb::module_ numpy() { return nb::module_::import_("numpy"); }

/// A NumPy scalar or array that shares nothing.
nb::object value_of(const Handle& self) {
  const nb::object array = to_numpy(self.array, /*copy=*/true);
  return self.is_number() ? array[nb::tuple()] : array;
}

nb::object lone_number(const Handle& self) {
  if (self.array.size() != 1 && !is_traced(self.array)) {
    nb::raise_type_error("an array of the shape %s is not one number",
                         to_string(self.array.shape()).c_str());
  }
  return to_number(self.array);
}

/// Reads only the elements that are shown, and one more that makes NumPy write the dots.
nb::str elements_as_text(Array x, const char* separator, const char* prefix) {
  const nb::object options = numpy().attr("get_printoptions")();
  const bool abridged = nb::int_(x.size()) > options["threshold"];
  const Index edge = to_index(options["edgeitems"]);
  for (Index axis = 0; abridged && axis < x.ndim(); ++axis) {
    const Index extent = x.shape()[axis];
    if (extent <= 2 * edge) continue;
    const Array rows = swapaxes(x, 0, axis);
    x = swapaxes(concat({rows[{0, edge + 1}], rows[Slice{extent - edge}]}), 0, axis);
  }
  return nb::str(numpy().attr("array2string")(to_numpy(x, /*copy=*/true), "separator"_a = separator,
                                              "prefix"_a = prefix,
                                              "threshold"_a = abridged ? 0 : x.size()));
}

std::string represent(const Handle& self) {
  const Array& x = self.array;
  if (distributed::spans(x)) {
    return "Array(<spans the ranks>, shape=" + to_string(x.shape()) +
           ", dtype=" + std::string(to_string(x.dtype())) + ")";
  }
  std::string text = std::string("Array(") + elements_as_text(x, ", ", "Array(").c_str();
  if (x.size() == 0 || text.contains("...")) text += ", shape=" + to_string(x.shape());
  return text + ", dtype=" + std::string(to_string(x.dtype())) + ")";
}

nb::str describe(const Handle& self) {
  if (distributed::spans(self.array)) return nb::str(represent(self).c_str());
  return self.array.ndim() == 0 ? nb::str(to_numpy(self.array, true))
                                : elements_as_text(self.array, " ", "");
}

nb::typed<nb::tuple, int, nb::ellipsis> shape_of(const Handle& self) {
  nb::list extents;
  for (const Index extent : self.array.shape()) extents.append(extent);
  return nb::tuple(extents);
}

Index length(const Handle& self) {
  if (self.array.ndim() == 0) throw nb::type_error("an array with no axes has no length");
  return self.array.shape()[0];
}

void bind_properties(nb::class_<Handle>& array) {
  using Self = const Handle&;
  array.def_prop_ro("shape", shape_of)
      .def_prop_ro(
          "dtype", [](Self x) { return numpy_dtype(x.array.dtype()); },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"))
      .def_prop_ro("ndim", [](Self x) { return x.array.ndim(); })
      .def_prop_ro("size", [](Self x) { return x.array.size(); })
      .def_prop_ro("itemsize", [](Self x) { return itemsize(x.array.dtype()); })
      .def_prop_ro("nbytes", [](Self x) { return x.array.size() * itemsize(x.array.dtype()); })
      .def_prop_ro("T", [](Self x) { return Handle{transpose(x.array)}; })
      .def_prop_ro("mT", [](Self x) { return Handle{matrix_transpose(x.array)}; })
      .def("__len__", length)
      .def("__iter__",
           [](nb::pointer_and_handle<Handle> x) -> nb::typed<nb::iterator, Handle> {
             const nb::object rows = nb::builtins()["range"](length(*x.p));
             return nb::iter(nb::builtins()["map"](x.h.attr("__getitem__"), rows));
           })
      .def(
          "__array_namespace__",
          [](Self, const std::optional<std::string>&) { return nb::module_::import_("abreast"); },
          nb::kw_only(), "api_version"_a = nb::none());
  array.attr("__hash__") = nb::none();
}

void bind_numbers(nb::class_<Handle>& array) {
  using Self = const Handle&;
  array
      .def(
          "item", [](Self x) -> Anything { return to_number(x.array); },
          "The one element, as a Python number.")
      .def(
          "tolist", [](Self x) -> Anything { return value_of(x).attr("tolist")(); },
          "The elements, as nested lists.")
      .def("__bool__",
           [](Self x) {
             if (x.array.size() == 1 || is_traced(x.array)) return x.array.item<bool>();
             throw Error(Error::Kind::value, "an array of the shape " + to_string(x.array.shape()) +
                                                 " is neither true nor false; use any() or all()");
           })
      .def("__int__", [](Self x) { return nb::int_(lone_number(x)); })
      .def("__float__", [](Self x) { return nb::float_(lone_number(x)); })
      .def(
          "__complex__", [](Self x) { return nb::builtins()["complex"](lone_number(x)); },
          nb::sig("def __complex__(self) -> complex"))
      .def("__index__",
           [](Self x) {
             if (x.array.ndim() == 0 && is_integer(x.array.dtype()))
               return nb::int_(to_number(x.array));
             throw nb::type_error("only an integer array with no axes can stand for an integer");
           })
      .def(
          "__round__",
          [](Self x, std::optional<Index> digits) -> Anything {
            if (digits) return nb::cast(computed(round(x.array, *digits)));
            return nb::builtins()["round"](lone_number(x));
          },
          "ndigits"_a = nb::none())
      .def("__format__", [](Self x, const nb::str& format) {
        if (nb::len(format) == 0) return describe(x);
        return nb::str(nb::builtins()["format"](lone_number(x), format));
      });
}

}  // namespace

void bind_array(Module& m) {
  using Self = const Handle&;
  const auto duplicate = [](nb::handle x) {
    return copied_from(x, to_array(x, {}, /*copy=*/true));
  };
  bind_properties(m.array);
  bind_numbers(m.array);
  m.array
      .def(
          "__init__",
          [](Handle* self, nb::handle values) {
            Array array = to_array(values, {}, /*copy=*/true);
            new (self)
                Handle{numpy_scalar(values) ? read_only(std::move(array)) : std::move(array)};
          },
          "values"_a, "A copy of the values.")
      // Users keep pickles, so this form must load in all later releases.
      .def("__reduce__",
           [](Self x) { return nb::make_tuple(nb::type<Handle>(), nb::make_tuple(value_of(x))); })
      .def("__copy__", duplicate)
      .def("__deepcopy__", [=](nb::handle x, nb::handle /*memo*/) { return duplicate(x); })
      .def("__repr__", represent)
      .def("__str__", describe)
      .def(
          "__array__",
          // NumPy converts to the dtype itself.
          [](Self x, nb::handle /*dtype*/, Copy copy) {
            return to_numpy(x.array, x.is_number() ? true : copy);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(),
          nb::sig("def __array__(self, dtype: object = None, copy: bool | None = None)"
                  " -> numpy.typing.NDArray[typing.Any]"));
}

}  // namespace abreast::python
