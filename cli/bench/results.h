#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "abreast/runtime.h"
#include "abreast/timeit.h"

// What `abreast bench` has measured.
namespace abreast::cli::bench {

/// Who does a job, and where its data lies.
struct Entrant {
  enum class Kind : std::uint8_t {
    host,
    device,       ///< with its own memory, in which the data stays
    with_copies,  ///< the same, with inputs from the host and the result back at each call
    together,
  };

  Kind kind = Kind::host;
  std::string device;      ///< empty for all together
  std::size_t number = 0;  ///< of the device in the list; all together come after the last

  std::string label() const {
    if (kind == Kind::together) return "all together";
    return kind == Kind::with_copies ? device + " with copies" : device;
  }
};

struct Point {
  Index size = 0;
  double operations = 0;
  double bytes = 0;  ///< of the inputs and the result
  Timing timing;
};

/// Its sizes ascend, and start like those of the contest's other curves. It has at least one.
struct Curve {
  Entrant entrant;
  std::vector<Point> points;
};

/// What a job's size counts.
enum class Extent : std::uint8_t { side, elements, bytes };

/// One job in one precision.
struct Contest {
  std::string job;
  std::string title;
  std::string formula;
  std::string precision;  ///< empty for transfers
  Extent extent = Extent::side;
  std::vector<Curve> curves;

  /// The first of that kind, or null.
  const Curve* find(Entrant::Kind kind) const {
    const auto found =
        std::ranges::find(curves, kind, [](const Curve& curve) { return curve.entrant.kind; });
    return found != curves.end() ? &*found : nullptr;
  }
  bool is_transfer() const { return extent == Extent::bytes; }
  /// Operations a second for jobs on matrices, and otherwise bytes.
  double rate(const Point& point) const {
    return (extent == Extent::side ? point.operations : point.bytes) / point.timing.median;
  }
  /// At the largest size.
  double rate(const Curve& curve) const { return rate(curve.points.back()); }
};

struct Results {
  std::string date;
  double longest = 0;               ///< in seconds, that a call was expected to take
  std::vector<DeviceInfo> devices;  ///< without their speeds; unusable ones come last
  std::vector<Contest> contests;    ///< each job in float32 and then float64; transfers come last

  bool has(Entrant::Kind kind) const { return contests[0].find(kind) != nullptr; }
};

}  // namespace abreast::cli::bench
