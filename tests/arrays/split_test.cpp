// The design's hardest clients, and the record of how steps were shared out.

#include <algorithm>
#include <barrier>
#include <thread>

#include "devices/team.h"
#include "graph/build.h"
#include "helpers.h"

namespace abreast::test {
namespace {

Index total_rows(const StepRecord& step) {
  Index rows = 0;
  for (const ShareRecord& share : step.devices) rows += share.rows;
  return rows;
}

void expect_shared_out(const StepRecord& step) {
  if (shares_are_pinned()) {
    EXPECT_EQ(step.devices.size(), device_count()) << step.name;
  }
}

TEST(Split, EachKindOfStepIsSharedOut) {
  const Array x = random_array({60, 40}, DType::float64, 1);
  const Array z = random_array({60, 40}, DType::complex128, 1);
  const std::function<void()> actions[] = {[&] { x + 1; }, [&] { sum(x, 1); }, [&] { fft::fft(z); },
                                           [&] { matmul(x, transpose(x)); }};
  for (const auto& action : actions) {
    const StepRecord step = steps_of(action).at(0);
    EXPECT_EQ(total_rows(step), 60);
    EXPECT_GT(step.seconds, 0);
    expect_shared_out(step);
  }
  expect_shared_out(steps_of([&] { sum(x); }).at(0));
  expect_shared_out(steps_of([&] { max(x, 0); }).at(0));
}

TEST(Split, OneTransformGoesBySlabs) {
  for (const Shape& shape : {Shape{37, 50}, Shape{64, 3}, Shape{20, 9, 14}, Shape{6, 1, 7}}) {
    const Array z = random_array(shape, DType::complex128, 1);
    const Array x = random_array(shape, DType::float32, 2);
    const Array half = fft::rfftn(x) + Complex(0, 1);  // which no real signal has
    wait(half);
    const std::function<Array()> transforms[] = {
        [&] { return fft::fftn(z); }, [&] { return fft::ifftn(z); }, [&] { return fft::rfftn(x); },
        [&] { return fft::irfftn(half, {.s = shape}); }};
    for (const auto& transform : transforms) {
      Array result;
      expect_shared_out(steps_of([&] { result = transform(); }).at(0));
      const auto scope = use("cpu");
      EXPECT_LE(relative_error(result, transform().to_vector<Complex>()),
                8 * epsilon(result.dtype()));
    }
  }
}

TEST(Split, AResultThatIsReadAtOnceIsStillOnItsDevices) {
  const Array a = ones({1000});
  const Array b = ones({1000});
  wait(a, b);
  assign(b, a * 2);
  EXPECT_EQ(doubles(b), Doubles(1000, 2));
  EXPECT_EQ(sum(b).item<double>(), 2000);
}

TEST(Split, AStencilExchangesOnlyHalos) {
  constexpr Index width = 100;
  const auto relax = [](const Array& u, int turns) {
    const Slice inner = {1, -1};
    for (int i = 0; i < turns; ++i) {
      u(inner, inner) = (u(Slice{0, -2}, inner) + u(Slice{2, {}}, inner) + u(inner, Slice{0, -2}) +
                         u(inner, Slice{2, {}})) /
                        4;
    }
  };
  const Array u = random_array({600, width}, DType::float64, 1);
  relax(u, 1);
  const auto steps = steps_of([&] { relax(u, 10); });
  if (shares_are_pinned()) {
    expect_shared_out(steps.at(0));
    const auto cuts = static_cast<Index>(device_count()) - 1;
    EXPECT_LE(bytes_moved(steps), 10 * cuts * 2 * width * 8);
  }
  const auto scope = use("cpu");
  const Array expected = random_array({600, width}, DType::float64, 1);
  relax(expected, 11);
  EXPECT_TRUE(same_bits(u, expected));
}

TEST(HardClients, ALoopOfFftsBecomesOneBatch) {
  const Array x = random_array({48, 64, 64}, DType::complex128, 1);
  const Array out = empty(x.shape(), x.dtype());
  const auto steps = steps_of([&] {
    for (Index i = 0; i < 48; ++i) out[i] = fft::fft2(x[i]);
  });
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].name, "fft2");
  EXPECT_EQ(total_rows(steps[0]), 48);
  expect_shared_out(steps[0]);
  const auto scope = use("cpu");
  EXPECT_LE(relative_error(out, fft::fft2(x).to_vector<Complex>()), 1e-15);
}

TEST(HardClients, ALoopThatDependsOnItselfIsNoBatch) {
  const Array x = zeros({5, 4}, DType::complex128);
  x(0, 0) = 1;
  for (Index i = 1; i < 5; ++i) x[i] = fft::fft(x[i - 1]);
  EXPECT_EQ(x[4].to_vector<Complex>(), (std::vector<Complex>{16, 0, 0, 0}));
}

TEST(HardClients, AMeanAtEveryStepMovesOnlyPartialSums) {
  constexpr Index paths = 1 << 18;
  constexpr int turns = 20;
  const auto advance = [](Array x, int count) {
    for (int i = 0; i < count; ++i) x = x + 0.1 * (mean(x) - x * abs(x));
    return x;
  };
  const Array start = random_array({paths}, DType::float64, 1);
  Array x = advance(start, 1);
  wait(x);
  const auto steps = steps_of([&] { x = advance(std::move(x), turns); });
  if (shares_are_pinned()) {
    // Besides the partial sums, a block that a cut runs through goes to one side whole.
    EXPECT_LT(bytes_moved(steps), turns * paths * 8 / 20);
    expect_shared_out(steps.front());
    expect_shared_out(steps.back());
  }
  const auto scope = use("cpu:threads=1");
  EXPECT_TRUE(same_bits(x, advance(start, turns + 1)));
}

/// Keeps its rows on the devices from one step to the next. Each step sends every row to the member
/// that its value and the turn pick, and counts the rows of all members.
class Migration final : public detail::Task {
 public:
  struct Member {
    detail::Buffer rows;
    Index count = 0;
    Index everyones_count = 0;
  };

  Migration(std::vector<Member>& members, Index turn) : members_(members), turn_(turn) {}

  static Index destination(Index row, Index turn, Index members) {
    return (row * row + turn) % 7 % members;
  }

  static Integers download(detail::Location rows, Index count) {
    Integers values(count);
    detail::copy_bytes(detail::on_host(values.data()), rows, count * 8);
    return values;
  }

  std::string name() const override { return "migrate"; }
  detail::Teamwork teamwork() const override { return detail::Teamwork::all_devices; }

  void run(const detail::Launch& launch) const override {
    detail::Team& team = *launch.team;
    detail::Memory& memory = launch.device.memory();
    Member& own = members_[team.rank()];
    Integers rows = turn_ == 0 ? download({&memory, launch.arguments[0].address(launch.rows.begin)},
                                          launch.rows.size())
                               : download(own.rows.start(), own.count);
    const auto target = [&](Index row) { return destination(row, turn_, std::ssize(members_)); };
    std::ranges::sort(rows, {}, [&](Index row) { return std::pair(target(row), row); });
    std::vector<Index> bytes_to(team.size());
    for (const Index row : rows) bytes_to[target(row)] += 8;
    const detail::Buffer sorted = memory.allocate(std::ssize(rows) * 8);
    detail::copy_bytes(sorted.start(), detail::on_host(rows.data()), sorted.bytes());

    own.rows = team.all_to_all(sorted.start(), bytes_to).buffer;
    own.count = own.rows.bytes() / 8;

    const detail::Buffer total = memory.allocate(8);
    detail::copy_bytes(total.start(), detail::on_host(&own.count), 8);
    team.all_reduce(total.start(), 1, DType::int64, Op::add);
    own.everyones_count = download(total.start(), 1)[0];
  }

 private:
  std::vector<Member>& members_;
  Index turn_;
};

TEST(HardClients, RowsMigrateThroughATeam) {
  for (const Index count : {1, 1003}) {
    const Array rows = arange(count);
    std::vector<Migration::Member> members(device_count());
    constexpr Index turns = 4;
    const auto steps = steps_of([&] {
      for (Index turn = 0; turn < turns; ++turn) {
        detail::record_call(std::make_shared<Migration>(members, turn), {{rows.view()}}, {});
      }
    });
    wait();
    EXPECT_EQ(steps.back().devices.size(), device_count());
    Integers all;
    for (Index rank = 0; rank < std::ssize(members); ++rank) {
      EXPECT_EQ(members[rank].everyones_count, count);
      for (const Index row : Migration::download(members[rank].rows.start(), members[rank].count)) {
        ASSERT_EQ(Migration::destination(row, turns - 1, std::ssize(members)), rank);
        all.push_back(row);
      }
    }
    std::ranges::sort(all);
    EXPECT_EQ(all, integers(rows));
  }
}

class Deserter final : public detail::Task {
  std::string name() const override { return "desert"; }
  detail::Teamwork teamwork() const override { return detail::Teamwork::all_devices; }
  void run(const detail::Launch& launch) const override {
    if (launch.team->rank() + 1 == launch.team->size()) throw Error(Error::Kind::value, "gone");
    launch.team->all_to_all({&launch.device.memory(), 0}, std::vector<Index>(launch.team->size()));
  }
};

TEST(HardClients, ATeamDoesNotWaitForAMemberThatFailed) {
  detail::record_call(std::make_shared<Deserter>(), {}, {});
  EXPECT_EQ(error_of(Error::Kind::value, [] { wait(); }), "gone");
}

void run_sixteen_threads(const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (int t = 0; t < 16; ++t) threads.emplace_back(body, t);
}

TEST(HardClients, SixteenThreadsReadOneArrayAndWriteSlicesOfAnother) {
  const Array table = arange(1000) * 3;  // still only recorded when the threads start
  // Rows lie apart in memory, and columns are interleaved.
  for (const Order order : {Order::row_major, Order::column_major}) {
    const Array out = zeros({16, 1000}, DType::int64, order);
    run_sixteen_threads([&](int t) {
      for (int turn = 1; turn <= 20; ++turn) {
        out[t] += table + t;
        if (turn % 7 == 0) {
          EXPECT_EQ(out(t, 999).item<int>(), turn * (2997 + t));
        }
      }
    });
    const Integers values = integers(out);
    for (Index i = 0; i < 16'000; ++i) ASSERT_EQ(values[i], 20 * (i % 1000 * 3 + i / 1000)) << i;
  }
}

TEST(Threads, EachHasItsOwnDeviceList) {
  const Array out = zeros({500, 16}, DType::int64);
  run_sixteen_threads([&](int t) {
    std::optional<DeviceScope> scope;
    if (t % 3 > 0) scope.emplace(t % 3 == 1 ? "emu:memory=1G" : "cpu");
    for (int turn = 0; turn < 10; ++turn) {
      const auto steps = steps_of([&] { out(Slice{}, t) += t; });
      if (scope) {
        EXPECT_EQ(steps.at(0).devices.at(0).name, t % 3 == 1 ? "emu0" : "cpu");
      }
    }
  });
  EXPECT_TRUE(all(out == arange(16) * 10).item<bool>());
}

TEST(Threads, HandOverArraysThatAreOnlyRecorded) {
  const Array counter = zeros({100}, DType::int64);
  std::vector<Array> snapshots(16);
  std::barrier turn_over(16);
  run_sixteen_threads([&](int t) {
    for (int turn = 0; turn < 16; ++turn) {
      if (turn == t) {
        snapshots[t] = counter + 0;
        counter += 1;
      }
      turn_over.arrive_and_wait();
    }
  });
  for (int t = 0; t < 16; ++t) EXPECT_EQ(integers(snapshots[t]), Integers(100, t));
}

}  // namespace
}  // namespace abreast::test
