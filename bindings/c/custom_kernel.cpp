// Kernels whose callbacks are C functions.

#include "custom_kernel.h"

using namespace abreast;     // NOLINT(google-build-using-namespace)
using namespace abreast::c;  // NOLINT(google-build-using-namespace)

namespace {

using DeviceState = std::shared_ptr<void>;
using Role = KernelArgument::Role;

CustomKernel::Callback callback_of(int (*function)(const abreast_piece*, void*),
                                   const abreast_kernel_definition& definition) {
  if (function == nullptr) return {};
  return [=](const Piece& piece) {
    detail::SmallVector<void*, 8> data;
    for (const Piece::Argument& argument : piece.arguments) data.push_back(argument.first);
    void* state = definition.setup != nullptr ? piece.state<DeviceState>().get() : nullptr;
    const abreast_piece rows = {piece.offset, piece.count,
                                data.data(),  piece.gpu.value_or(ABREAST_HOST),
                                piece.stream, state};
    require_success(function(&rows, definition.context));
  };
}

CustomKernel kernel_of(const abreast_kernel_definition& given) {
  CustomKernel::Definition definition = {.name = required(given.name, "the kernel's name"),
                                         .cpu = callback_of(given.cpu, given),
                                         .cuda = given.cuda != nullptr ? given.cuda : "",
                                         .launch = callback_of(given.launch, given),
                                         .threaded = !given.on_one_thread,
                                         .per_element = given.per_element};
  if (given.block != 0) definition.block = given.block;
  if (given.setup != nullptr) {
    definition.setup = [given](const Site& site) -> std::any {
      void* state = nullptr;
      require_success(
          given.setup(site.gpu.value_or(ABREAST_HOST), site.stream, given.context, &state));
      return given.free_state != nullptr ? DeviceState(state, given.free_state)
                                         : DeviceState(DeviceState(), state);
    };
  }
  return CustomKernel(std::move(definition));
}

KernelArgument argument_of(const abreast_kernel_argument& argument) {
  const Role role = enum_of(argument.role, Role::number, "role");
  if (role == Role::number) return kernel_number(argument.value);
  const bool only_reads = role == Role::reads || role == Role::reads_all;
  return {role, only_reads ? of(argument.value) : written(argument.value), argument.halo};
}

}  // namespace

abreast_status abreast_custom_kernel(const abreast_kernel_definition* definition,
                                     abreast_kernel** out) {
  return produce<abreast_kernel>(
      __func__, out, [&] { return kernel_of(*required(definition, "the definition")); });
}

abreast_status abreast_kernel_call(const abreast_kernel* kernel,
                                   const abreast_kernel_argument* arguments, size_t count) {
  return guarded(__func__, [&] {
    std::vector<KernelArgument> translated;
    for (const auto& argument : span_of(arguments, count, "the list of arguments"))
      translated.push_back(argument_of(argument));
    of(kernel).call(translated);
  });
}

void abreast_kernel_free(abreast_kernel* kernel) { delete kernel; }
