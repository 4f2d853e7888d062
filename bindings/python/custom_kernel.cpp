// The user's own kernels.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <functional>
#include <thread>

#include "module.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

using Role = KernelArgument::Role;
using Kept = std::shared_ptr<const void>;

nb::handle object_in(const Kept& kept) {
  return static_cast<PyObject*>(const_cast<void*>(kept.get()));
}

/// What a callback raised. It marks the results, and so may be thrown again and again. It lets go
/// of the exception the first time, since the traceback refers to those results.
class CallbackError : public std::runtime_error {
 public:
  explicit CallbackError(const nb::python_error& error)
      : std::runtime_error(std::string("a kernel's callback has raised ") +
                           nb::repr(error.value()).c_str()),
        exception_(std::make_shared<Kept>(owner_of(nb::borrow(error.value())))) {}

  void restore() const {
    const Kept exception = std::exchange(*exception_, nullptr);
    if (!exception) return PyErr_SetString(PyExc_RuntimeError, what());
    PyErr_SetObject(object_in(exception).type().ptr(), object_in(exception).ptr());
  }

 private:
  std::shared_ptr<Kept> exception_;
};

void translate_callback_error(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const CallbackError& error) {
    error.restore();
  }
}

/// A fork or an exit waits for the step that is running, and a callback waits for the GIL. So those
/// two first let go of it until no call is under way.
class CallUnderWay {
 public:
  CallUnderWay() { ++count; }
  CallUnderWay(const CallUnderWay&) = delete;
  CallUnderWay& operator=(const CallUnderWay&) = delete;
  ~CallUnderWay() { --count; }

  static void let_others_finish() {
    if (in_callback) return;
    ++waiting;
    sleep_while([] { return count > 0; });
    --waiting;
  }
  static void stop_for_good() {
    let_others_finish();
    exiting_thread = std::this_thread::get_id();
  }
  static void await_turn() {
    sleep_while([] {
      const bool must_stop = exiting_thread && exiting_thread != std::this_thread::get_id();
      return !in_callback && (waiting > 0 || must_stop);
    });
  }

  static inline thread_local bool in_callback = false;

 private:
  static void sleep_while(bool (*holds)()) {
    while (holds()) nap_without_gil();
  }

  // The GIL guards these.
  static inline int count = 0;
  static inline int waiting = 0;
  static inline std::optional<std::thread::id> exiting_thread;
};

template <class Call>
auto in_python(Call call) {
  const nb::gil_scoped_acquire gil;
  if (!gil) throw Error(Error::Kind::value, "a kernel's callback cannot run: Python has ended");
  struct Flag {
    bool before = std::exchange(CallUnderWay::in_callback, true);
    ~Flag() { CallUnderWay::in_callback = before; }
  } const flag;
  try {
    return call();
  } catch (const nb::python_error& error) {
    throw CallbackError(error);
  }
}

/// A copy of a `Site` or `Piece` that Python may keep.
struct PythonPiece {
  explicit PythonPiece(const Site& site)
      : device(site.device),
        gpu(site.gpu),
        stream(site.gpu ? std::optional(reinterpret_cast<std::uintptr_t>(site.stream))
                        : std::nullopt) {}

  std::string device;
  Gpu gpu;
  std::optional<std::uintptr_t> stream;
  Index offset = 0;
  Index count = 0;
  nb::object state = nb::none();
};

nb::object to_python(const Piece::Argument& argument, bool on_gpu) {
  const bool writable = argument.role != Role::reads && argument.role != Role::reads_all &&
                        argument.role != Role::number;
  if (argument.role == Role::number) {
    return numpy_view(argument.first, argument.dtype, {}, false, {})[nb::tuple()];
  }
  if (!on_gpu)
    return numpy_view(argument.first, argument.dtype, argument.shape, writable, argument.owner);
  nb::list extents;
  for (const Index extent : argument.shape) extents.append(extent);
  const nb::tuple shape(extents);
  const nb::object dtype = numpy_dtype(argument.dtype);
  const auto pointer = reinterpret_cast<std::uintptr_t>(argument.first);
  // PyTorch refuses memory that is marked read-only.
  const nb::object interface =
      nb::builtins()["dict"]("version"_a = 3, "shape"_a = shape, "typestr"_a = dtype.attr("str"),
                             "data"_a = nb::make_tuple(pointer, false));
  return nb::module_::import_("types").attr("SimpleNamespace")(
      "pointer"_a = pointer, "shape"_a = shape, "dtype"_a = dtype,
      "__cuda_array_interface__"_a = interface);
}

/// It keeps the callbacks and their states where the garbage collector sees them, since a callback
/// often refers to the owner of its kernel. They are only called while it lives.
class PythonKernel {
 public:
  using Callable = std::optional<nb::callable>;

  PythonKernel(CustomKernel::Definition definition, const Callable& cpu, const Callable& launch,
               const Callable& setup)
      : kernel_(with_callbacks(std::move(definition), cpu, launch, setup)) {}
  PythonKernel(const PythonKernel&) = delete;
  PythonKernel& operator=(const PythonKernel&) = delete;
  ~PythonKernel() = default;

  const CustomKernel& kernel() const { return kernel_; }
  bool calls_back() const { return !kept_.empty(); }

  static int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<PythonKernel>(self)->kept_.ptr());
    return 0;
  }

 private:
  nb::handle keep(const nb::object& object) {
    kept_.append(object);
    return object;
  }

  CustomKernel::Definition with_callbacks(CustomKernel::Definition definition, const Callable& cpu,
                                          const Callable& launch, const Callable& setup) {
    if (cpu) definition.cpu = std::bind_front(call_back, keep(*cpu));
    if (launch) definition.launch = std::bind_front(call_back, keep(*launch));
    if (setup) {
      definition.setup = [this, function = keep(*setup)](const Site& site) {
        return in_python([&] { return std::any(keep(function(PythonPiece(site)))); });
      };
    }
    return definition;
  }

  static void call_back(nb::handle function, const Piece& piece) {
    in_python([&] {
      PythonPiece copy(piece);
      copy.offset = piece.offset;
      copy.count = piece.count;
      if (piece.device_state->has_value()) copy.state = nb::borrow(piece.state<nb::handle>());
      nb::list arguments;
      for (const Piece::Argument& argument : piece.arguments)
        arguments.append(to_python(argument, piece.gpu.has_value()));
      function(std::move(copy), *arguments);
    });
  }

  nb::list kept_;  // clearing this list is what breaks a cycle
  CustomKernel kernel_;
};

KernelArgument to_argument(nb::handle object, std::size_t position) {
  if (nb::isinstance<KernelArgument>(object)) return nb::cast<KernelArgument>(object);
  if (handle_in(object) != nullptr || is_numpy_array(object)) {
    nb::raise_type_error(
        "argument %zu is an array: declare it with reads, reads_all, writes, updates or "
        "accumulates",
        position);
  }
  return to_kernel_number(object);
}

void call(nb::pointer_and_handle<PythonKernel> self, const nb::args& objects) {
  std::vector<KernelArgument> arguments;
  for (const nb::handle object : objects)
    arguments.push_back(to_argument(object, arguments.size()));
  calling(self.h, [&] { self.p->kernel().call(arguments); });
}

const PythonKernel& python_kernel_in(nb::handle object) {
  if (!nb::isinstance<PythonKernel>(object))
    nb::raise_type_error("a kernel must be a CustomKernel, not %s", nb::inst_name(object).c_str());
  return nb::cast<const PythonKernel&>(object);
}

void bind_declarations(Module& m) {
  nb::class_<KernelArgument>(m, "KernelArgument", "An array, with how a kernel uses it.")
      .def_ro("halo", &KernelArgument::halo,
              "The rows that it has beyond the kernel's, on each side.");
  m.def(
      "reads", [](Array x, Index halo) { return reads(std::move(x), halo); }, "x"_a, "halo"_a = 0,
      "Row i of the kernel reads the rows i to i + 2 * halo of x, which has so many more rows.");
  m.def(
      "reads_all", [](Array x) { return reads_all(std::move(x)); }, "x"_a,
      "Each row may read all of x.");
  const auto changed = [&](const char* name, Role role, const char* doc) {
    m.def(name, [role](Input x) { return KernelArgument(role, to_destination(x)); }, "x"_a, doc);
  };
  changed("writes", Role::writes,
          "Each row sets every element of its own row of x, and reads none.");
  changed("updates", Role::updates, "Each row may read and change its own row of x.");
  changed("accumulates", Role::accumulates,
          "Each row may add to any element of x, on a GPU atomically. It sees only a partial sum.");
}

}  // namespace

const CustomKernel& kernel_in(nb::handle object) { return python_kernel_in(object).kernel(); }

Scalar to_kernel_number(nb::handle object) {
  const std::optional<Scalar> typed = numpy_scalar(object);
  return typed ? *typed : to_scalar(object);
}

void calling(nb::handle kernel, const std::function<void()>& work) {
  CallUnderWay::await_turn();
  const CallUnderWay under_way;
  if (!python_kernel_in(kernel).calls_back() || CallUnderWay::in_callback) return work();
  start();  // earlier work can be interrupted as ever
  defer_interrupt(work);
}

void bind_custom_kernel(Module& m) {
  nb::register_exception_translator(translate_callback_error);
  nb::module_::import_("os").attr("register_at_fork")(
      "before"_a = nb::cpp_function(CallUnderWay::let_others_finish));
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(CallUnderWay::stop_for_good));
  bind_declarations(m);

  nb::class_<PythonPiece>(m, "Piece", "Where a kernel's callback runs, and on which rows.")
      .def_ro("device", &PythonPiece::device, "As a device list spells it.")
      .def_ro("gpu", &PythonPiece::gpu, "The number of the GPU, or None.")
      .def_ro("stream", &PythonPiece::stream, "On a GPU, the address of the stream for all work.")
      .def(
          "__cuda_stream__",
          [](const PythonPiece& piece) {
            if (!piece.stream) nb::raise_type_error("%s has no stream", piece.device.c_str());
            return std::pair(0, *piece.stream);
          },
          "For CuPy's `Stream.from_external`, and others that follow the CUDA stream protocol.")
      .def_ro("offset", &PythonPiece::offset, "Of the first row among all.")
      .def_ro("count", &PythonPiece::count, "Of rows; 0 for `setup`.")
      .def_ro("state", &PythonPiece::state, "What `setup` returned for this device.");

  using Callable = PythonKernel::Callable;
  static const PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void*>(PythonKernel::traverse)}, {}};
  nb::class_<PythonKernel>(
      m, "CustomKernel", nb::type_slots(slots),
      "Your own code as a step that is split by rows over the devices.\n\n"
      "`cpu(piece, *arguments)` gets NumPy views. `cuda` is source text that defines\n"
      "`extern \"C\" __global__ void name(long long offset, long long count, ...)`; instead of "
      "it,\n"
      "`launch(piece, *arguments)` may queue work in `piece.stream`. `setup(piece)` makes a "
      "device's state.")
      .def(
          "__init__",
          [](PythonKernel* self, std::string name, const Callable& cpu,
             std::optional<std::string> cuda, const Callable& launch, const Callable& setup,
             Flag threaded, int block, Flag per_element) {
            new (self) PythonKernel({.name = std::move(name),
                                     .cuda = std::move(cuda).value_or(""),
                                     .threaded = threaded,
                                     .block = block,
                                     .per_element = per_element},
                                    cpu, launch, setup);
          },
          "name"_a, nb::kw_only(), "cpu"_a = nb::none(), "cuda"_a = nb::none(),
          "launch"_a = nb::none(), "setup"_a = nb::none(), "threaded"_a = true, "block"_a = 256,
          "per_element"_a = false)
      .def("__call__", call, "arguments"_a,
           "Takes declared arrays, and numbers: an int as int64, a float as float64, a NumPy "
           "scalar as its dtype.");
}

}  // namespace abreast::python
