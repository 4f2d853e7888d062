// Transforms on a GPU, by cuFFT.

#include <cufft.h>
#include <cufftXt.h>

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "devices/batch.h"
#include "devices/cuda/cuda_device.h"
#include "devices/kernel.h"
#include "fft/transform.h"
#include "support/fail.h"
#include "support/layout.h"
#include "support/lru_cache.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Kind = Transform::Kind;
using Turn = CudaDevice::Turn;

void check(cufftResult result, std::string_view doing) {
  if (result == CUFFT_SUCCESS) return;
  if (result == CUFFT_ALLOC_FAILED) fail(Error::Kind::memory, "cuFFT has no memory to {}", doing);
  fail(Error::Kind::device, "cuFFT could not {} (error {})", doing, static_cast<int>(result));
}

/// Members of a batch that lie evenly spaced. Distances count elements.
struct Series {
  Transform::Form form;
  Index count = 1;
  Index input_distance = 0;
  Index output_distance = 0;

  bool operator==(const Series&) const = default;
};

class CufftPlan {
 public:
  CufftPlan(const Series& series, const Turn& turn) : stream_(turn.stream()) {
    const Preparing preparing;
    const auto& [kind, single, lengths] = series.form;
    constexpr cufftType types[2][4] = {{CUFFT_Z2Z, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D},
                                       {CUFFT_C2C, CUFFT_C2C, CUFFT_R2C, CUFFT_C2R}};
    using Lengths = std::vector<long long>;
    Lengths signal(lengths.begin(), lengths.end());
    Lengths input = signal;
    Lengths output = signal;
    if (kind == Kind::to_real) input.back() = signal.back() / 2 + 1;
    if (kind == Kind::from_real) output.back() = signal.back() / 2 + 1;

    // Told of no layout at all, cuFFT has quicker kernels for some lengths.
    const auto size = [](const Lengths& extents) {
      return std::reduce(extents.begin(), extents.end(), 1LL, std::multiplies());
    };
    const bool has_gaps =
        series.input_distance != size(input) || series.output_distance != size(output);

    cufftResult result = CUFFT_SUCCESS;
    turn.memory().make_room([&] {
      check(cufftCreate(&handle_), "make a plan");
      cufftSetAutoAllocation(handle_, 0);
      result = cufftMakePlanMany64(handle_, static_cast<int>(signal.size()), signal.data(),
                                   has_gaps ? input.data() : nullptr, 1, series.input_distance,
                                   has_gaps ? output.data() : nullptr, 1, series.output_distance,
                                   types[single ? 1 : 0][static_cast<int>(kind)], series.count,
                                   &work_bytes_);
      if (result == CUFFT_SUCCESS) result = cufftSetStream(handle_, stream_);
      if (result != CUFFT_SUCCESS) cufftDestroy(handle_);
      // It reports some failed allocations as internal errors.
      return result != CUFFT_ALLOC_FAILED && result != CUFFT_INTERNAL_ERROR;
    });
    check(result, "plan the lengths " + to_string(lengths));
    Turn::await_library_setup();
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() {
    cuStreamSynchronize(stream_);
    cufftDestroy(handle_);
  }

  void run(Memory& memory, Kind kind, Address from, Address to) const {
    const Buffer work =
        work_bytes_ > 0 ? memory.allocate(static_cast<Index>(work_bytes_)) : Buffer();
    if (work_bytes_ > 0) check(cufftSetWorkArea(handle_, pointer_to(work.address())), "run a plan");
    const bool forward = kind == Kind::forward || kind == Kind::from_real;
    check(cufftXtExec(handle_, pointer_to(from), pointer_to(to),
                      forward ? CUFFT_FORWARD : CUFFT_INVERSE),
          "run a plan");
  }

 private:
  CUstream stream_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

struct Plans : LruCache<Series, std::unique_ptr<CufftPlan>, 32> {
  explicit Plans(const Turn& /*turn*/) {}
};

/// Along the halved axis, the first and (for an even length) the last plane of a real signal's
/// spectrum are their own mirror images. NumPy and FFTW ignore what departs from that, but cuFFT's
/// result is then undefined; so the planes are made symmetric first.
void symmetrise(const Turn& turn, const Transform::Form& form, Address spectra, Index count) {
  static constexpr const char* source = R"(
    #include "kernels/arithmetic.h"
    using namespace abreast::kernels;
    struct Work { Complex<T>* data; int64 total, planes, rows, columns, width; };
    extern "C" __global__ void run(const Work w) {
      const int64 i = int64(blockIdx.x) * blockDim.x + threadIdx.x;
      if (i >= w.total) return;
      const int64 line = i / w.planes, column = line % w.columns, row = line / w.columns % w.rows;
      const int64 mirror = line + ((w.rows - row) % w.rows - row) * w.columns +
                           (w.columns - column) % w.columns - column;
      if (mirror < line) return;
      Complex<T>* plane = w.data + i % w.planes * (w.width - 1);
      const Complex<T> a = plane[line * w.width], b = plane[mirror * w.width];
      const Complex<T> mean(a.re / 2 + b.re / 2, mirror == line ? T(0) : a.im / 2 - b.im / 2);
      plane[mirror * w.width] = conjugate(mean);
      plane[line * w.width] = mean;
    })";
  const std::string prefix = form.single_precision ? "using T = float;" : "using T = double;";
  Shape lengths = form.lengths;
  while (lengths.size() < Transform::most_axes) lengths.insert(0, 1);
  const Index planes = lengths[2] % 2 == 0 ? 2 : 1;
  const Index total = count * lengths[0] * lengths[1] * planes;
  const Index work[] = {static_cast<Index>(spectra), total, planes, lengths[0], lengths[1],
                        lengths[2] / 2 + 1};
  constexpr int threads = 256;
  turn.launch(turn.function("symmetrise " + prefix, [&] { return prefix + source; }),
              {divide_up(total, threads), threads}, work);
}

/// Runs members that lie side by side or with gaps between them.
void run_series(const Transform& transform, const Launch& launch, const Turn& turn, Series series,
                Location from, Location to) {
  Memory& memory = launch.device.memory();
  const Kind kind = series.form.kind;
  const Index complex_bytes = series.form.single_precision ? 8 : 16;
  // cuFFT overwrites the input of a transform to real values, and wants real arrays aligned like
  // complex ones. Such members lie side by side here, so one copy takes them all.
  const bool copies_input = (kind == Kind::to_real && !launch.arguments[0].is_scratch) ||
                            from.address % complex_bytes != 0;
  const bool copies_output = to.address % complex_bytes != 0;
  const Buffer input = copies_input ? memory.allocate(series.count * transform.bytes(0)) : Buffer();
  const Buffer output =
      copies_output ? memory.allocate(series.count * transform.bytes(1)) : Buffer();
  if (copies_input) copy_bytes(input.start(), std::exchange(from, input.start()), input.bytes());
  if (kind == Kind::to_real) symmetrise(turn, series.form, from.address, series.count);

  turn.library<Plans>()
      .find_or_make(series, [&] { return std::make_unique<CufftPlan>(series, turn); })
      ->run(memory, kind, from.address, copies_output ? output.address() : to.address);
  if (copies_output) copy_bytes(to, output.start(), output.bytes());
}

void run_transform(const Transform& transform, const Launch& launch) {
  const IndexSpace batch = transform.batch(launch);
  const Kind kind = transform.form().kind;
  const bool real = kind == Kind::from_real || kind == Kind::to_real;
  const auto spacing_suits = [&](std::size_t argument) {
    const Index gap = batch.inner_stride(argument) - transform.elements(argument);
    return real ? gap == 0 : gap >= 0;
  };
  // The limit bounds the copies and cuFFT's work space, which can be several times the data.
  // A quarter of it costs 3 to 6% more time, in the ends of launches.
  const Index most_bytes = std::min(GiB, launch.device.memory().capacity() / 32);
  const Index most =
      spacing_suits(0) && spacing_suits(1) ? divide_up(most_bytes, transform.bytes(0)) : 1;

  const Turn turn(launch);
  batch.for_each_run(batch.flat_rows(launch), [&](Range run) {
    for (Index first = run.begin; first < run.end; first += most) {
      const Index count = std::min(most, run.end - first);
      const auto distance = [&](std::size_t argument) {
        return count > 1 ? batch.inner_stride(argument) : transform.elements(argument);
      };
      const auto start = [&](std::size_t argument) {
        return Location{&launch.device.memory(),
                        launch.arguments[argument].address(batch.offset(argument, first))};
      };
      run_series(transform, launch, turn, {transform.form(), count, distance(0), distance(1)},
                 start(0), start(1));
    }
  });
}

/// Copies argument 0 of each member into a series, or argument 1 out of one.
void copy_series(const Launch& first, const Members& members, Range some, std::size_t argument,
                 const Argument& series) {
  Layout packed = *series.layout;
  packed.shape.erase(0);
  packed.strides.erase(0);
  std::array<Argument, 2> like = {{{&packed, series.origin}, {&packed, series.origin}}};
  like[argument] = first.arguments[argument];
  std::vector<Address> addresses(2 * some.size());
  for (Index i = 0; i < some.size(); ++i) {
    addresses[2 * i + argument] = members.addresses_of(some.begin + i)[argument];
    addresses[2 * i + 1 - argument] = series.address(i * series.layout->strides[0]);
  }
  const std::vector tasks(some.size(), copying_kernel(packed.dtype));
  run_members({first.device, like, first.rows}, {tasks, addresses});
}

/// Copies members that lie apart into one series and back, which for small ones takes less time
/// than a call of cuFFT for each.
bool run_transforms(const Transform& transform, const Launch& first, const Members& members) {
  const Index bytes = transform.batch(first).size() * (transform.bytes(0) + transform.bytes(1));
  Memory& memory = first.device.memory();
  const Index most = std::min(256 * MiB, memory.capacity() / 32) / bytes;
  if (bytes > 10 * MiB || most < 4) return false;

  for (Range some; some.end < members.size();) {
    // Powers of two need few plans.
    const auto count = static_cast<Index>(
        std::bit_floor<std::uint64_t>(std::min(most, members.size() - some.end)));
    some = {some.end, some.end + count};
    std::array<Layout, 2> layouts;
    std::array<Buffer, 2> buffers;
    std::array<Argument, 2> series;
    for (std::size_t i = 0; i < 2; ++i) {
      const Layout& own = *first.arguments[i].layout;
      layouts[i] = {own.dtype, 0, own.shape, dense_strides(own.shape, axis_order(own.rank()))};
      prepend_axis(layouts[i], count, own.size());
      buffers[i] = memory.allocate(byte_range(layouts[i]).size());
      series[i] = {&layouts[i], buffers[i].start(), nullptr, /*is_scratch=*/true};
    }
    copy_series(first, members, some, 0, series[0]);
    run_transform(transform, {first.device, series, {0, count}});
    copy_series(first, members, some, 1, series[1]);
  }
  return true;
}

[[maybe_unused]] const bool registered =
    transform_runners.add(DeviceKind::cuda, run_transform, run_transforms);

}  // namespace
}  // namespace abreast::detail
