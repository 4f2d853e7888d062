#include <atomic>
#include <random>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/random.h"
#include "devices/ranks.h"
#include "graph/data_check.h"
#include "graph/tape.h"
#include "montecarlo/blocks.h"
#include "montecarlo/streams.h"

namespace abreast::random {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

Array next_blocks(std::uint64_t seed, std::uint64_t& calls, const Shape& shape,
                  std::string_view name) {
  if (Tape::is_open()) {
    fail(Error::Kind::value,
         "{}: a generator would give the same numbers at every step; use the step's own rng", name);
  }
  check_shape(shape, DType::complex128, name);
  note_draws(seed, -1);
  // The highest bit keeps these counters apart from those of simulations.
  const std::uint64_t call = std::atomic_ref(calls)++ | std::uint64_t{1} << 63;
  return random_blocks(seed, places_in(shape, /*may_span=*/true),
                       static_cast<Index>(call & 0xffffffff), static_cast<Index>(call >> 32));
}

Array next_floats(std::uint64_t seed, std::uint64_t& calls, Law law, const Shape& shape,
                  DType dtype) {
  check_drawn_type(law, dtype);
  return real(draw_pairs(next_blocks(seed, calls, shape, name_of(law)), law, dtype));
}

}  // namespace

std::uint64_t fresh_seed() {
  std::random_device entropy;
  const std::uint64_t own = std::uniform_int_distribution<std::uint64_t>()(entropy);
  const std::shared_ptr<Ranks>& ranks = Ranks::of_this_thread();
  return ranks ? ranks->gather("the choice of a seed", std::vector{own})[0] : own;
}

Generator::Generator(std::uint64_t seed, std::uint64_t stream) : key_(key_of(seed, stream)) {}

Array Generator::uniform(const Shape& shape, DType dtype) {
  return next_floats(key_, calls_, Law::uniform, shape, dtype);
}

Array Generator::normal(const Shape& shape, DType dtype) {
  return next_floats(key_, calls_, Law::normal, shape, dtype);
}

Array Generator::exponential(const Shape& shape, DType dtype) {
  return next_floats(key_, calls_, Law::exponential, shape, dtype);
}

Array Generator::integers(std::int64_t low, std::int64_t high, const Shape& shape, DType dtype) {
  check_drawn_range(low, high);
  if (!is_integer(dtype))
    fail(Error::Kind::type, "integers: {} is not an integer dtype", to_string(dtype));
  if (!fits(low, dtype) || !fits(high - 1, dtype)) {
    fail(Error::Kind::overflow, "integers: those from {} to {} do not fit into {}", low, high - 1,
         to_string(dtype));
  }
  return astype(draw_integers(next_blocks(key_, calls_, shape, "integers"), low, high), dtype);
}

}  // namespace abreast::random
