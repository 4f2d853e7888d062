// Transforms on a GPU, with their riders, by generated kernels.

#include <map>
#include <unordered_map>
#include <vector>

#include "devices/cuda/cuda_device.h"
#include "fft/cuda/route_call.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Turn = CudaDevice::Turn;

/// Compiling takes about a second, so cuFFT does the work until it is large or comes again and
/// again.
constexpr Index bytes_worth_compiling = 64 * MiB;
constexpr Index bytes_for_each_call = 4 * MiB;

/// What the routes of one device share. It is small, and not counted among the arrays.
class Shared {
 public:
  explicit Shared(const Turn& turn)
      : counters_(turn.keep(std::vector<std::uint32_t>(Index{2} * route_counters))) {}

  bool is_worth_compiling(const std::string& key, Index bytes) {
    if (work_by_key_.size() > 4096) work_by_key_.clear();
    Index& so_far = work_by_key_[key];
    so_far = std::min(so_far + bytes, bytes_worth_compiling);
    return settings().fuse_transforms.value_or(so_far == bytes_worth_compiling &&
                                               !settings().repeatable);
  }

  Address twiddles(const Turn& turn, const Tiling::Axis& axis, bool single) {
    Index key = 0;
    for (const int radix : axis.radices) key = 64 * key + radix;
    Address& address = twiddles_[{single, key}];
    if (address != 0) return address;
    const std::vector<std::complex<long double>> table = twiddles_for(axis.radices);
    return address = single
                         ? turn.keep(std::vector<std::complex<float>>(table.begin(), table.end()))
                         : turn.keep(std::vector<std::complex<double>>(table.begin(), table.end()));
  }

  /// Each launch clears the other set of counters.
  Address counters(bool next) const {
    return counters_ + (second_ != next ? route_counters * sizeof(std::uint32_t) : 0);
  }
  void swap_counters() { second_ = !second_; }

 private:
  Address counters_;
  bool second_ = false;
  std::unordered_map<std::string, Index> work_by_key_;
  std::map<std::pair<bool, Index>, Address> twiddles_;
};

bool try_route(RouteCall& call, const Launch& launch) try {
  const Turn turn(launch);
  const Tiling& tiling = call.tiling();
  call.space_passes(turn.setup().partition.sms);
  if (turn.setup().architecture < 70 || tiling.shared_bytes > turn.setup().most_shared_bytes ||
      call.scratch_bytes() > turn.memory().capacity() / 8) {
    return false;
  }
  auto& shared = turn.state<Shared>();
  const std::string key = call.key();
  if (!shared.is_worth_compiling(
          key, call.bytes() + bytes_for_each_call * std::max<Index>(call.members(), 1)))
    return false;

  CUfunction function = turn.function(key, [&] { return call.source(); });
  const Buffer table = call.members() > 0 ? turn.table(call.table()) : Buffer();
  const Buffer scratch =
      call.scratch_bytes() > 0 ? turn.memory().allocate(call.scratch_bytes()) : Buffer();
  RouteCall::Resources resources = {
      {}, table.address(), scratch.address(), shared.counters(false), shared.counters(true)};
  for (const Tiling::Axis& axis : tiling.axes) {
    resources.twiddles.push_back(shared.twiddles(turn, axis, call.form().single_precision));
  }
  turn.launch(function, {call.blocks(), tiling.threads, 1, tiling.shared_bytes},
              call.words(resources));
  if (call.scratch_bytes() > 0) shared.swap_counters();
  return true;
} catch (const Error& error) {
  // Nothing has run, and cuFFT can make do with fewer planes at a time.
  if (error.kind() != Error::Kind::memory) throw;
  return false;
}

[[maybe_unused]] const bool registered = (try_route_on_gpu = try_route) != nullptr;

}  // namespace
}  // namespace abreast::detail
