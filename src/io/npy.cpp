#include <algorithm>

#include "abreast/creation.h"
#include "abreast/io.h"
#include "abreast/views.h"
#include "distributed/spread.h"
#include "graph/build.h"
#include "io/npy_header.h"
#include "io/parts.h"
#include "support/interpreter.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

void check_extension(const std::filesystem::path& path) {
  if (path.extension() != ".npy") {
    fail(Error::Kind::file, "cannot write {}: the name must end in .npy", path.string());
  }
}

void save_across(Ranks& ranks, const std::filesystem::path& path, const Array& x) {
  const Order order = order_of(x);
  const std::string header = format_npy_header(x.dtype(), order, x.shape());
  std::optional<OutputFile> file;
  ranks.prepare([&] {
    if (ranks.rank() > 0) return;
    check_extension(path);
    file.emplace(path).write(header);
  });
  write_part(ranks.text_of_first("save", file ? file->temporary() : ""), std::ssize(header), x,
             order);
  ranks.prepare([&] {
    if (file) file->commit(/*durable=*/true);
  });
  ranks.meet("save");
}

}  // namespace

void check_can_save(const std::filesystem::path& path) {
  check_extension(path);
  const OutputFile trial(path);
}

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
  const auto fill = [&](std::byte* data, Range part) {
    file.skip(part.begin);
    file.read(data, part.size());
    if (header.dtype == DType::boolean) {
      std::transform(data, data + part.size(), data,
                     [](std::byte b) { return std::min(b, std::byte{1}); });
    }
    const Index word = itemsize(real_type(header.dtype));
    for (Index at = 0; header.foreign_byte_order && at < part.size(); at += word) {
      std::reverse(data + at, data + at + word);
    }
  };
  return import_part(header.shape, header.dtype, header.order, fill, name);
}

void save(const std::filesystem::path& path, const Array& x) {
  require_value(x, "save");
  const Waiting waiting;
  if (const std::shared_ptr<Spread> spread = Spread::of(x.view()))
    return save_across(*spread->ranks(), path, x);
  check_extension(path);
  OutputFile file(path);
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
