// Operators, and a function for each row of elementwise.def.

#include <algorithm>
#include <array>
#include <string>

#include "module.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

template <class... Inputs>
Array apply_to(Op op, Inputs... inputs) {
  return apply_to_all(op, std::array<nb::handle, sizeof...(Inputs)>{inputs...});
}

/// Makes the result in its place, as moving it there would take a fifth of the time.
template <class... Inputs>
Result call(Op op, nb::handle out, Inputs... inputs) {
  if (!out.is_none()) return deliver_stretched(apply_to(op, inputs...), out);
  return new_object([&] { return apply_to(op, inputs...); });
}

/// Leaves the operation to the other operand's type, unless that is one that we know.
Result operate(Op op, nb::handle a, nb::handle b) {
  if (!is_operand(a) || !is_operand(b)) return nb::not_implemented();
  return call(op, nb::none(), a, b);
}

void bind_operator(nb::class_<Handle>& array, const std::string& name, Op op) {
  array.def(
      name.c_str(), [op](nb::handle self, Input other) { return operate(op, self, other); },
      nb::is_operator());
}

Result update(Op op, nb::pointer_and_handle<Handle> self, Input other) {
  if (self.p->is_number()) return nb::not_implemented();
  // Declining an unknown operand would let `x += y` name a new array, and leave the old one as it
  // was.
  const Array& x = self.p->array;
  apply_in_place(op, x, to_operand(other, is_floating(x.dtype())));
  return nb::borrow(self.h);
}

void bind_arithmetic(nb::class_<Handle>& array, const std::string& word, Op op) {
  bind_operator(array, "__" + word + "__", op);
  array.def(("__r" + word + "__").c_str(),
            [op](nb::handle self, Input other) { return operate(op, other, self); },
            nb::is_operator());
  array.def(
      ("__i" + word + "__").c_str(),
      [op](nb::pointer_and_handle<Handle> self, Input other) { return update(op, self, other); },
      nb::is_operator());
}

template <Op op>
Result operate_by(nb::handle a, nb::handle b) {
  return operate(op, a, b);
}

void bind_operators(nb::class_<Handle>& array) {
  for (const auto& [word, op] : {std::pair("add", Op::add),
                                 {"sub", Op::subtract},
                                 {"mul", Op::multiply},
                                 {"truediv", Op::divide},
                                 {"floordiv", Op::floor_divide},
                                 {"mod", Op::remainder},
                                 {"pow", Op::pow},
                                 {"and", Op::bitwise_and},
                                 {"or", Op::bitwise_or},
                                 {"xor", Op::bitwise_xor},
                                 {"lshift", Op::bitwise_left_shift},
                                 {"rshift", Op::bitwise_right_shift}}) {
    bind_arithmetic(array, word, op);
  }
  for (const auto& [name, op] : {std::pair("__eq__", Op::equal),
                                 {"__ne__", Op::not_equal},
                                 {"__lt__", Op::less},
                                 {"__le__", Op::less_equal},
                                 {"__gt__", Op::greater},
                                 {"__ge__", Op::greater_equal}}) {
    bind_operator(array, name, op);
  }
  for (const auto& [name, op] : {std::pair("__neg__", Op::negative),
                                 {"__pos__", Op::positive},
                                 {"__abs__", Op::abs},
                                 {"__invert__", Op::bitwise_invert},
                                 {"conj", Op::conj},
                                 {"conjugate", Op::conj}}) {
    array.def(name, [op = op](nb::handle self) { return call(op, nb::none(), self); });
  }
  PyNumberMethods& slots = *array_type->tp_as_number;
  slots.nb_add = as_slot<operate_by<Op::add>>;
  slots.nb_subtract = as_slot<operate_by<Op::subtract>>;
  slots.nb_multiply = as_slot<operate_by<Op::multiply>>;
  slots.nb_true_divide = as_slot<operate_by<Op::divide>>;

  const auto divide = [](nb::handle a, nb::handle b) {
    return nb::make_tuple(call(Op::floor_divide, nb::none(), a, b),
                          call(Op::remainder, nb::none(), a, b));
  };
  array.def("__divmod__", [=](nb::handle self, Input other) { return divide(self, other); });
  array.def("__rdivmod__", [=](nb::handle self, Input other) { return divide(other, self); });
  array.def("__contains__", [](nb::handle self, Input value) {
    return is_operand(value) && any(apply_to(Op::equal, self, value)).item<bool>();
  });
}

/// NumPy's are views. A write to a copy would be lost, so it is refused.
void bind_part(Module& m, const char* name, Op op, const char* doc) {
  const auto part = [op](Input x) {
    const Array whole = to_array(x);
    if (op == Op::real && !is_complex(whole.dtype())) return copied_from(x, whole);
    return Handle{read_only(apply_op(op, std::array{OperandRef(whole)}))};
  };
  const auto refuse = [](const Handle&, nb::handle) {
    throw nb::attribute_error("the parts cannot be set; write z[...] = real + 1j * imag");
  };
  m.def(name, part, "x"_a, doc);
  m.array.def_prop_rw(name, part, refuse, doc);
}

void bind_function(Module& m, const char* name, Op op, int inputs) {
  if (nb::hasattr(m, name)) return;
  const std::string doc = op == Op::fma ? "`x1 * x2 + x3` for each element, rounded once."
                                        : std::string("`numpy.") + name + "` of each element.";
  const auto out = "out"_a = nb::none();
  if (inputs == 1) {
    m.def(name, [op](Input x, nb::handle to) { return call(op, to, x); }, "x"_a, out, doc.c_str());
  } else if (inputs == 2) {
    m.def(
        name, [op](Input a, Input b, nb::handle to) { return call(op, to, a, b); }, "x1"_a, "x2"_a,
        out, doc.c_str());
  } else {
    m.def(
        name, [op](Input a, Input b, Input c, nb::handle to) { return call(op, to, a, b, c); },
        "x1"_a, "x2"_a, "x3"_a, out, doc.c_str());
  }
}

}  // namespace

bool is_operand(nb::handle object) {
  PyObject* raw = object.ptr();
  if (Py_TYPE(raw) == array_type || PyFloat_Check(raw) || PyLong_Check(raw) ||
      PyComplex_Check(raw) || is_plain_numpy(object)) {
    return true;
  }
  if (nb::hasattr(object, "__dlpack__")) return !is_numpy_array(object);
  // Types that take NumPy's ufuncs, such as pandas's, have their own arithmetic.
  return PySequence_Check(raw) != 0 && !PyUnicode_Check(raw) && !PyBytes_Check(raw) &&
         !nb::hasattr(object, "__array_ufunc__");
}

Array apply_to_all(Op op, std::span<const nb::handle> inputs) {
  const auto holds_floats = [](nb::handle input) {
    const Handle* handle = handle_in(input);
    return handle != nullptr && is_floating(handle->array.dtype());
  };
  detail::SmallVector<Operand, 3> converted;
  detail::SmallVector<OperandRef, 3> operands;
  for (const nb::handle input : inputs) {
    if (const Handle* handle = handle_in(input)) {
      operands.emplace_back(handle->array);
    } else {
      const bool among_floats = op == Op::divide || std::ranges::any_of(inputs, holds_floats);
      operands.emplace_back(converted.emplace_back(to_operand(input, among_floats)));
    }
  }
  return apply_op(op, operands);
}

void bind_elementwise(Module& m) {
  bind_operators(m.array);
  bind_part(m, "real", Op::real,
            "A real array itself, or a read-only copy of a complex one's real part.");
  bind_part(m, "imag", Op::imag, "A read-only copy of the imaginary part.");
  m.def_with_method(
      "round",
      [](Array x, Index decimals, nb::handle out) {
        return deliver_stretched(round(std::move(x), decimals), out);
      },
      "decimals"_a = 0, "out"_a = nb::none(),
      "Rounds to so many decimal places, and halves to even.");
  m.def_with_method(
      "clip",
      [](Array x, std::optional<Operand> low, std::optional<Operand> high, nb::handle out) {
        return deliver_stretched(clip_between(std::move(x), std::move(low), std::move(high)), out);
      },
      "min"_a = nb::none(), "max"_a = nb::none(), "out"_a = nb::none(),
      "Limits each element to the bounds that are given.");
  m.def(
      "where",
      [](Input condition, Input a, Input b) {
        return computed(apply_to(Op::where, condition, a, b));
      },
      "condition"_a, "x1"_a, "x2"_a, "`x1` where the condition holds, and `x2` elsewhere.");
#define ABREAST_OP(name, inputs, ...) bind_function(m, #name, Op::name, inputs);
#include "abreast/elementwise.def"
#undef ABREAST_OP
}

}  // namespace abreast::python
