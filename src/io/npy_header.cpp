#include "io/npy_header.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "support/fail.h"
#include "support/range.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr Index longest_header = 64 * KiB;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// "f8", "c16", "b1"
std::string type_code(DType dtype) {
  char kind = is_complex(dtype) ? 'c' : 'f';
  if (is_integer(dtype)) kind = is_signed_integer(dtype) ? 'i' : 'u';
  if (dtype == DType::boolean) kind = 'b';
  return kind + std::to_string(itemsize(dtype));
}

class DictionaryReader {
 public:
  DictionaryReader(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  NpyHeader read() {
    NpyHeader header;
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      keys.insert(key);
      expect(":");
      if (key == "descr") {
        read_type(header);
      } else if (key == "fortran_order") {
        header.order = accept("True") ? Order::column_major : Order::row_major;
        if (header.order == Order::row_major) expect("False");
      } else if (key == "shape") {
        header.shape = tuple();
      } else {
        refuse("descr, fortran_order or shape");
      }
      accept(",");
    }
    if (keys.size() != 3) refuse("descr, fortran_order and shape");
    return header;
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    fail(Error::Kind::file, "{}: the .npy header is damaged: expected {}", name_, wanted);
  }

  bool accept(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  void expect(std::string_view word) {
    if (!accept(word)) refuse(word);
  }

  std::string_view quoted() {
    const bool single = accept("'");
    const std::size_t end =
        single || accept("\"") ? rest_.find(single ? '\'' : '"') : std::string_view::npos;
    if (end == std::string_view::npos) refuse("a quoted string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape tuple() {
    Shape extents;
    expect("(");
    while (!accept(")")) {
      Index extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) refuse("an extent");
      rest_.remove_prefix(end - rest_.data());
      extents.push_back(extent);
      accept("L");  // written by Python 2
      accept(",");
    }
    return extents;
  }

  void read_type(NpyHeader& header) {
    if (accept("[")) {
      fail(Error::Kind::file, "{}: it holds records; save each field as an array of its own",
           name_);
    }
    std::string_view code = quoted();
    if (code.find_first_of("<>|=") == 0) {
      header.foreign_byte_order = code[0] == (native_order == '<' ? '>' : '<');
      code.remove_prefix(1);
    }
    for (int i = 0; i < dtype_count; ++i) {
      header.dtype = static_cast<DType>(i);
      if (code == type_code(header.dtype)) return;
    }
    fail(Error::Kind::file,
         "{}: its elements are of type {:?}; Abreast reads bool, integers, float32, float64, "
         "complex64 and complex128",
         name_, code.substr(0, 16));
  }

  std::string_view rest_;
  std::string_view name_;
};

}  // namespace

NpyHeader read_npy_header(InputFile& file, std::string_view name) {
  const std::string start = file.read(std::min(file.bytes_left(), std::ssize(magic)));
  if (start.empty()) fail(Error::Kind::file, "{}: the file is empty", name);
  if (!magic.starts_with(start)) {
    fail(Error::Kind::file, "{}: it is not a .npy file{}", name,
         start.starts_with("PK") ? " but an archive, such as .npz; unzip it first" : "");
  }
  const int version = static_cast<unsigned char>(file.read(2)[0]);
  if (version < 1 || version > 3) {
    fail(Error::Kind::file, "{}: version {} of the .npy format is unknown", name, version);
  }
  Index length = 0;
  int shift = 0;
  for (const unsigned char byte : file.read(version == 1 ? 2 : 4)) {
    length |= Index{byte} << shift;
    shift += 8;
  }
  if (length > longest_header) {
    fail(Error::Kind::file, "{}: its header claims {} bytes, and the limit is {}", name, length,
         longest_header);
  }
  return DictionaryReader(file.read(length), name).read();
}

std::string format_npy_header(DType dtype, Order order, const Shape& shape) {
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': {}, }}",
                                 itemsize(dtype) == 1 ? '|' : native_order, type_code(dtype),
                                 order == Order::column_major ? "True" : "False", to_string(shape));
  // Version 1, padded so that the elements start at a multiple of 64.
  constexpr Index preamble = magic.size() + 4;
  const Index length = round_up(preamble + std::ssize(text) + 1, 64) - preamble;
  if (length >= longest_header)
    fail(Error::Kind::file, "{} axes are too many for .npy", shape.size());
  text.resize(length - 1, ' ');
  return std::string(magic) + '\1' + '\0' + static_cast<char>(length % 256) +
         static_cast<char>(length / 256) + text + '\n';
}

}  // namespace abreast::detail
