#include "abreast/custom_kernel.h"

#include <algorithm>
#include <utility>

#include "abreast/creation.h"
#include "abreast/runtime.h"
#include "abreast/views.h"
#include "custom/custom_task.h"
#include "graph/build.h"
#include "support/interpreter.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)
using Kind = Error::Kind;
using Role = KernelArgument::Role;

namespace {

/// CUDA takes 4 KiB of parameters.
constexpr std::size_t most_arguments = 250;

void check_array(const KernelArgument& argument, std::size_t position, const std::string& name) {
  const std::string label = fmt::format("{}, argument {}", name, position);
  const Array& array = *argument.value.array();
  (changes(argument.role) ? require_writable : require_value)(array, label);
  if (argument.role == Role::accumulates && array.dtype() == DType::boolean) {
    fail(Kind::type, "{}: bool cannot be accumulated into", label);
  }
  if (!goes_by_rows(argument.role)) return;
  if (array.ndim() == 0) {
    fail(Kind::value, "{}: an array with no axes has no rows; use reads_all or accumulates", label);
  }
  if (argument.halo < 0 || argument.halo > array.shape()[0] / 2) {
    fail(Kind::value, "{}: a halo of {} does not fit {} rows", label, argument.halo,
         array.shape()[0]);
  }
}

Index count_rows(std::span<const KernelArgument> arguments, const std::string& name) {
  if (arguments.size() > most_arguments) {
    fail(Kind::value, "{}: a kernel takes {} arguments, not {}", name, most_arguments,
         arguments.size());
  }
  std::optional<Index> rows;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& [role, value, halo] = arguments[i];
    if (role != Role::number) check_array(arguments[i], i, name);
    if (!goes_by_rows(role)) continue;
    const Index own = value.array()->shape()[0] - 2 * halo;
    if (rows && own != rows) {
      fail(Kind::value,
           "{}: argument {} has {} rows{}, and those before it have {}; an array with a halo of h "
           "has 2h more rows than the others",
           name, i, own, halo > 0 ? " inside its halo" : "", *rows);
    }
    rows = own;
  }
  if (!rows)
    fail(Kind::value,
         "{}: no argument has rows to split; declare one with reads, writes or updates", name);
  if (std::ranges::none_of(arguments, changes, &KernelArgument::role)) {
    fail(Kind::value, "{}: it has no result; declare one with writes, updates or accumulates",
         name);
  }
  return *rows;
}

void require_separate_results(std::span<const KernelArgument> arguments, const std::string& name) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    for (std::size_t k = 0; k < i; ++k) {
      if (!changes(arguments[i].role) || !changes(arguments[k].role)) continue;
      const View& a = arguments[i].value.array()->view();
      const View& b = arguments[k].value.array()->view();
      if (a.storage == b.storage && may_overlap(a, b)) {
        fail(Kind::value, "{}: the arguments {} and {} overlap, and both are changed", name, k, i);
      }
    }
  }
}

/// The array itself, or a dense stand-in. An input must not change while the kernel runs.
Array as_kernel_needs(const KernelArgument& argument, std::span<const KernelArgument> all) {
  Array array = *argument.value.array();
  if (!is_contiguous(array)) {
    return argument.role == Role::writes ? blank(array.shape(), array.dtype())
                                         : copy(array, Order::row_major);
  }
  for (const KernelArgument& other : all) {
    if (changes(argument.role) || !changes(other.role)) continue;
    array = Array(apart_from(other.value.array()->view(), std::move(array).view()));
  }
  return array;
}

Port port_for(const KernelArgument& argument, View view, Index rows) {
  view.strides = dense_strides(view.shape, axis_order(view.rank()));
  if (!goes_by_rows(argument.role)) {
    prepend_axis(view, rows, 0);
  } else if (argument.halo > 0) {
    view.shape[0] = 2 * argument.halo + 1;
    prepend_axis(view, rows, view.strides[0]);
  }
  constexpr Access accesses[] = {Access::read, Access::read, Access::write, Access::update,
                                 Access::accumulate};
  return {std::move(view), accesses[static_cast<int>(argument.role)]};
}

}  // namespace

CustomKernel::CustomKernel(Definition definition) {
  const std::string& name = definition.name;
  if (name.empty()) fail(Kind::value, "a custom kernel needs a name");
  if (!definition.cpu && definition.cuda.empty() && !definition.launch) {
    fail(Kind::value, "{}: the kernel has no code; give cpu, cuda or launch", name);
  }
  if (!definition.cuda.empty() && definition.launch)
    fail(Kind::value, "{}: give cuda or launch, not both", name);
  if (definition.block < 1 || definition.block > 1024) {
    fail(Kind::value, "{}: a block has 1 to 1024 threads, not {}", name, definition.block);
  }
  code_ = std::make_shared<CustomCode>(std::move(definition));
}

void CustomKernel::call(std::span<const KernelArgument> arguments) const {
  const std::string& name = code_->definition.name;
  const Index rows = count_rows(arguments, name);
  require_separate_results(arguments, name);
  if (rows == 0) return;

  std::vector<CustomTask::Parameter> parameters;
  SmallVector<Port, 3> ports;
  std::vector<std::pair<Array, Array>> results;  // with what the kernel gets in their place
  for (const KernelArgument& argument : arguments) {
    const DType dtype = argument.value.dtype();
    if (argument.role == Role::number) {
      parameters.push_back(
          {.role = Role::number,
           .dtype = dtype,
           .number = constant_port(*argument.value.scalar(), dtype, name).constant});
      continue;
    }
    const Array array = as_kernel_needs(argument, arguments);
    parameters.push_back({argument.role, dtype, array.shape(), argument.halo});
    if (array.size() == 0) continue;
    parameters.back().argument = ports.size();
    if (code_->calls_back()) parameters.back().owner = array.view().storage;
    ports.push_back(port_for(argument, array.view(), rows));
    if (changes(argument.role)) results.emplace_back(*argument.value.array(), array);
  }
  if (results.empty()) return;
  // Later, what a callback refers to might have changed, or be gone. So its step cannot be set
  // aside by an interrupt, as the work before it can.
  const bool runs_now = code_->calls_back();
  if (runs_now && has_interpreter()) start();
  try {
    record_call(std::make_shared<CustomTask>(code_, std::move(parameters)), std::move(ports), {});
  } catch (...) {
    // With shared memory it has run by now, and the marks of its stand-ins must reach the results.
    for (const auto& [given, computed] : results) {
      if (TrackedStorage::of(computed.view()).failure_in(computed.view())) assign(given, computed);
    }
    throw;
  }
  for (const auto& [given, computed] : results) assign(given, computed);
  if (!runs_now) return;
  Queue::of_this_thread().flush(Queue::Interrupts::deferred);
  settle(results.front().first.view());
}

void* Piece::checked(std::size_t i, std::optional<DType> dtype, Index bytes, bool writable) const {
  if (i >= arguments.size())
    fail(Kind::index, "the kernel has {} arguments, and so no number {}", arguments.size(), i);
  const Argument& argument = arguments[i];
  if (dtype && dtype != argument.dtype) {
    fail(Kind::type, "argument {} of the kernel is {}, not {}", i, to_string(argument.dtype),
         to_string(*dtype));
  }
  const Index row_bytes =
      argument.shape.empty()
          ? 0
          : product({argument.shape.begin() + 1, argument.shape.end()}) * itemsize(argument.dtype);
  if (!dtype && row_bytes != bytes) {
    fail(Kind::type, "a row of argument {} of the kernel has {} bytes, and the struct has {}", i,
         row_bytes, bytes);
  }
  if (writable && !changes(argument.role))
    fail(Kind::type, "argument {} of the kernel is only read; ask for a const type", i);
  return argument.first;
}

void Piece::require_number(std::size_t i) const {
  if (i < arguments.size() && arguments[i].role != Role::number) {
    fail(Kind::type, "argument {} of the kernel is an array, not a number", i);
  }
}

}  // namespace abreast
