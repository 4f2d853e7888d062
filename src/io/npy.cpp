#include <algorithm>

#include "abreast/creation.h"
#include "abreast/io.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "io/npy_header.h"
#include "support/interpreter.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

OutputFile start_npy(const std::filesystem::path& path) {
  if (path.extension() != ".npy") {
    fail(Error::Kind::file, "cannot write {}: the name must end in .npy", path.string());
  }
  return OutputFile(path);
}

}  // namespace

void check_can_save(const std::filesystem::path& path) { start_npy(path); }

Array load(const std::filesystem::path& path) {
  const std::string name = "cannot read " + path.string();
  InputFile file(path);
  const NpyHeader header = read_npy_header(file, name);
  check_shape(header.shape, header.dtype, name);
  const Index bytes = product(header.shape) * itemsize(header.dtype);
  if (bytes > file.bytes_left()) {
    fail(Error::Kind::file, "{}: the file is cut off: {} of {} takes {} bytes, and it has {}", name,
         to_string(header.shape), to_string(header.dtype), bytes, file.bytes_left());
  }
  const auto fill = [&](std::byte* data) {
    file.read(data, bytes);
    if (header.dtype == DType::boolean) {
      std::transform(data, data + bytes, data,
                     [](std::byte b) { return std::min(b, std::byte{1}); });
    }
    const Index word = itemsize(real_type(header.dtype));
    for (Index at = 0; header.foreign_byte_order && at < bytes; at += word) {
      std::reverse(data + at, data + at + word);
    }
  };
  return import_array(header.shape, header.dtype, header.order, fill, name);
}

void save(const std::filesystem::path& path, const Array& x) {
  require_value(x, "save");
  const Waiting waiting;
  OutputFile file = start_npy(path);
  const Order order = order_of(x);
  file.write(format_npy_header(x.dtype(), order, x.shape()));
  if (x.size() > 0) {
    const Array dense = is_contiguous(x, order) ? x : copy(x, order);
    read_on_host(dense.view(), [&](const std::byte* first) {
      const auto bytes = static_cast<std::size_t>(x.size() * itemsize(x.dtype()));
      file.write({reinterpret_cast<const char*>(first), bytes});
    });
  }
  file.commit(/*durable=*/true);
}

}  // namespace abreast
