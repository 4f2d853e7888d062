#include "picture.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "abreast/reductions.h"
#include "job.h"
#include "scales.h"
#include "support/fail.h"
#include "support/file.h"

namespace abreast::cli {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr int longer_side = 800;
constexpr Colour background = {6, 8, 20};
constexpr Colour wall_colour = {70, 72, 80};

/// From the background at 0 through blue and orange to white at 1.
Colour colour_of(double level) {
  constexpr Colour stops[] = {
      background, {30, 60, 150}, {60, 150, 210}, {250, 190, 90}, {255, 255, 245}};
  const double place = 4 * (level > 0 ? std::min(level, 1.0) : 0);
  const int below = std::min(static_cast<int>(place), 3);
  Colour colour;
  for (int channel = 0; channel < 3; ++channel) {
    colour[channel] = static_cast<std::uint8_t>(
        std::lerp(stops[below][channel], stops[below + 1][channel], place - below));
  }
  return colour;
}

struct Image {
  int width;
  int height;
  std::vector<Colour> pixels = std::vector(static_cast<std::size_t>(width) * height, background);

  /// Calls `visit` with each pixel whose middle is that near, and its distance over the radius.
  template <class Visit>
  void around(float x, float y, double radius, Visit visit) const {
    if (!(x > -radius && x < width + radius && y > -radius && y < height + radius)) return;
    const int bottom = std::min(static_cast<int>(y + radius), height - 1);
    const int right = std::min(static_cast<int>(x + radius), width - 1);
    for (int row = std::max(static_cast<int>(y - radius), 0); row <= bottom; ++row) {
      for (int column = std::max(static_cast<int>(x - radius), 0); column <= right; ++column) {
        const double across = column + 0.5 - x;
        const double down = row + 0.5 - y;
        const double squared = (across * across + down * down) / (radius * radius);
        if (squared < 1) visit(static_cast<std::size_t>(row) * width + column, squared);
      }
    }
  }
};

/// Each rank draws its own particles. This has a row for each of their pictures.
template <class T>
Array layers_of(const std::vector<T>& pixels) {
  return distributed::from_local(asarray(pixels, {1, std::ssize(pixels)}));
}

/// The number of particles along each line of sight, on a logarithmic scale.
void draw_density(Image& image, const Array& all_places) {
  const double radius = all_places.size() < 2'000'000 ? 1.6 : 1;
  const auto places = distributed::local_rows(all_places).to_vector<float>();
  std::vector<double> density(image.pixels.size());
  for (std::size_t i = 0; i < places.size(); i += 2) {
    image.around(places[i], places[i + 1], radius,
                 [&](std::size_t pixel, double squared) { density[pixel] += 1 - squared; });
  }
  density = distributed::replicate(sum(layers_of(density), 0)).to_vector<double>();
  // One particle alone stays visible.
  const auto level = [](double count) { return std::log1p(4 * count); };
  const double brightest = level(std::max(std::ranges::max(density), 1.0));
  std::ranges::transform(density, image.pixels.begin(),
                         [&](double count) { return colour_of(level(count) / brightest); });
}

/// Nearer discs hide those behind them. Each row has a place, a nearness and a level. A negative
/// level stands for a wall, which hides nothing.
void draw_discs(Image& image, const Array& all_discs, double radius) {
  constexpr float farthest = std::numeric_limits<float>::lowest();
  const auto discs = distributed::local_rows(all_discs).to_vector<float>();
  std::vector<float> nearest(image.pixels.size(), farthest);
  for (std::size_t i = 0; i < discs.size(); i += 4) {
    const float level = discs[i + 3];
    const bool is_wall = level < 0;
    const float near = is_wall ? farthest : discs[i + 2];
    image.around(discs[i], discs[i + 1], radius, [&](std::size_t pixel, double squared) {
      if (near < nearest[pixel]) return;
      nearest[pixel] = near;
      // Darker rims tell large discs apart.
      const double shade = radius > 3 ? 1 - 0.5 * squared * squared : 1;
      image.pixels[pixel] = is_wall ? wall_colour : colour_of(0.3 + 0.7 * level);
      for (std::uint8_t& channel : image.pixels[pixel])
        channel = static_cast<std::uint8_t>(channel * shade);
    });
  }
  std::vector<std::int32_t> colours;
  colours.reserve(image.pixels.size());
  for (const auto [red, green, blue] : image.pixels)
    colours.push_back(red << 16 | green << 8 | blue);
  const Array depths = layers_of(nearest);
  const Array is_seen = depths == distributed::replicate(max(depths, 0));
  colours = distributed::replicate(max(where(is_seen, layers_of(colours), 0), 0))
                .to_vector<std::int32_t>();
  std::ranges::transform(colours, image.pixels.begin(), [](std::int32_t colour) {
    const auto byte = [=](int shift) { return static_cast<std::uint8_t>(colour >> shift); };
    return Colour{byte(16), byte(8), byte(0)};
  });
}

void write_png(const std::filesystem::path& path, const Image& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png.format = PNG_FORMAT_RGB;
  png.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr) == 0)
    detail::fail(Error::Kind::file, "cannot write {}: {}", path.string(), png.message);
  bytes.resize(size);
  detail::write_file(path, bytes, /*durable=*/true);
}

}  // namespace

Camera::Camera(const Problem& problem) : wall_(problem.state.wall) {
  const particles::State& state = problem.state;
  double radius = 0;
  if (const auto* fluid = std::get_if<particles::Fluid>(&problem.interaction)) {
    axes_[1] = dimensions_of(state) - 1;
    radius = 0.56 * fluid->smoothing_length;  // covers a square lattice of the usual spacing
    fastest_ = fluid->sound_speed / 8;
  } else if (const auto* atoms = std::get_if<particles::LennardJones>(&problem.interaction)) {
    radius = atoms->sigma / 2;
  }

  std::array<double, 2> sides = {};
  const bool shows_bodies = radius == 0 && count_of(state) <= 100;
  if (radius == 0) {
    // A halo would leave little room for the rest.
    const Ball ball = ball_around(state, shows_bodies ? 1 : 0.7);
    centre_ = {ball.centre[0], ball.centre[1]};
    sides.fill(ball.radius > 0 ? 3 * ball.radius : 1);
  } else {
    for (int side = 0; side < 2; ++side) {
      const Index axis = axes_[side];
      const bool is_periodic = !state.box.empty() && std::isfinite(state.box[axis]);
      const Array along = state.position(Slice{}, axis);
      const double low = is_periodic ? 0 : min(along).item<double>();
      const double high = is_periodic ? state.box[axis] : max(along).item<double>();
      centre_[side] = (low + high) / 2;
      sides[side] = 1.04 * (high - low) + 2 * radius;
    }
  }
  scale_ = longer_side / std::ranges::max(sides);
  // Video encoders want even sizes.
  for (int side = 0; side < 2; ++side)
    pixels_[side] = 2 * static_cast<int>(std::fmax(std::round(sides[side] * scale_ / 2), 50));
  if (radius > 0) disc_radius_ = std::fmax(radius * scale_, 0.75);
  if (shows_bodies) disc_radius_ = 5;
}

Array Camera::project(const Array& position) const {
  const auto from_centre = [&](int side) {
    return (position(Slice{}, axes_[side]) - centre_[side]) * scale_;
  };
  return stack({astype(pixels_[0] / 2 + from_centre(0), DType::float32),
                astype(pixels_[1] / 2 - from_centre(1), DType::float32)},
               1);
}

void Camera::write(const std::filesystem::path& path, const particles::State& state) const {
  Image image{pixels_[0], pixels_[1]};
  const Array places = project(state.position);
  if (disc_radius_ == 0) {
    draw_density(image, places);
  } else {
    const Index count = count_of(state);
    // To the right, upward and nearer make a right-handed frame.
    const Array nearness = dimensions_of(state) == 2 ? zeros({count}, DType::float32)
                           : axes_[1] == 1           ? state.position(Slice{}, 2)
                                                     : -state.position(Slice{}, 1);
    const Array squared_speed = state.velocity ? sum(square(*state.velocity), 1) : zeros({count});
    const double fastest = fastest_ > 0 ? fastest_ : 2 * sqrt(mean(squared_speed)).item<double>();
    Array levels = sqrt(squared_speed) / (fastest > 0 ? fastest : 1);
    if (wall_) levels = where(*wall_, -1, levels);
    draw_discs(image, concat({places, stack({nearness, levels}, 1)}, 1), disc_radius_);
  }
  if (leads()) write_png(path, image);
}

}  // namespace abreast::cli
