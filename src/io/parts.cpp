#include "io/parts.h"

#include "abreast/distributed.h"
#include "abreast/views.h"
#include "distributed/spread.h"
#include "graph/build.h"
#include "support/file.h"

namespace abreast::detail {

Array import_part(const Shape& shape, DType dtype, Order order,
                  FunctionRef<void(std::byte*, Range)> fill, std::string_view name) {
  const auto import = [&](const Layout& part, Range bytes) {
    return import_array(
        part.shape, dtype, order, [&](std::byte* data) { fill(data, bytes); }, name);
  };
  View all = new_view(shape, dtype, axis_order(shape.size(), order), name);
  let_span(all);
  const std::shared_ptr<Spread> spread = Spread::of(all);
  if (!spread) return import(all, byte_range(all));
  const std::size_t axis = outermost_axis(all).value_or(0);
  const Layout own = part_of(all, axis, spread->owners_of(all, axis)[spread->ranks()->rank()]);
  record_copy(spread->as_held(own), {import(own, byte_range(own)).view()});
  return Array(std::move(all));
}

void write_part(const std::filesystem::path& file, Index offset, const Array& x, Order order) {
  Array rows = order == Order::row_major ? x : transpose(x);
  while (rows.ndim() > 1 && rows.shape()[0] == 1) rows = rows[0];
  if (rows.ndim() == 0) rows = expand_dims(rows);
  const Array own = distributed::local_rows(rows);
  const Index row_bytes = rows.size() / std::max<Index>(rows.shape()[0], 1) * itemsize(x.dtype());
  const Index start = offset + distributed::first_row(rows) * row_bytes;
  Ranks& ranks = *Spread::of(x.view())->ranks();
  ranks.prepare([&] {
    if (own.size() == 0) return;
    read_on_host(own.view(), [&](const std::byte* first) {
      write_into(file, start,
                 {reinterpret_cast<const char*>(first),
                  static_cast<std::size_t>(own.shape()[0] * row_bytes)});
    });
  });
  ranks.meet("save");
}

}  // namespace abreast::detail
