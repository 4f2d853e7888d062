#include "devices/node_share.h"

#include <map>

#include "helpers.h"

namespace abreast::test {
namespace {

using detail::cards_of_rank;
using detail::Launcher;
using detail::threads_of_rank;

Launcher launched_with(const std::map<std::string, std::string>& variables) {
  return Launcher::from([&](const char* name) {
    return variables.contains(name) ? variables.at(name) : std::string();
  });
}

TEST(Launcher, ReadsSlurmsListOfTasks) {
  for (const auto& [node, tasks] : {std::pair("0", 4), {"2", 4}, {"3", 2}, {"5", 12}, {"6", 1}}) {
    const Launcher found = launched_with({{"SLURM_STEP_NUM_TASKS", "38"},
                                          {"SLURM_STEP_TASKS_PER_NODE", "4(x3),2,12(x2)"},
                                          {"SLURM_NODEID", node},
                                          {"SLURM_LOCALID", "1"}});
    EXPECT_EQ(found.local_size, tasks);
  }
}

TEST(Launcher, ABatchScriptIsNoRank) {
  EXPECT_EQ(launched_with({{"SLURM_NTASKS", "8"}, {"SLURM_LOCALID", "0"}}).size, 1);
}

TEST(Launcher, MpirunCountsBeforeSlurm) {
  EXPECT_EQ(launched_with({{"SLURM_STEP_NUM_TASKS", "2"},
                           {"SLURM_STEP_TASKS_PER_NODE", "1(x2)"},
                           {"MPI_LOCALNRANKS", "8"},
                           {"MPI_LOCALRANKID", "7"}})
                .local_rank,
            7);
}

TEST(NodeShare, ThreadsAddUpToTheCores) {
  const Launcher four = {.local_size = 4, .cores = 64};
  EXPECT_EQ(threads_of_rank(four, 64, 1000), 16);
  EXPECT_EQ(threads_of_rank(four, 32, 1000), 16) << "bound to a socket";
  EXPECT_EQ(threads_of_rank(four, 2, 1000), 2) << "bound to a core";
  EXPECT_EQ(threads_of_rank(four, 64, 8), 2) << "in a container";
  EXPECT_EQ(threads_of_rank(four, 64, 2), 1);
  EXPECT_EQ(threads_of_rank({}, 64, 1000), 64);
}

TEST(NodeShare, CardsAreDealtByLocalRank) {
  const auto expect = [](const Launcher& launcher, int visible, const std::vector<int>& ordinals,
                         int ranks) {
    EXPECT_EQ(cards_of_rank(launcher, visible).ordinals, ordinals);
    EXPECT_EQ(cards_of_rank(launcher, visible).ranks_on_each, ranks);
  };
  expect({}, 3, {0, 1, 2}, 1);
  expect({.local_rank = 1, .local_size = 2}, 4, {1, 3}, 1);
  expect({.local_rank = 7, .local_size = 8}, 1, {0}, 8);
  expect({.local_rank = 3, .local_size = 5}, 2, {1}, 2);
  expect({.local_rank = 4, .local_size = 5}, 2, {0}, 3);
  expect({.local_rank = 3, .local_size = 4, .has_dealt_gpus = true}, 2, {0, 1}, 1);
  expect({.local_rank = 3, .local_size = 8, .gpus = 4}, 1, {0}, 2);
  expect({.local_rank = 3, .local_size = 8}, 0, {}, 1);
}

}  // namespace
}  // namespace abreast::test
