#include "input.h"

#include "io/text_reader.h"
#include "support/fail.h"

namespace abreast::cli {
namespace {

using detail::fail;

std::string format_of(const std::filesystem::path& path) {
  const std::string ending = detail::lower_case(path.extension().string());
  if (ending == ".npy") return "npy";
  if (ending == ".hdf5" || ending == ".h5") return "gadget";
  if (ending == ".xyz" || ending == ".extxyz") return "xyz";
  if (ending == ".data" || ending == ".lmp" || ending == ".lammps") return "lammps";
  if (ending == ".csv" || ending == ".tsv" || ending == ".txt" || ending == ".dat") return "table";
  // LAMMPS's own examples have names like data.melt.
  return path.filename().string().starts_with("data.") ? "lammps" : "table";
}

}  // namespace

Input read_input(const ParticlesRequest& request) {
  if (request.seed) fail(Error::Kind::value, "--seed is for built-in starts, not for files");
  const std::filesystem::path path = request.input;
  std::error_code ignored;
  if (!path.has_extension() && !path.has_parent_path() && !std::filesystem::exists(path, ignored)) {
    fail(Error::Kind::file,
         "there is no file {}; the built-in starts are plummer, fcc and dam-break", request.input);
  }
  const std::string format = request.format.empty() ? format_of(path) : request.format;
  if (format == "table") return read_table(path, request.columns);
  if (format == "npy") return read_npy(path, request.columns);
  if (!request.columns.empty()) fail(Error::Kind::value, "--columns is for tables and .npy files");
  if (format == "gadget") return read_gadget(path);
  return format == "xyz" ? read_xyz(path, request.mass) : read_lammps(path);
}

std::optional<particles::Start> built_in_start(const ParticlesRequest& request) {
  const std::size_t colon = request.input.find(':');
  const std::string name = request.input.substr(0, colon);
  std::error_code ignored;
  if ((name != "plummer" && name != "fcc" && name != "dam-break") ||
      std::filesystem::is_regular_file(request.input, ignored)) {
    return std::nullopt;
  }
  if (!request.format.empty() || !request.columns.empty())
    fail(Error::Kind::value, "--format and --columns are for files, and {} is built in", name);

  const auto size_or = [&](Index usual) {
    if (colon == std::string::npos) return usual;
    const std::optional<Index> size = detail::parse_integer(request.input.substr(colon + 1));
    if (!size) {
      fail(Error::Kind::value, "the size in {} must be a whole number, as in {}:{}", request.input,
           name, usual);
    }
    return *size;
  };
  const DType dtype = request.precision == "float32" ? DType::float32 : DType::float64;
  if (name == "dam-break")
    return particles::dam_break(size_or(30), request.dimensions.value_or(2), dtype);
  if (request.dimensions == 2) fail(Error::Kind::value, "{} has 3 dimensions", name);
  const std::uint64_t seed = request.seed.value_or(0);
  return name == "fcc" ? particles::fcc_melt(size_or(20), seed, dtype)
                       : particles::plummer_sphere(size_or(10'000), seed, dtype);
}

}  // namespace abreast::cli
