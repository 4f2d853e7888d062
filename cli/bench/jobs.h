#pragma once

#include <complex>
#include <span>
#include <string_view>
#include <vector>

#include "abreast/array.h"
#include "bench/results.h"

namespace abreast::cli::bench {

using Inputs = std::vector<Array>;

/// A value of a result, and the terms whose sum it should be.
struct Sample {
  std::complex<double> actual;
  std::vector<std::complex<double>> terms;
};

struct Job {
  std::string_view name;
  std::string_view title;
  std::string_view formula;
  Extent extent;
  double (*operations)(double size);
  double (*numbers)(double size);  ///< real ones, in the inputs and the result
  Inputs (*inputs)(Index size, DType precision);
  Array (*compute)(const Inputs& inputs);
  Sample (*sample)(const Inputs& inputs, const Array& result, Index row);
};

std::span<const Job> jobs();

/// Throws unless the first, a middle and the last row agree with plain float64 sums on the host.
void check(const Job& job, const Inputs& inputs, const Array& result, DType precision,
           std::string_view who);

}  // namespace abreast::cli::bench
