#include "support/launcher.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <charconv>
#include <fstream>
#include <optional>
#include <ranges>

#include "support/settings.h"

namespace abreast::detail {
namespace {

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

/// Slurm writes 4, 4, 4, 2 as "4(x3),2".
int tasks_on_node(std::string_view list, int node) {
  for (const auto part : std::views::split(list, ',')) {
    const std::string_view entry(part);
    node -= entry.contains('x') ? leading_number(entry.substr(entry.find('x') + 1)) : 1;
    if (node < 0) return leading_number(entry);
  }
  return 0;
}

std::optional<std::string> variable_of_process(pid_t process, const std::string& name) {
  std::ifstream file(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(file, entry, '\0');) {
    if (entry.starts_with(name + '=')) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

pid_t parent_of(pid_t process) {
  std::ifstream file(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("PPid:\t")) return leading_number(std::string_view(line).substr(6));
  }
  return 0;
}

/// A rank may be bound to some of the job's cores, or be shown some of its GPUs. The process that
/// has started it sees them all.
void look_at_starter(Launcher& found) {
  pid_t starter = getppid();
  while (starter > 1 && variable_of_process(starter, found.variable)) starter = parent_of(starter);
  if (cpu_set_t mask; found.cores == 0 && sched_getaffinity(starter, sizeof mask, &mask) == 0)
    found.cores = CPU_COUNT(&mask);
  found.has_dealt_gpus = variable_of_process(starter, "CUDA_VISIBLE_DEVICES").value_or("") !=
                         environment_variable("CUDA_VISIBLE_DEVICES");
  if (found.job.empty()) found.job = std::to_string(starter);
}

}  // namespace

Launcher Launcher::from(FunctionRef<std::string(const char*)> find) {
  const auto number = [&](const char* name) { return leading_number(find(name)); };
  Launcher found;
  // Under Slurm, mpirun starts its own helpers with srun. So its word comes first.
  if (number("OMPI_COMM_WORLD_LOCAL_SIZE") > 0) {
    found = {.rank = number("OMPI_COMM_WORLD_RANK"),
             .size = number("OMPI_COMM_WORLD_SIZE"),
             .local_rank = number("OMPI_COMM_WORLD_LOCAL_RANK"),
             .local_size = number("OMPI_COMM_WORLD_LOCAL_SIZE"),
             .job = find("PMIX_NAMESPACE"),
             .variable = "OMPI_COMM_WORLD_LOCAL_RANK"};
  } else if (number("MPI_LOCALNRANKS") > 0) {
    found = {.rank = number("PMI_RANK"),
             .size = number("PMI_SIZE"),
             .local_rank = number("MPI_LOCALRANKID"),
             .local_size = number("MPI_LOCALNRANKS"),
             .variable = "MPI_LOCALRANKID"};
  } else if (number("SLURM_STEP_NUM_TASKS") > 0) {
    found = {.rank = number("SLURM_PROCID"),
             .size = number("SLURM_STEP_NUM_TASKS"),
             .local_rank = number("SLURM_LOCALID"),
             .local_size = tasks_on_node(find("SLURM_STEP_TASKS_PER_NODE"), number("SLURM_NODEID")),
             .cores = number("SLURM_CPUS_ON_NODE"),
             .gpus = number("SLURM_GPUS_ON_NODE"),
             .job = find("SLURM_JOB_ID") + '.' + find("SLURM_STEP_ID"),
             .variable = "SLURM_LOCALID"};
  }
  return found.local_rank >= 0 && found.local_rank < found.local_size ? found : Launcher();
}

const Launcher& launcher() {
  static const auto* const instance = [] {
    auto* found = new Launcher(Launcher::from(&environment_variable));
    if (found->size > 1) look_at_starter(*found);
    return found;
  }();
  return *instance;
}

}  // namespace abreast::detail
