#include <cmath>
#include <numbers>
#include <string_view>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "abreast/particles.h"
#include "abreast/random.h"
#include "abreast/reductions.h"
#include "abreast/runtime.h"
#include "abreast/views.h"
#include "support/fail.h"

namespace abreast::particles {
namespace {

using detail::fail;
using std::numbers::pi;

/// `most` keeps the number of particles far from overflow.
void check_request(std::string_view name, std::string_view what, Index size, Index most,
                   DType dtype) {
  if (size < 1 || size > most)
    fail(Error::Kind::value, "{}: {} must be from 1 to {}, and is {}", name, what, most, size);
  if (!is_real_floating(dtype)) {
    fail(Error::Kind::type, "{}: the dtype must be float32 or float64, and is {}", name,
         to_string(dtype));
  }
}

struct Span {
  Index first;
  Index end;
};

/// The whole-numbered points of a block, one in each row. The first axis varies fastest.
Array lattice(const std::vector<Span>& spans, DType dtype) {
  Index count = 1;
  for (const auto [first, end] : spans) count *= end - first;
  const Array numbers = arange(count);
  std::vector<Array> coordinates;
  for (Index faster = 1; const auto [first, end] : spans) {
    coordinates.push_back(astype(floor_divide(numbers, faster) % (end - first) + first, dtype));
    faster *= end - first;
  }
  return stack(std::move(coordinates), 1);
}

/// Vectors of these lengths in random directions, less their mean.
Array isotropic(const Array& length, random::Generator& generator) {
  const Array height = 2 * generator.uniform(length.shape(), length.dtype()) - 1;
  const Array azimuth = 2 * pi * generator.uniform(length.shape(), length.dtype());
  const Array across = length * sqrt(1 - square(height));
  const Array vectors = stack({across * cos(azimuth), across * sin(azimuth), length * height}, 1);
  return vectors - mean(vectors, 0);
}

/// In Plummer's model, the square of a star's speed over the escape speed follows Beta(3/2, 9/2).
/// That is a ratio of chi-squares with 3 and 9 degrees of freedom, which needs no rejection.
Array squared_part_of_escape_speed(Index count, DType dtype, random::Generator& generator) {
  const auto odd_chi_square = [&](int degrees) {
    Array total = square(generator.normal({count}, dtype));
    for (int i = 0; i < degrees / 2; ++i)
      total = std::move(total) + 2 * generator.exponential({count}, dtype);
    return total;
  };
  const Array three = odd_chi_square(3);
  return three / (three + odd_chi_square(9));
}

}  // namespace

Start plummer_sphere(Index count, std::uint64_t seed, DType dtype) {
  check_request("plummer_sphere", "the count", count, Index{1} << 40, dtype);
  constexpr double scale = 3 * pi / 16;
  // The rest lies beyond 38 scale radii, and a few such stars would displace the centre.
  constexpr double mass_drawn = 0.999;

  random::Generator generator(seed);
  const Array radius =
      scale / sqrt(expm1(-2.0 / 3 * log(mass_drawn * generator.uniform({count}, dtype))));
  const Array position = isotropic(radius, generator);
  wait(position);
  const Array speed =
      sqrt(squared_part_of_escape_speed(count, dtype, generator) * 2 / hypot(radius, scale));
  const Array velocity = isotropic(speed, generator);
  wait(velocity);

  const auto stars = static_cast<double>(count);
  // The error of the forces is least near this length, between noise and bias.
  const double softening = scale * std::pow(stars, -0.26);
  // A star of the core, with a speed of about 1, takes two to four steps to cross it.
  const double dt = std::exp2(std::floor(std::log2(softening / 2)));
  return {{.position = position, .velocity = velocity, .mass = 1 / stars},
          Gravity{.softening = softening},
          dt};
}

Start fcc_melt(Index cells, std::uint64_t seed, DType dtype) {
  check_request("fcc_melt", "the number of cells", cells, 10'000, dtype);
  constexpr double density = 0.8442;
  constexpr double temperature = 1.44;
  const double side = std::cbrt(4 / density);
  const Index count = 4 * cells * cells * cells;

  const Array basis = reshape(asarray({0, 0, 0, 1, 1, 0, 1, 0, 1, 0, 1, 1}), {4, 3});
  const Array position =
      reshape(side * (expand_dims(lattice({{0, cells}, {0, cells}, {0, cells}}, dtype), 1) +
                      astype(basis, dtype) / 2),
              {count, 3});
  wait(position);

  const Array velocity = random::Generator(seed).normal({count, 3}, dtype);
  velocity -= mean(velocity, 0);
  const auto twice_kinetic = sum(square(astype(velocity, DType::float64))).item<double>();
  velocity *= std::sqrt(temperature * static_cast<double>(3 * count - 3) / twice_kinetic);
  wait(velocity);

  return {{.position = position, .velocity = velocity, .box = {side * static_cast<double>(cells)}},
          LennardJones{},
          0.005};
}

Start dam_break(Index across, int dimensions, DType dtype) {
  check_request("dam_break", "the number of particles across", across, 100'000, dtype);
  if (dimensions != 2 && dimensions != 3)
    fail(Error::Kind::value, "dam_break: there must be 2 or 3 dimensions, not {}", dimensions);
  constexpr double g = 9.81;
  constexpr Index water_height = 2;
  constexpr Index layers = 3;  // they fill the reach of the kernel, 2.6 spacings
  const double spacing = 1 / static_cast<double>(across);
  const Index length = 8 * across;

  const auto block = [&](Span x, Span depth, Span height) {
    return lattice(dimensions == 2 ? std::vector{x, height} : std::vector{x, depth, height}, dtype);
  };
  const Span outer_depth{-layers, across + layers};
  const Span wall_height{0, 2 * water_height * across};
  std::vector<Array> blocks = {block({0, across}, {0, across}, {0, water_height * across}),
                               block({-layers, length + layers}, outer_depth, {-layers, 0}),
                               block({-layers, 0}, outer_depth, wall_height),
                               block({length, length + layers}, outer_depth, wall_height)};
  if (dimensions == 3) {
    blocks.push_back(block({0, length}, {-layers, 0}, wall_height));
    blocks.push_back(block({0, length}, {across, across + layers}, wall_height));
  }
  const Index water = blocks[0].shape()[0];
  const Array position = (concat(std::move(blocks)) + 0.5) * spacing;

  Fluid fluid{.smoothing_length = 1.3 * spacing,
              .sound_speed = 10 * std::sqrt(2 * g * water_height),
              .viscosity = 0.2,  // it stands for the floor's friction too
              .gravity = std::vector<double>(dimensions)};
  fluid.gravity.back() = -g;

  // Tait's equation, solved for the density. Walls that the column wets bear its pressure too.
  const Array under_water =
      where(position(Slice{}, 0) < 1, maximum(water_height - position(Slice{}, -1), 0), 0);
  const Array density =
      fluid.rest_density *
      pow(1 + 7 * g / (fluid.sound_speed * fluid.sound_speed) * under_water, 1.0 / 7);
  const Array wall = arange(position.shape()[0]) >= water;
  wait(position, density, wall);

  return {{.position = position,
           .mass = fluid.rest_density * std::pow(spacing, dimensions),
           .density = density,
           .wall = wall},
          fluid,
          std::nullopt};
}

}  // namespace abreast::particles
