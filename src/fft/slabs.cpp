#include "fft/slabs.h"

#include <vector>

#include "devices/kernel.h"
#include "devices/team.h"
#include "support/layout.h"

namespace abreast::detail {
namespace {

using Kind = Transform::Kind;

/// Transforms along the first axis of a complex matrix, of which each member has some rows.
class Columns {
 public:
  Columns(const Launch& launch, const Transform::Form& form, Index width)
      : launch_(launch),
        team_(*launch.team),
        memory_(launch.device.memory()),
        dtype_(form.single_precision ? DType::complex64 : DType::complex128),
        line_({form.kind == Kind::forward || form.kind == Kind::from_real ? Kind::forward
                                                                          : Kind::inverse,
               form.single_precision,
               {form.lengths[0]}}),
        height_(form.lengths[0]),
        width_(width) {}

  /// The own columns, transformed, from a slab of the own rows.
  Buffer gather_and_transform(Location slab) const {
    Buffer columns =
        team_.all_to_all(packed(slab).start(), bytes_by_member(/*by_columns=*/true)).buffer;
    const Index count = columns_of(team_.rank()).size();
    if (count == 0) return columns;
    Buffer lines = memory_.allocate(columns.bytes());
    transpose(lines.start(), columns.start(), height_, count);
    const Layout batch = {dtype_, 0, {count, height_}, {height_, 1}};
    const Argument arguments[] = {{&batch, lines.start()}, {&batch, columns.start()}};
    line_.run({launch_.device, arguments, {0, count}});
    transpose(lines.start(), columns.start(), count, height_);
    return lines;
  }

  Buffer trade_back(Buffer columns) const {
    return team_.all_to_all(columns.start(), bytes_by_member(/*by_columns=*/false)).buffer;
  }

  void unpack(Location slab, const Buffer& blocks) const {
    for_each_block(slab, blocks, [&](const Argument& in_slab, const Argument& in_blocks) {
      copy_elements(launch_.device, in_slab, in_blocks);
    });
  }

 private:
  /// In proportion to its rows.
  Range columns_of(std::size_t member) const {
    const Range rows = team_.rows_of(member);
    return {rows.begin * width_ / height_, rows.end * width_ / height_};
  }

  /// Of the own rows in each member's columns, or of the own columns in each member's rows.
  std::vector<Index> bytes_by_member(bool by_columns) const {
    std::vector<Index> bytes(team_.size());
    for (std::size_t member = 0; member < team_.size(); ++member) {
      bytes[member] = team_.rows_of(by_columns ? team_.rank() : member).size() *
                      columns_of(by_columns ? member : team_.rank()).size() * itemsize(dtype_);
    }
    return bytes;
  }

  /// A block has the own rows of one member's columns, and the blocks lie one after another.
  template <class Action>
  void for_each_block(Location slab, const Buffer& blocks, Action action) const {
    const Index rows = launch_.rows.size();
    for (std::size_t member = 0; member < team_.size(); ++member) {
      const Range columns = columns_of(member);
      const Layout in_slab = {dtype_, columns.begin, {rows, columns.size()}, {width_, 1}};
      const Layout in_blocks = {dtype_, rows * columns.begin, in_slab.shape, {columns.size(), 1}};
      action({&in_slab, slab}, {&in_blocks, blocks.start()});
    }
  }

  Buffer packed(Location slab) const {
    Buffer blocks = memory_.allocate(launch_.rows.size() * width_ * itemsize(dtype_));
    for_each_block(slab, blocks, [&](const Argument& in_slab, const Argument& in_blocks) {
      copy_elements(launch_.device, in_blocks, in_slab);
    });
    return blocks;
  }

  // In bands of a few rows, whose lines of memory are used up while they are in the cache.
  void transpose(Location to, Location from, Index rows, Index columns) const {
    constexpr Index band = 16;
    const Index bands = rows / band;
    const auto copy = [&](Index first_row, Index count, Index length) {
      const Layout source = {
          dtype_, first_row * columns, {count, columns, length}, {length * columns, 1, columns}};
      const Layout target = {dtype_, first_row, source.shape, {length, rows, 1}};
      copy_elements(launch_.device, {&target, to}, {&source, from});
    };
    copy(0, bands, band);
    copy(bands * band, 1, rows - bands * band);
  }

  const Launch& launch_;
  Team& team_;
  Memory& memory_;
  DType dtype_;
  Transform line_;
  Index height_;
  Index width_;
};

Location first_own_row(const Launch& launch, std::size_t argument) {
  const Argument& array = launch.arguments[argument];
  return {array.origin.memory, array.address(launch.rows.begin * array.layout->strides[0])};
}

/// On `count` dense members that lie side by side, and have the launch's axes from `first_axis` on.
void run_batch(const Transform& transform, const Launch& launch, std::size_t first_axis,
               Index count, Location from, Location to) {
  const auto layout_of = [&](std::size_t argument) {
    const Layout& whole = *launch.arguments[argument].layout;
    Shape shape(whole.shape.begin() + first_axis, whole.shape.end());
    shape.insert(0, count);
    return Layout{whole.dtype, 0, shape, dense_strides(shape, axis_order(shape.size()))};
  };
  const Layout input = layout_of(0);
  const Layout output = layout_of(1);
  const Argument arguments[] = {{&input, from}, {&output, to}};
  transform.run({launch.device, arguments, {0, count}});
}

}  // namespace

void SlabTransform::run(const Launch& launch) const {
  const Location input = first_own_row(launch, 0);
  const Location output = first_own_row(launch, 1);
  if (launch.team->size() == 1) return run_batch(whole_, launch, 0, 1, input, output);

  const Transform::Form& form = whole_.form();
  const Transform inner(
      {form.kind, form.single_precision, {form.lengths.begin() + 1, form.lengths.end()}});
  const Columns columns(launch, form, std::min(inner.elements(0), inner.elements(1)));
  const auto transform_slab = [&](Location from) {
    run_batch(inner, launch, 1, launch.rows.size(), from, output);
  };
  // The axis that is real comes last on the way to real values, and otherwise first.
  if (form.kind == Kind::to_real) {
    Buffer blocks = columns.trade_back(columns.gather_and_transform(input));
    const Buffer spectra = launch.device.memory().allocate(blocks.bytes());
    columns.unpack(spectra.start(), std::exchange(blocks, {}));
    transform_slab(spectra.start());
  } else {
    transform_slab(input);
    columns.unpack(output, columns.trade_back(columns.gather_and_transform(output)));
  }
}

}  // namespace abreast::detail
