#include "graph/data_check.h"

#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "graph/tape.h"

namespace abreast::detail {
namespace {

/// As int64, and anything if `place` is past the end.
Array element_at(Array x, const Array& place) {
  const Index count = x.size();
  const auto bytes = static_cast<double>(count * itemsize(x.dtype()));
  const bool spans = spans_ranks(x.view());
  if (!spans && Queue::of_this_thread().devices().rows_needed(bytes) == 1) {
    return astype(look_up(reshape(std::move(x), {count}), minimum(place, count - 1)), DType::int64);
  }
  // That would bring an array that is spread or streamed to one device.
  Array is_it = places_in(x.shape(), spans) == place;
  return sum(where(std::move(is_it), astype(std::move(x), DType::int64), 0));
}

}  // namespace

Array places_in(const Shape& shape, bool may_span) {
  return positions(shape, dense_strides(shape, axis_order(shape.size())), "check", may_span);
}

std::string describe_index(Index flat, Shape shape) {
  if (shape.size() <= 1) return std::to_string(flat);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    flat /= std::exchange(shape[axis], flat % shape[axis]);
  }
  return to_string(shape);
}

Array search_for(Array bad, Array culprits, NumberedComplaint complaint, Check& check) {
  const Shape shape = bad.shape();
  const Index count = bad.size();
  const bool is_unsigned = is_unsigned_integer(culprits.dtype());
  Array places = places_in(shape, spans_ranks(bad.view()));
  const Array first = min(where(std::move(bad), std::move(places), count));
  const Array culprit = element_at(reshape(std::move(culprits), shape), first);
  check.searches.push_back(
      {first.view(), culprit.view(),
       [=, complaint = std::move(complaint)](Index place, Index value) {
         if (place == count) return;
         throw complaint(place, is_unsigned ? std::to_string(static_cast<std::uint64_t>(value))
                                            : std::to_string(value));
       }});
  return first == count;
}

Array look_for(Array bad, Array culprits, Complaint complaint, Check& check) {
  if (is_traced(bad.view())) {
    Tape::of(bad.view()).add_watch({bad, copy(std::move(culprits)), std::move(complaint)});
    return logical_not(bad);
  }
  auto numbered = [shape = bad.shape(), complaint = std::move(complaint)](
                      Index place, const std::string& value) {
    return complaint(describe_index(place, shape), value);
  };
  return search_for(std::move(bad), std::move(culprits), std::move(numbered), check);
}

Array checked(Array x, Check check) {
  if (check.searches.empty()) return copy(std::move(x), Order::row_major);
  View result = new_view(x.shape(), x.dtype(), axis_order(x.ndim()), "check");
  record_copy(result, {std::move(x).view()}, std::make_shared<Check>(std::move(check)));
  return Array(std::move(result));
}

Array checked(Array x, Array bad, Array culprits, Complaint complaint) {
  if (bad.size() == 0 || x.size() == 0) return x;
  Check check;
  look_for(std::move(bad), std::move(culprits), std::move(complaint), check);
  return checked(std::move(x), std::move(check));
}

}  // namespace abreast::detail
