#include "hdf5_file.h"

#include <hdf5.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/views.h"
#include "devices/ranks.h"
#include "graph/build.h"
#include "io/parts.h"
#include "job.h"
#include "support/fail.h"
#include "support/file.h"

namespace abreast::cli {
namespace {

void start_library() {
  // After a failed write, HDF5 1.10 crashes when it closes that file again at exit.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

/// The innermost of HDF5's errors, or only the system's words if it quotes them.
std::string last_error() {
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  constexpr std::string_view quotation = "error message = '";
  if (const std::size_t start = cause.find(quotation); start != std::string::npos) {
    cause.erase(0, start + quotation.size());
    cause.resize(std::min(cause.size(), cause.find('\'')));
  }
  return cause;
}

hid_t native_type(DType dtype) {
  switch (dtype) {
    case DType::boolean:
      return H5T_NATIVE_UINT8;
    case DType::int32:
      return H5T_NATIVE_INT32;
    case DType::uint32:
      return H5T_NATIVE_UINT32;
    case DType::int64:
      return H5T_NATIVE_INT64;
    case DType::uint64:
      return H5T_NATIVE_UINT64;
    case DType::float32:
      return H5T_NATIVE_FLOAT;
    case DType::float64:
      return H5T_NATIVE_DOUBLE;
    default:
      detail::fail(Error::Kind::type, "{} is not written to HDF5", to_string(dtype));
  }
}

std::pair<std::string, std::string> group_and_name(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return {"/", path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

}  // namespace

class Hdf5File::Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

Hdf5File::Hdf5File(const std::filesystem::path& path) : failure_("cannot read " + path.string()) {
  const detail::InputFile readable(path);
  start_library();
  if (H5Fis_hdf5(path.c_str()) == 0) refuse("it is not an HDF5 file");
  file_ = check(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
}

Hdf5File::Hdf5File(const std::filesystem::path& path, const std::filesystem::path* temporary)
    : failure_("cannot write " + path.string()) {
  if (temporary == nullptr) return;
  start_library();
  const Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
  // No one else knows the temporary file, and many file systems of clusters have no locks.
  check(H5Pset_file_locking(access, /*use_file_locking=*/false, /*ignore_when_disabled=*/true));
  file_ = check(H5Fcreate(temporary->c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

Hdf5File::~Hdf5File() {
  if (file_ >= 0) H5Fclose(file_);
}

void Hdf5File::create(const std::filesystem::path& path,
                      detail::FunctionRef<void(const Hdf5File&)> fill) {
  std::optional<detail::OutputFile> output;
  if (leads()) output.emplace(path);
  Hdf5File file(path, output ? &output->temporary() : nullptr);
  fill(file);
  if (output) file.check(H5Fclose(std::exchange(file.file_, H5I_INVALID_HID)));
  if (const auto& ranks = detail::Ranks::of_this_thread()) {
    const std::string name = ranks->text_of_first("save", output ? output->temporary() : "");
    for (const auto& [x, offset] :
         std::views::zip(file.spanning_, ranks->gather("save", file.offsets_)))
      detail::write_part(name, offset, x, Order::row_major);
  }
  if (output) output->commit(/*durable=*/true);
}

void Hdf5File::refuse(std::string_view cause) const {
  detail::fail(Error::Kind::file, "{}: {}", failure_, cause);
}

Hdf5File::Id Hdf5File::check(Id result) const {
  if (result < 0) refuse(last_error());
  return result;
}

Hdf5File::Handle Hdf5File::own(Id result) const { return Handle(check(result)); }

Hdf5File::Handle Hdf5File::space_of(const Shape& shape) const {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

Hdf5File::Handle Hdf5File::string_type(std::size_t length) const {
  Handle type = own(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, std::max<std::size_t>(length, 1)));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  return type;
}

bool Hdf5File::has(const std::string& path) const {
  return H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0;
}

/// Refuses a shape that the file has no data for, before memory is taken for it.
Shape Hdf5File::stored_shape(const std::string& name, const Handle& dataset,
                             const Handle& type) const {
  const Handle space = own(H5Dget_space(dataset));
  std::vector<hsize_t> extents(check(H5Sget_simple_extent_ndims(space)));
  check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  const Shape shape(extents.begin(), extents.end());
  auto bytes = static_cast<double>(H5Tget_size(type));
  for (const hsize_t extent : extents) bytes *= static_cast<double>(extent);

  hsize_t file_size = 0;
  check(H5Fget_filesize(file_, &file_size));
  const hsize_t stored = std::min(H5Dget_storage_size(dataset), file_size);
  // Deflate alone reaches 1032.
  const double most_compression = H5Pget_nfilters(own(H5Dget_create_plist(dataset))) > 0 ? 4096 : 1;
  if (bytes > static_cast<double>(stored) * most_compression) {
    refuse(fmt::format("{} claims the shape {}, and the file holds {} bytes of it", name,
                       to_string(shape), stored));
  }
  return shape;
}

Array Hdf5File::read(const std::string& dataset) const {
  if (!has(dataset)) refuse("it has no " + dataset);
  const Handle data = own(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
  const Handle type = own(H5Dget_type(data));
  DType dtype = H5Tget_size(type) <= 4 ? DType::float32 : DType::float64;
  // h5py keeps booleans as an enumeration.
  if (const H5T_class_t kind = H5Tget_class(type); kind == H5T_INTEGER || kind == H5T_ENUM) {
    dtype = H5Tget_sign(type) == H5T_SGN_NONE ? DType::uint64 : DType::int64;
  } else if (kind != H5T_FLOAT) {
    refuse(dataset + " does not hold numbers");
  }
  const Shape shape = stored_shape(dataset, data, type);
  const auto fill = [&](std::byte* values, detail::Range bytes) {
    const Handle part = own(H5Dget_space(data));
    std::vector<hsize_t> start(shape.size());
    std::vector<hsize_t> count(shape.begin(), shape.end());
    const auto cut = std::ranges::find_if(count, [](hsize_t extent) { return extent > 1; });
    if (cut != count.end()) {
      const hsize_t row_bytes = detail::product(shape) * itemsize(dtype) / *cut;
      start[cut - count.begin()] = bytes.begin / row_bytes;
      *cut = bytes.size() / row_bytes;
      check(
          H5Sselect_hyperslab(part, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    }
    check(H5Dread(data, native_type(dtype), space_of({count.begin(), count.end()}), part,
                  H5P_DEFAULT, values));
  };
  return detail::import_part(shape, dtype, Order::row_major, fill, failure_);
}

std::vector<std::string> Hdf5File::read_words(const std::string& dataset) const {
  const Handle data = own(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
  const Handle type = own(H5Dget_type(data));
  if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0)
    refuse(dataset + " does not hold strings of one length");
  const Shape shape = stored_shape(dataset, data, type);
  if (shape.size() != 1) refuse(dataset + " is not a list");
  const std::size_t length = H5Tget_size(type);
  std::string letters(shape[0] * length, '\0');
  check(H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, letters.data()));
  std::vector<std::string> words;
  for (std::size_t at = 0; at < letters.size(); at += length)
    words.emplace_back(&letters[at], strnlen(&letters[at], length));
  return words;
}

/// Not valid if there is none.
Hdf5File::Handle Hdf5File::open_attribute(const std::string& path) const {
  const auto [group, name] = group_and_name(path);
  if (H5Aexists_by_name(file_, group.c_str(), name.c_str(), H5P_DEFAULT) <= 0)
    return Handle(H5I_INVALID_HID);
  return own(H5Aopen_by_name(file_, group.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

std::vector<double> Hdf5File::numbers(const std::string& attribute) const {
  const Handle data = open_attribute(attribute);
  if (data < 0) return {};
  std::vector<double> values(check(H5Sget_simple_extent_npoints(own(H5Aget_space(data)))));
  if (!values.empty() && H5Aread(data, H5T_NATIVE_DOUBLE, values.data()) < 0)
    refuse(attribute + " does not hold numbers");
  return values;
}

std::string Hdf5File::text(const std::string& attribute) const {
  const Handle data = open_attribute(attribute);
  if (data < 0) return {};
  const Handle type = own(H5Aget_type(data));
  if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 ||
      H5Sget_simple_extent_npoints(own(H5Aget_space(data))) != 1) {
    refuse(attribute + " is not a string of a fixed length");
  }
  std::string letters(H5Tget_size(type), '\0');
  check(H5Aread(data, type, letters.data()));
  return letters.substr(0, letters.find('\0'));
}

Hdf5File::Handle Hdf5File::create_dataset(const std::string& path, Id type,
                                          const Shape& shape) const {
  const Handle links = own(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(links, 1));
  const Handle options = own(H5Pcreate(H5P_DATASET_CREATE));
  // Equal runs then write equal files.
  check(H5Pset_obj_track_times(options, false));
  check(H5Pset_alloc_time(options, H5D_ALLOC_TIME_EARLY));
  return own(H5Dcreate2(file_, path.c_str(), type, space_of(shape), links, options, H5P_DEFAULT));
}

void Hdf5File::write(const std::string& dataset, const Array& values) const {
  const hid_t type = native_type(values.dtype());
  const bool spans = distributed::spans(values);
  if (spans) spanning_.push_back(values);
  if (file_ < 0) return;
  Handle data = create_dataset(dataset, type, values.shape());
  if (spans) return offsets_.push_back(check(static_cast<Id>(H5Dget_offset(data))));
  const Array dense = is_contiguous(values) ? values : copy(values, Order::row_major);
  detail::read_on_host(dense.view(), [&](const std::byte* first) {
    check(H5Dwrite(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, first));
  });
  // Small writes are put off until now.
  check(H5Dclose(data.release()));
}

void Hdf5File::write_words(const std::string& dataset, std::span<const std::string> words) const {
  if (file_ < 0) return;
  std::size_t length = 1;
  for (const std::string& word : words) length = std::max(length, word.size());
  std::string letters;
  for (const std::string& word : words) letters.append(word).append(length - word.size(), '\0');
  const Handle type = string_type(length);
  Handle data = create_dataset(dataset, type, {std::ssize(words)});
  check(H5Dwrite(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, letters.data()));
  check(H5Dclose(data.release()));
}

Hdf5File::Handle Hdf5File::create_attribute(const std::string& path, Id type,
                                            const Shape& shape) const {
  const auto [group, name] = group_and_name(path);
  if (!has(group)) own(H5Gcreate2(file_, group.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  return own(H5Acreate_by_name(file_, group.c_str(), name.c_str(), type, space_of(shape),
                               H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

void Hdf5File::set(const std::string& attribute, const std::vector<double>& values,
                   DType dtype) const {
  if (file_ < 0) return;
  check(H5Awrite(create_attribute(attribute, native_type(dtype), {std::ssize(values)}),
                 H5T_NATIVE_DOUBLE, values.data()));
}

void Hdf5File::set(const std::string& attribute, double value, DType dtype) const {
  if (file_ < 0) return;
  check(H5Awrite(create_attribute(attribute, native_type(dtype), {}), H5T_NATIVE_DOUBLE, &value));
}

void Hdf5File::set(const std::string& attribute, const std::string& text) const {
  if (file_ < 0) return;
  const Handle type = string_type(text.size());
  check(H5Awrite(create_attribute(attribute, type, {}), type, text.c_str()));
}

}  // namespace abreast::cli
