// Single products and FFTs on the CPU, beside the libraries that do them, on equal threads.

#include <cblas.h>
#include <fftw3.h>
#include <fmt/format.h>

#include <complex>
#include <memory>

#include "devices/cpu/limits.h"
#include "harness.h"
#include "support/layout.h"
#include "support/units.h"

namespace abreast::bench {
namespace {

using Complex = std::complex<double>;

double relative_error(const Array& actual, const Array& expected) {
  return (max(abs(actual - expected)) / max(abs(expected))).item<double>();
}

/// The peer gets the same kind of memory as Abreast's own arrays, and reuses its output.
template <class T>
struct PeerArray {
  explicit PeerArray(Array values) : array(std::move(values)), exposed(expose(array)) {}
  T* data() const { return static_cast<T*>(exposed.get()); }

  Array array;
  std::shared_ptr<void> exposed;
};

void product(int m, int k, int n) {
  const Array a = asarray(random_values(Index{m} * k, 0), {m, k});
  const Array b = asarray(random_values(Index{k} * n, 1), {k, n});
  const PeerArray<double> left(copy(a));
  const PeerArray<double> right(copy(b));
  const PeerArray<double> expected(empty({m, n}));
  Array c;
  const auto seconds = race({{"Abreast", [&] { wait(c = matmul(a, b)); }},
                             {"OpenBLAS", [&] {
                                cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1,
                                            left.data(), k, right.data(), n, 0, expected.data(), n);
                              }}});
  report(fmt::format("product, {}x{} by {}x{} float64", m, k, k, n), seconds,
         relative_error(c, expected.array), 1e-13);
}

void transform(const Shape& shape) {
  const Index size = detail::product(shape);
  const Array x = asarray(random_values(size, 0), shape) +
                  Complex(0, 1) * asarray(random_values(size, 1), shape);
  const PeerArray<fftw_complex> input(empty(shape, x.dtype()));
  const PeerArray<fftw_complex> expected(empty(shape, x.dtype()));
  Array y;
  std::map<std::string, Action> actions = {{"Abreast", [&] { wait(y = fft::fftn(x)); }}};
  // Abreast measures its plan once a size is in heavy use. It must not learn from the peer's.
  for (const detail::Stopwatch watch; watch.seconds() < 2;) actions["Abreast"]();
  fftw_forget_wisdom();

  const std::vector<int> lengths(shape.begin(), shape.end());
  for (const auto& [name, threads] :
       {std::pair("alone", 1), {"FFTW", detail::host_limits().threads}}) {
    fftw_plan_with_nthreads(threads);
    const std::shared_ptr<fftw_plan_s> plan(
        fftw_plan_dft(static_cast<int>(lengths.size()), lengths.data(), input.data(),
                      expected.data(), FFTW_FORWARD, FFTW_MEASURE),
        fftw_destroy_plan);
    actions[name] = [plan] { fftw_execute(plan.get()); };
  }
  fftw_forget_wisdom();
  assign(input.array, x);
  Figures seconds = race(actions);
  const double alone = seconds.extract("alone").mapped();
  report(fmt::format("FFT, {} complex128", fmt::join(shape, "x")), seconds,
         relative_error(y, expected.array), 1e-13, {{"peer_on_one_thread", alone}});
}

}  // namespace

void cpu_library_jobs() {
  for (const Shape& shape :
       {Shape{64}, Shape{1024}, Shape{32768}, Shape{10007}, Shape{1 << 18}, Shape{128, 128},
        Shape{384, 384}, Shape{512, 512}, Shape{1000, 768}, Shape{64, 64, 64}}) {
    transform(shape);
  }
  // Last, because OpenBLAS's threads keep their cores busy for a while after each call.
  openblas_set_num_threads(detail::host_limits().threads);
  for (const int side : {8, 32, 128, 200, 333, 1024}) product(side, side, side);
  product(2000, 64, 500);
}

}  // namespace abreast::bench
