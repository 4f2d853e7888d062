// Arrays that span the ranks of an MPI job.

#include <nanobind/stl/string.h>

#include "module.h"

namespace abreast::python {
namespace {

using distributed::Join;
using distributed::Replicated;
using distributed::Traffic;

void join_ranks(Join* self, nb::handle communicator, std::optional<double> share) {
  distributed::JoinOptions options = {.share = share};
  if (!communicator.is_none()) {
    if (!nb::hasattr(communicator, "py2f")) {
      nb::raise_type_error("join takes a communicator of mpi4py, not a %s",
                           nb::inst_name(communicator).c_str());
    }
    options.communicator = nb::cast<int>(communicator.attr("py2f")());
  }
  new (self) Join(options);
}

void leave_ranks(Join& self, const nb::args& exception) {
  self.leave(exception[0].is_none() ? "" : nb::repr(exception[1]).c_str());
}

struct ReplicatedBlock {
  std::optional<Replicated> scope;
};

}  // namespace

void bind_distributed(Module& parent) {
  nb::module_ m = parent.def_submodule("distributed", "Arrays that span the ranks of an MPI job.");
  nb::class_<Traffic>(m, "Traffic", "What this rank has sent to the others.")
      .def_ro("collectives", &Traffic::collectives)
      .def_ro("messages", &Traffic::messages)
      .def_ro("bytes", &Traffic::bytes);
  nb::class_<Join>(m, "join",
                   "In a `with` statement, this thread's new arrays span the ranks of a "
                   "communicator, by default all.")
      .def("__init__", join_ranks, "comm"_a = nb::none(), nb::kw_only(), "share"_a = nb::none())
      .def(
          "__enter__", [](Join& self) -> Join& { return self; }, nb::rv_policy::none)
      .def("__exit__", leave_ranks)
      .def_prop_ro("rank", &Join::rank)
      .def_prop_ro("size", &Join::size)
      .def_prop_ro("traffic", &Join::traffic, "Since it joined.");
  nb::class_<ReplicatedBlock>(m, "replicated",
                              "In a `with` statement, this thread works as if it had not joined.")
      .def(nb::init<>())
      .def("__enter__", [](ReplicatedBlock& self) { self.scope.emplace(); })
      .def("__exit__", [](ReplicatedBlock& self, const nb::args&) { self.scope.reset(); });

  m.def("spans", distributed::spans, "x"_a, "Whether each rank has only a part of it.");
  m.def(
      "from_local", [](const Array& rows) { return Handle{distributed::from_local(rows)}; },
      "rows"_a, "The ranks' arrays, one after another along axis 0.");
  m.def(
      "local_rows", [](const Array& x) { return Handle{distributed::local_rows(x)}; }, "x"_a,
      "A copy of this rank's part along axis 0.");
  m.def(
      "first_row", [](const Array& x) { return distributed::first_row(x); }, "x"_a,
      "The number of the first of `local_rows(x)` among all.");
  m.def(
      "replicate", [](const Array& x) { return Handle{distributed::replicate(x)}; }, "x"_a,
      "A copy of all of it, on each rank.");
}

}  // namespace abreast::python
