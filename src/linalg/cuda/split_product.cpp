#include "linalg/cuda/split_product.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "devices/cuda/kernel_source.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Turn = CudaDevice::Turn;

// As in split_kernels.h.
constexpr int threads = 256;
constexpr int shared_bytes = 208 * KiB;
constexpr Index slice = 32;
constexpr Index tile_rows = 128;
constexpr Index tile_columns = 256;
constexpr Index patch_lines = 16;
constexpr Index patch_terms = 4 * slice;
constexpr Index tally_bytes = 8;

/// Of the result, that are looked at for cancellation.
constexpr Index samples = 128;

/// The rows of the first factor, or the columns of the second.
struct Factor {
  Address first;
  Index lines;
  Index leading;
  bool lines_are_contiguous;

  Index padded_lines() const { return round_up(lines, tile_columns); }
};

class SplitProduct {
 public:
  SplitProduct(const ProductBatch& p, Index member, const Turn& turn)
      : factors_{{{p.address(0, member), p.m, p.a.leading, !p.a.transposed},
                  {p.address(1, member), p.n, p.b.leading, p.b.transposed}}},
        result_(p.address(2, member)),
        length_(p.k),
        turn_(turn) {}

  bool find_room() try {
    Memory& memory = turn_.memory();
    const Index bytes = parts_start(2);
    if (bytes > (memory.capacity() - memory.use().in_use) / 2) return false;
    room_ = memory.allocate(bytes);
    return true;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::memory) throw;
    return false;
  }

  void split() const {
    check(cuMemsetD8Async(room_.address(), 0, parts_start(0), turn_.stream()), "fill memory");
    for (std::size_t i = 0; i < 2; ++i) {
      const Index warps =
          factors_[i].padded_lines() / patch_lines * divide_up(length_, patch_terms);
      Words words;
      append_factor(words, i);
      start("Measure", {warps / (threads / 32), threads}, words);
      start(i == 0 ? "Pack<false>" : "Pack<true>", {warps / (threads / 32), threads}, words);
    }
  }

  /// Waits for the device.
  bool is_accurate() const {
    start("Judge", {samples, threads}, both_factors_and(room_.address()));
    std::array<std::uint32_t, 2> doubts = {};
    turn_.memory().download(doubts.data(), room_.address(), sizeof doubts);
    return doubts[0] == 0 && doubts[1] <= samples / 16;
  }

  void multiply() const {
    const Index tiles =
        divide_up(factors_[0].lines, tile_rows) * divide_up(factors_[1].lines, tile_columns);
    start("Multiply", {tiles, threads, 1, shared_bytes}, both_factors_and(result_));
  }

 private:
  // The room has the doubts, then each factor's tallies, then each factor's parts.
  Index lines_before(std::size_t factor) const {
    return (factor > 0 ? factors_[0].padded_lines() : 0) +
           (factor > 1 ? factors_[1].padded_lines() : 0);
  }
  Index tallies_start(std::size_t factor) const { return 256 + lines_before(factor) * tally_bytes; }
  Index parts_start(std::size_t factor) const {
    return tallies_start(2) +
           lines_before(factor) * round_up(length_, slice) * Index{sizeof(float)};
  }

  void append_factor(Words& words, std::size_t i) const {
    const auto& [first, lines, leading, contiguous] = factors_[i];
    const auto room = static_cast<Index>(room_.address());
    for (const Index word :
         {static_cast<Index>(first), lines, contiguous ? leading : 1, contiguous ? 1 : leading,
          length_, room + tallies_start(i), room + parts_start(i)}) {
      words.push_back(word);
    }
  }

  Words both_factors_and(Address output) const {
    Words words;
    append_factor(words, 0);
    append_factor(words, 1);
    words.push_back(static_cast<Index>(output));
    return words;
  }

  void start(const std::string& work, const Grid& grid, const Words& words) const {
    const auto source = [&] {
      return fmt::format(R"(#include "linalg/cuda/split_kernels.h"
extern "C" __global__ void __launch_bounds__({}, 1) run(const abreast::kernels::split::{} work) {{
  static_assert(sizeof work == {} * 8);
  work.run();
}}
)",
                         threads, work, words.size());
    };
    turn_.launch(turn_.function("split " + work, source), grid, words);
  }

  std::array<Factor, 2> factors_;
  Address result_;
  Index length_;
  const Turn& turn_;
  Buffer room_;
};

}  // namespace

// Splitting takes time in proportion to the factors, so the result has to be wide, and large enough
// to fill the card. Shorter sums are too accurate as they are. Cards with strong FP64 also have
// tensor cores about 15 times as fast as their float32 units; on others this would gain little.
bool is_worth_splitting(const ProductBatch& p, const Turn& turn) {
  const CudaDevice::Setup& setup = turn.setup();
  return p.dtype == DType::float32 && p.k >= 1024 && std::min(p.m, p.n) >= 512 &&
         Index{p.m} * p.n >= 100 * tile_rows * tile_columns &&
         setup.most_shared_bytes >= shared_bytes &&
         attribute(setup.card, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) <= 2;
}

bool try_split_product(const ProductBatch& products, Index member, const Turn& turn) {
  SplitProduct product(products, member, turn);
  if (!product.find_room()) return false;
  product.split();
  if (!product.is_accurate()) return false;
  product.multiply();
  return true;
}

}  // namespace abreast::detail
