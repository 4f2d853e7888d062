#include "abreast/structs.h"

#include "abreast/views.h"
#include "graph/build.h"

namespace abreast::detail {

void require_structs(const Array& x, Index struct_bytes, std::string_view name) {
  require_value(x, name);
  if (x.dtype() != DType::uint8 || x.ndim() != 2 || x.shape()[1] != struct_bytes ||
      !is_contiguous(x)) {
    fail(Error::Kind::type,
         "{}: structs of {} bytes are a contiguous uint8 array of the shape (n, {}), not {} of the "
         "shape {}",
         name, struct_bytes, struct_bytes, to_string(x.dtype()), to_string(x.shape()));
  }
}

Array field(const Array& structs, Index struct_bytes, Index offset, DType dtype, Index extent) {
  require_structs(structs, struct_bytes, "field");
  const Index size = itemsize(dtype);
  const Index first = structs.view().offset + offset;
  if (first % size != 0 || struct_bytes % size != 0) {
    fail(Error::Kind::value, "field: the member is not aligned for {} in every struct",
         to_string(dtype));
  }
  View view = {{dtype, first / size, {structs.shape()[0]}, {struct_bytes / size}},
               structs.view().storage};
  if (extent > 0) {
    view.shape.push_back(extent);
    view.strides.push_back(1);
  }
  return Array(std::move(view), structs.writable());
}

}  // namespace abreast::detail
