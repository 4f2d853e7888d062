// What only a real GPU can show.

#include <dlfcn.h>

#include <latch>

#include "devices/memory.h"
#include "helpers.h"
#include "support/settings.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

class RealGpu : public testing::Test {
  void SetUp() override {
    if (!list_has_gpu()) GTEST_SKIP() << "needs a GPU";
  }
};

/// Calls the CUDA driver, which the tests are not linked with.
template <class... Arguments>
void driver(const char* name, Arguments... arguments) {
  auto* function =
      reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name));
  ASSERT_EQ(function(arguments...), 0) << name;
}

void enter_primary_context() {
  void* context = nullptr;
  driver("cuDevicePrimaryCtxRetain", &context, 0);
  driver("cuCtxSetCurrent", context);
}

TEST_F(RealGpu, AHostFunctionLaunchesInOurStream) {
  const CustomKernel sevens({.name = "sevens", .launch = [](const Piece& piece) {
                               driver("cuMemsetD32Async", piece.data<int>(0), 7U, piece.count,
                                      piece.stream);
                             }});
  const Array x = zeros({1'000'000}, DType::int32);
  sevens(writes(x));
  EXPECT_EQ(sum(x).item<int>(), 7'000'000);
}

TEST_F(RealGpu, SharedMemoryFollowsAStreamAndTheHostDoesNotWait) {
  struct Pair {
    int first;
    int second;
  };
  constexpr Index count = 100'000;
  const auto scope = use("cuda0");
  enter_primary_context();
  void* stream = nullptr;
  Pair* theirs = nullptr;
  driver("cuStreamCreate", &stream, 1U);
  driver("cuMemAlloc_v2", &theirs, count * sizeof(Pair));
  const Array pairs = borrow_structs(theirs, count, 0, stream);
  const Array ours = zeros({count}, DType::int32);
  const std::shared_ptr<void> exported = expose(ours, 0, stream);
  const auto work = [&] {
    field(pairs, &Pair::second) *= 3;
    assign(ours, field(pairs, &Pair::second));
  };
  work();  // loading a kernel waits for the whole GPU

  std::latch go(1);
  driver(
      "cuLaunchHostFunc", stream, +[](void* latch) { static_cast<std::latch*>(latch)->wait(); },
      &go);
  driver("cuMemsetD32Async", theirs, 5U, 2 * count, stream);
  work();
  driver("cuMemcpyDtoDAsync_v2", theirs, exported.get(), sizeof(int), stream);
  go.count_down();
  driver("cuStreamSynchronize", stream);
  EXPECT_EQ(sum(ours).item<Index>(), 15 * count);
  EXPECT_EQ(integers(field(pairs, &Pair::first)[{0, 2}]), (Integers{15, 5}));
}

TEST_F(RealGpu, MistakesInCudaSourceAreNamed) {
  const auto error_for = [](Kind kind, const std::string& source) {
    return error_of(kind, [&] {
      const Array x = empty({10});
      CustomKernel({.name = "k", .cuda = source})(writes(x), 1.0);
      wait(x);
    });
  };
  const std::string start = "__global__ void k(long long, long long, double* x";
  EXPECT_THAT(error_for(Kind::value, start + ") { y; }"), HasSubstr("\"y\" is undefined"));
  EXPECT_THAT(error_for(Kind::value, start + ") {}"),
              HasSubstr("no extern \"C\" __global__ function named k"));
  EXPECT_THAT(error_for(Kind::type, "extern \"C\" " + start + ") {}"),
              HasSubstr("the call's 2 arguments"));
  EXPECT_THAT(error_for(Kind::type, "extern \"C\" " + start + ", float) {}"),
              HasSubstr("argument 1 is float64"));
}

TEST_F(RealGpu, MemoryThatOthersTakeInMidRunIsMadeUpByEvicting) {
  if (detail::settings().devices != "cuda0") GTEST_SKIP() << "needs a GPU to itself";
  constexpr Index count = Index{1} << 25;                 // 256 MiB
  detail::host_memory().make_room([] { return false; });  // all pools give back what they keep
  std::vector<Array> arrays;
  const auto add_four = [&] {
    for (int i = 0; i < 4; ++i)
      wait(arrays.emplace_back(full({count}, static_cast<double>(arrays.size()))));
  };
  add_four();
  enter_primary_context();
  std::size_t free = 0;
  std::size_t total = 0;
  void* taken = nullptr;
  driver("cuMemGetInfo_v2", &free, &total);
  driver("cuMemAlloc_v2", &taken, free - (std::size_t{200} << 20));
  add_four();
  wait(arrays.emplace_back(full({8 * count}, 8.0)));  // larger than all that is left
  for (std::size_t i = 0; i < arrays.size(); ++i) EXPECT_EQ(mean(arrays[i]).item<double>(), i);
  driver("cuMemFree_v2", taken);
}

}  // namespace
}  // namespace abreast::test
