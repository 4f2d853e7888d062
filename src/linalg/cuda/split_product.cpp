#include "linalg/cuda/split_product.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/knob.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Turn = CudaDevice::Turn;

// These are the sizes in split_kernels.h.
constexpr int threads = 256;
constexpr Index slice = 32;
constexpr Index padded_lines = 768;
constexpr Index samples = 128;

CUfunction kernel(const char* work, const Launch& launch, const Turn& turn, int threads = 256) {
  const auto source = [&] {
    return fmt::format(R"(#include "linalg/cuda/split_kernels.h"
using namespace abreast::kernels::split;
extern "C" __global__ void __launch_bounds__({}, 1) run(const {} work) {{ work.run(); }}
)",
                       threads, work);
  };
  return turn.function(std::string("split ") + work, source, launch.compiles);
}

/// The rows of the first factor, or the columns of the second.
struct Factor {
  Address first;
  Index lines;
  Index line_stride;
  Index step;  ///< along a line

  Factor(Address address, Index count, const BlasMatrix& matrix, bool by_rows)
      : first(address),
        lines(count),
        line_stride(matrix.transposed == by_rows ? 1 : matrix.leading),
        step(matrix.transposed == by_rows ? matrix.leading : 1) {}
};

}  // namespace

// Cards with strong FP64 also have tensor cores at least 14 times as fast as their float32 units.
// On others three products would gain little or nothing.
bool is_worth_splitting(const ProductBatch& p, const Turn& turn) {
  const auto& setup = turn.setup();
  return knob("SPLIT", 1) && p.dtype == DType::float32 && p.k >= 1024 && std::min(p.m, p.n) >= 512 &&
         1.0 * p.m * p.n >= 2e6 && setup.architecture >= 80 &&
         attribute(setup.card, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) <= 2;
}

bool try_split_product(const ProductBatch& p, Index member, const Launch& launch, const Turn& turn) {
  std::array factors = {Factor(p.address(0, member), p.m, p.a, true), Factor(p.address(1, member), p.n, p.b, false)};
  const Index slices = divide_up(p.k, slice);
  const Index lines = round_up(p.m, padded_lines) + round_up(p.n, padded_lines);
  const Index tally_bytes = 2 * 4 * lines + 256;
  const Index bytes = tally_bytes + lines * slices * slice * 4;
  Memory& memory = turn.memory();
  if (bytes > (memory.capacity() - memory.use().in_use) / 2) return false;
  Buffer room;
  try {
    room = memory.allocate(bytes);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::memory) return false;
    throw;
  }
  check(cuMemsetD8Async(room.address(), 0, tally_bytes, turn.stream()), "fill memory");

  std::vector<Index> words;
  Index lines_before = 0;
  for (const Factor& factor : factors) {
    for (const Index word :
         {static_cast<Index>(factor.first), factor.lines, factor.line_stride, factor.step, Index{p.k},
          static_cast<Index>(room.address()) + 256 + 2 * 4 * lines_before,
          static_cast<Index>(room.address()) + tally_bytes + lines_before * slices * slice * 4}) {
      words.push_back(word);
    }
    lines_before += round_up(factor.lines, padded_lines);
  }
  const std::size_t each = words.size() / 2;
  for (std::size_t i = 0; i < 2; ++i) {
    for (const char* work : {"Measure", i == 0 ? "Pack<false>" : "Pack<true>"}) {
      const Index warps = round_up(factors[i].lines, padded_lines) / 16 * divide_up(slices, 4);
      turn.launch(kernel(work, launch, turn), {divide_up(warps, threads / 32), threads}, std::span(words).subspan(i * each, each));
    }
  }
  words.push_back(static_cast<Index>(room.address()));
  turn.launch(kernel("Judge", launch, turn), {samples, threads}, words);
  std::array<std::uint32_t, 2> doubts = {};
  memory.download(doubts.data(), room.address(), sizeof doubts);
  if (doubts[0] > 0 || doubts[1] > samples / 16) return false;

  words.back() = static_cast<Index>(p.address(2, member));
  const int wm = knob("WM", 4), wn = knob("WN", 4), gm = knob("GM", 2), gn = knob("GN", 4), stages = knob("STAGES", 4);
  const std::string work = fmt::format("Multiply<{}, {}, {}, {}, {}, {}>", wm, wn, gm, gn, stages, knob("BAND", 16));
  turn.launch(kernel(work.c_str(), launch, turn, 32 * gm * gn),
              {divide_up(p.m, 16 * wm * gm) * divide_up(p.n, 16 * wn * gn), 32 * gm * gn, 1, stages * (wm * gm + wn * gn) * 2048}, words);
  return true;
}

}  // namespace abreast::detail
