// explain and timeit.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <set>
#include <thread>
#include <unordered_map>

#include "dlpack.h"
#include "module.h"

namespace abreast::python {
namespace {

class Explain {
 public:
  Explain& enter() {
    if (thread_) throw std::runtime_error("this explain() is recording already");
    explanation_.emplace();
    thread_ = std::this_thread::get_id();
    return *this;
  }

  void exit(const nb::args& exception) {
    if (thread_ != std::this_thread::get_id())
      throw std::runtime_error("this thread has not entered this explain()");
    leave(exception, [&] {
      thread_.reset();
      if (explanation_) explanation_->stop();
    });
  }

  Report so_far() const { return explanation_ ? explanation_->report() : Report(); }

 private:
  std::optional<Explanation> explanation_;
  std::optional<std::thread::id> thread_;  // that is recording
};

nb::typed<nb::dict, nb::str, nb::any> to_dict(const Report& report) {
  const nb::object dict = nb::builtins()["dict"];
  nb::list steps;
  for (const StepRecord& step : report.steps) {
    nb::list shares;
    for (const ShareRecord& share : step.devices) {
      shares.append(dict("name"_a = share.name, "rows"_a = share.rows, "seconds"_a = share.seconds,
                         "bytes_moved"_a = share.bytes_moved));
    }
    steps.append(dict("name"_a = step.name, "runs"_a = step.runs, "timed_runs"_a = step.timed_runs,
                      "seconds"_a = step.seconds, "bound"_a = step.bound,
                      "of_ceiling"_a = step.of_ceiling, "devices"_a = shares));
  }
  nb::list findings;
  for (const auto& [kind, text, seconds] : report.findings)
    findings.append(dict("kind"_a = kind, "text"_a = text, "seconds"_a = seconds));
  return nb::borrow<nb::dict>(
      dict("seconds"_a = report.seconds, "host_seconds"_a = report.host_seconds,
           "copy_seconds"_a = report.copy_seconds, "launches"_a = report.launches,
           "compiles"_a = report.compiles, "bytes_moved"_a = report.bytes_moved,
           "findings"_a = findings, "steps"_a = steps));
}

/// Finds what has to be waited for in the result of a call, and keeps it alive.
class Results {
 public:
  explicit Results(const nb::object& result) : left_{result} {
    while (!left_.empty()) {
      const nb::object object = std::move(left_.back());
      left_.pop_back();
      add(object);
    }
  }

  void finish(const StopClock& stop) const {
    if (!foreign_gpus_.empty()) start();
    for (const int gpu : foreign_gpus_) wait_for_gpu(gpu);
    stop(arrays_);
  }

 private:
  static bool has_items(PyObject* object) {
    return PyList_Check(object) || PyTuple_Check(object) || PyGen_Check(object) ||
           Py_TYPE(object) == &PyMap_Type;
  }

  // The clock is running, and a list may have millions of these.
  static bool is_plain(PyObject* object) {
    return PyFloat_CheckExact(object) || PyLong_Check(object) || PyComplex_CheckExact(object) ||
           PyUnicode_Check(object);
  }

  void add(const nb::object& object) {
    if (const Handle* handle = handle_in(object)) {
      arrays_.push_back(handle->array);
    } else if (PyDict_Check(object.ptr())) {
      add_items(object, object.attr("values")());
    } else if (has_items(object.ptr())) {
      add_items(object, object);
    } else if (nb::hasattr(object, "block_until_ready")) {
      object.attr("block_until_ready")();  // JAX may not even have started the work
    } else if (nb::hasattr(object, "__dlpack_device__")) {
      if (const Gpu gpu = gpu_of(object)) foreign_gpus_.insert(*gpu);
    }
  }

  // A container may hold itself.
  void add_items(const nb::object& container, nb::handle items) {
    if (!containers_.emplace(container.ptr(), container).second) return;
    for (const nb::handle item : items) {
      if (!is_plain(item.ptr())) left_.push_back(nb::borrow(item));
    }
  }

  std::vector<nb::object> left_;
  std::unordered_map<PyObject*, nb::object> containers_;
  std::vector<Array> arrays_;
  std::set<int> foreign_gpus_;
};

Timing time_function(const nb::callable& function, double seconds,
                     std::optional<std::int64_t> runs) {
  if (runs && *runs < 1) throw nb::value_error("timeit: runs must be at least 1");
  return time_calls(
      [&](const StopClock& stop) {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        const nb::object result = function();
        Results(result).finish(stop);
      },
      {seconds, runs.value_or(0)});
}

}  // namespace

void bind_reports(Module& m) {
  nb::class_<Explain>(m, "explain",
                      "`with explain() as report:` records where this thread's time goes, and why.")
      .def(nb::init<>())
      .def("__enter__", &Explain::enter, nb::rv_policy::none)
      .def("__exit__", &Explain::exit)
      .def(
          "to_dict", [](const Explain& self) { return to_dict(self.so_far()); },
          "The totals, the findings and the steps so far.")
      .def(
          "save_trace",
          [](const Explain& self, const std::filesystem::path& path) {
            save_trace(path, self.so_far());
          },
          "path"_a, "Writes a timeline of the devices as JSON, which Perfetto opens.")
      .def("__repr__", [](const Explain& self) { return to_string(self.so_far()); });

  nb::class_<Timing>(m, "Timing", "Times in seconds, from a call until all of its work is done.")
      .def_ro("first", &Timing::first, "With whatever had to be compiled, planned or moved once.")
      .def_ro("first_compiles", &Timing::first_compiles)
      .def_ro("first_bytes_moved", &Timing::first_bytes_moved)
      .def_ro("runs", &Timing::runs, "The later calls, that the other figures are of.")
      .def_ro("median", &Timing::median)
      .def_ro("spread", &Timing::spread, "Between the quartiles.")
      .def_ro("least", &Timing::least)
      .def_ro("most", &Timing::most)
      .def_ro("devices", &Timing::devices, "Those that worked in at least half of the runs.")
      .def_ro("bytes_moved", &Timing::bytes_moved, "Between memories, in the median.")
      .def_prop_ro("includes_transfers", &Timing::includes_transfers)
      .def("__repr__", [](const Timing& self) { return to_string(self); });
  m.def("timeit", time_function, "function"_a, nb::kw_only(), "seconds"_a = TimingOptions().seconds,
        "runs"_a = nb::none(),
        "Calls `function()` once, and then for about `seconds` or exactly `runs` times.\n\n"
        "Each call is timed until all work that it has recorded is done, and the arrays that it "
        "returns are computed.");
}

}  // namespace abreast::python
