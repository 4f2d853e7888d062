// Custom kernels on a GPU.

#include <algorithm>
#include <limits>

#include "custom/custom_task.h"
#include "devices/cuda/cuda_device.h"
#include "support/fail.h"
#include "support/layout.h"

namespace abreast::detail {
namespace {

using Role = KernelArgument::Role;

/// CUDA would take whatever bytes it is given.
void check_parameters(CUfunction function, const std::string& name,
                      const CustomTask::Arguments& arguments) {
  const auto bytes_of = [&](std::size_t position) -> Index {
    std::size_t offset = 0;
    std::size_t size = 0;
    const bool exists = cuFuncGetParamInfo(function, position, &offset, &size) == CUDA_SUCCESS;
    return exists ? static_cast<Index>(size) : 0;
  };
  const std::size_t count = arguments.size() + 2;
  if (bytes_of(count - 1) == 0 || bytes_of(count) != 0 || bytes_of(0) != 8 || bytes_of(1) != 8) {
    fail(Error::Kind::type,
         "{}: the CUDA function must take long long offset, long long count, and then the call's "
         "{} arguments",
         name, arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_number = arguments[i].role == Role::number;
    if (bytes_of(i + 2) == (is_number ? itemsize(arguments[i].dtype) : 8)) continue;
    fail(Error::Kind::type, "{}: argument {} is {}, but the CUDA function's parameter has {} bytes",
         name, i, is_number ? to_string(arguments[i].dtype) : "a pointer", bytes_of(i + 2));
  }
}

Index count_threads(const CustomKernel::Definition& definition, Range rows,
                    const CustomTask::Arguments& arguments) {
  if (!definition.per_element) return rows.size();
  for (const Piece::Argument& argument : arguments) {
    if (goes_by_rows(argument.role) && changes(argument.role)) return product(argument.shape);
  }
  fail(Error::Kind::value, "{}: per_element needs an array that is written or updated",
       definition.name);
}

void run_on_gpu(const CustomTask& task, const Launch& launch) {
  CustomCode& code = task.code();
  const CustomKernel::Definition& definition = code.definition;
  const CudaDevice::Turn turn(launch);
  const Site site = {launch.device.name(), turn.setup().ordinal, turn.stream()};
  CustomTask::Arguments arguments = task.arguments_for(launch, launch.rows);
  if (code.set_up_on(launch.device, site)) CudaDevice::Turn::await_library_setup();
  if (definition.launch)
    return task.call_back(definition.launch, launch.device, site, launch.rows, arguments);

  CUfunction function =
      turn.function(code.source_digest, [&] { return definition.cuda; }, definition.name.c_str());
  check_parameters(function, definition.name, arguments);
  Index offset = launch.rows.begin;
  Index count = launch.rows.size();
  SmallVector<void*, 12> parameters = {&offset, &count};
  for (Piece::Argument& argument : arguments) {
    parameters.push_back(argument.role == Role::number ? argument.first
                                                       : static_cast<void*>(&argument.first));
  }
  const Index blocks =
      divide_up(count_threads(definition, launch.rows, arguments), definition.block);
  if (blocks > std::numeric_limits<int>::max()) {
    fail(Error::Kind::value, "{}: {} blocks are more than CUDA launches; use a larger block",
         definition.name, blocks);
  }
  if (blocks == 0) return;
  check(cuLaunchKernel(function, blocks, 1, 1, definition.block, 1, 1, 0, turn.stream(),
                       parameters.data(), nullptr),
        "launch " + definition.name);
}

[[maybe_unused]] const bool registered = custom_runners.add(DeviceKind::cuda, run_on_gpu);

}  // namespace
}  // namespace abreast::detail
