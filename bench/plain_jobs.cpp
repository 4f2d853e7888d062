// The jobs of jobs.py, as a C++ user would write them.

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "harness.h"
#include "support/layout.h"

namespace abreast::bench {
namespace {

using Arrays = std::vector<Array>;
using Formula = Array (*)(const Array&, const Array&);

Formula formula_of(const std::string& text) {
  const std::map<std::string, Formula> formulas = {
      {"fft2(x)", [](const Array& x, const Array&) { return fft::fft2(x); }},
      {"abs(fft2(p*x))**2",
       [](const Array& p, const Array& x) { return pow(abs(fft::fft2(p * x)), 2); }},
      {"ifft2(p*fft2(x))",
       [](const Array& p, const Array& x) { return fft::ifft2(p * fft::fft2(x)); }},
      {"a @ b", [](const Array& a, const Array& b) { return matmul(a, b); }},
      {"a*b - (b-a)", [](const Array& a, const Array& b) { return a * b - (b - a); }}};
  return formulas.at(text);
}

/// From -1 to 0, and made on the device, as gigabytes of random numbers take the host seconds.
Array scrambled(const Shape& shape, int seed) {
  Array bits = astype(arange(detail::product(shape)), DType::uint64) + (Index{seed} << 40);
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 29)) * 0x2545f4914f6cdd1d;
  return reshape(astype(std::move(bits), DType::float64) * -0x1p-64, shape);
}

Array input(const Shape& shape, DType dtype, int seed, bool centred) {
  const auto part = [&](int own_seed) { return scrambled(shape, own_seed) + (centred ? 0.5 : 0); };
  return astype(is_complex(dtype) ? part(2 * seed) + std::complex(0.0, 1.0) * part(2 * seed + 1)
                                  : part(2 * seed),
                dtype);
}

}  // namespace

void plain_job(const std::string& description) {
  const auto job = nlohmann::ordered_json::parse(description);
  std::optional<DeviceScope> scope(job["on_gpu"] ? "cuda0" : "cpu");
  const Formula formula = formula_of(job["formula"]);
  const int turns = job["loop"] == "chain" ? job["chain"].get<int>() : 1;
  DType dtype = DType::float32;
  while (to_string(dtype) != job["dtype"].get<std::string>())
    dtype = static_cast<DType>(static_cast<int>(dtype) + 1);

  std::vector<Arrays> inputs;
  for (const auto& [name, extents] : job["shapes"].items()) {
    const std::vector<Index> shape = extents;
    const Array all = input({shape.begin(), shape.end()}, dtype, static_cast<int>(inputs.size()),
                            !job["uniform_from"].contains(name));
    Arrays& members = inputs.emplace_back(1, all);
    if (job["loop"] == "each") members.clear();
    for (Index i = 0; job["loop"] == "each" && i < shape[0]; ++i) members.push_back(copy(all[i]));
  }
  const auto run = [&](Array a, const Array& b) {
    for (int turn = 0; turn < turns; ++turn) a = formula(a, b);
    return a;
  };
  Arrays results;
  const Action all = [&] {
    results.clear();
    for (std::size_t i = 0; i < inputs[0].size(); ++i)
      results.push_back(run(inputs.front()[i], inputs.back()[i]));
    wait(results);
  };
  // The inputs are on the card, and the GPU jobs run on the default list.
  if (job["on_gpu"]) scope.reset();
  const double seconds = race({{"Abreast", all}}).at("Abreast");

  double error = 0;
  const auto wide = [&](const Array& x) { return astype(x, result_type(dtype, DType::float64)); };
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Array expected = run(wide(inputs.front()[i]), wide(inputs.back()[i]));
    const auto off = (max(abs(results[i] - expected)) / max(abs(expected))).item<double>();
    if (!(off <= error)) error = off;
    if (std::isnan(off)) break;
  }
  report(job["formula"], {{"Abreast", seconds}}, error, job["tolerance"]);
}

}  // namespace abreast::bench
