#pragma once

#include <string_view>
#include <vector>

#include "callback.h"
#include "options.h"

// What one-off forces and simulations both take. MATLAB has a row for each particle, and so has the
// library, whose axes are here the other way round.
namespace abreast::matlab {

using Names = std::vector<std::string_view>;

inline const Names gravity_names = {"Softening", "Method", "Tolerance", "G"};
inline const Names lennard_jones_names = {"Cutoff", "Epsilon", "Sigma", "Shifted"};
inline const Names law_names = {"Cutoff", "Fields"};

Names joined(Names first, const Names& second);

/// The library's array for an n-by-2 or n-by-3 one.
Array rows_of(const Array& x, std::string_view what);
Index count_of(const Array& rows);
/// The library's array for a scalar, or for a vector with an element for each particle.
Array one_each(const Array& x, Index count, std::string_view what);

/// The numbers of an option that may be left out.
class Reals {
 public:
  Reals(const Call& call, const Options& options, std::string_view name);
  abreast_reals list() const { return {values_.data(), values_.size()}; }

 private:
  std::vector<double> values_;
};

/// The columns of the option 'Fields'.
class Fields {
 public:
  Fields(const Call& call, const Options& options, Index count);
  abreast_arrays list() const { return {handles_.data(), handles_.size()}; }

 private:
  std::vector<Array> columns_;
  std::vector<const abreast_array*> handles_;
};

/// The result points into `method`.
abreast_gravity_options gravity_options(const Call& call, const Options& options,
                                        std::string& method);
abreast_lennard_jones_options lennard_jones_options(const Options& options);

mxArray* structs_of(const abreast_holding_list& list);

/// A function handle of a pair's distance, and of its two values of each field.
class Law {
 public:
  Law(const mxArray* function, const Options& options);

  abreast_pair_law for_library() { return {call, this, cutoff_}; }
  void rethrow() const { callback_.rethrow(); }

 private:
  static int call(const abreast_pair* pair, void* context, abreast_array** force,
                  abreast_array** energy);
  std::vector<Array> terms(const abreast_pair& pair) const;

  const mxArray* function_;
  double cutoff_;
  Callback callback_;
};

}  // namespace abreast::matlab
