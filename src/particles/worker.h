#pragma once

#include <bit>
#include <cstring>
#include <typeinfo>
#include <vector>

#include "devices/team.h"
#include "particles/block.h"
#include "particles/kernels/quad.h"
#include "particles/program.h"

namespace abreast::detail {

/// One device's hands in a job on particles. All members of the team run the same code.
class Worker {
 public:
  Worker(Device& device, Team& team, DType dtype) : device_(device), team_(team), dtype_(dtype) {}

  Device& device() const { return device_; }
  Team& team() const { return team_; }
  Index rank() const { return static_cast<Index>(team_.rank()); }
  /// Its number among the members in this process.
  std::size_t seat() const { return team_.seat(); }
  Index members() const { return static_cast<Index>(team_.size()); }
  bool is_on_gpu() const { return device_.kind() == DeviceKind::cuda; }
  // What it has done, for reports.
  Cost& cost() { return cost_; }
  Index& bytes_fetched() { return bytes_fetched_; }

  DType dtype() const { return dtype_; }
  Index quad_bytes() const { return 4 * itemsize(dtype_); }
  /// Calls `visit.operator()<T>()` with the type of its numbers.
  template <class Visit>
  auto with_real(Visit visit) const {
    if (dtype_ == DType::float32) return visit.template operator()<float>();
    return visit.template operator()<double>();
  }
  template <template <class> class Struct>
  Index size_of() const {
    return dtype_ == DType::float32 ? sizeof(Struct<float>) : sizeof(Struct<double>);
  }

  Block allocate(Index bytes) const { return Block(device_.memory().allocate(bytes)); }
  template <class T>
  Block allocate_for(Index count) const {
    return allocate(count * Index{sizeof(T)});
  }
  Block allocate_quads(Index count) const { return allocate(count * quad_bytes()); }
  /// A new block of `room` bytes, that starts with `bytes` from a place.
  Block copy_of(Place from, Index bytes, Index room) const;

  template <class T>
  Block upload(const std::vector<T>& values) const {
    const Index bytes = std::ssize(values) * Index{sizeof(T)};
    return copy_of({on_host(values.data())}, bytes, bytes);
  }
  template <class T>
  std::vector<T> download(Place from, Index count) const {
    std::vector<T> values(count);
    if (count > 0) copy_bytes(on_host(values.data()), from, count * Index{sizeof(T)});
    return values;
  }

  /// What all members give, in their order.
  template <class T>
  std::vector<T> gather(const std::vector<T>& values) const {
    const std::vector<std::byte> bytes = team_.all_gather(std::as_bytes(std::span(values)));
    std::vector<T> all(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(all)).begin());
    return all;
  }
  template <class T>
  std::vector<T> gather(const T& value) const {
    return gather(std::vector{value});
  }
  template <class Sum>
  Sum over_team(const Sum& own) const {
    return total_of(gather(own));
  }

  template <class Arguments>
  void launch(const Program& program, const Arguments& arguments, const Extent& extent) const {
    if (extent.items == 0) return;
    device_.run(ProgramRun(program, std::as_bytes(std::span(&arguments, 1)), extent),
                {device_, {}, {}});
  }

  /// Does a work of kernels/ for each index below `count`.
  template <class Work>
  void each(Index count, const Work& work) const;
  /// The same for a work in its own precision, whose members are given in order.
  template <template <class> class Work, class... Members>
  void each(Index count, const Members&... members) const {
    with_real([&]<class T>() { each(count, Work<T>(members...)); });
  }
  /// Calls `visit.operator()<Word>()` with the widest word that divides `bytes`.
  template <class Visit>
  static void with_word(Index bytes, Visit visit) {
    if (bytes % 16 == 0) return visit.template operator()<kernels::Quad<kernels::uint32>>();
    if (bytes % 4 == 0) return visit.template operator()<kernels::uint32>();
    visit.template operator()<kernels::uint8>();
  }

  /// Like `each`, for a reduction. This waits for the device.
  template <class Work>
  Work::Sum sum(Index count, const Work& work) const;
  template <template <class> class Work, class... Members>
  Work<double>::Sum sum(Index count, const Members&... members) const {
    return with_real([&]<class T>() {
      return std::bit_cast<typename Work<double>::Sum>(sum(count, Work<T>(members...)));
    });
  }

  /// The int64 places of some unsigned keys, as a stable sort orders them.
  Block order_of(const Block& keys, DType dtype, Index count) const;
  /// Rows of `row_bytes` in such an order.
  Block in_order(Place rows, Index row_bytes, const Block& order, Index count) const;
  /// Replaces int64 counts by their running sums, and returns the last.
  Index accumulate(Block& counts, Index count) const;

 private:
  /// Of a traversal in cuda/traversals.h, for a work.
  static std::string source_for(std::string_view traversal, const std::type_info& work);

  template <class Sum>
  static Sum total_of(const std::vector<Sum>& parts) {
    Sum total;
    for (const Sum& part : parts) total.add(part);
    return total;
  }

  Device& device_;
  Team& team_;
  DType dtype_;
  Cost cost_;
  Index bytes_fetched_ = 0;
};

template <class Work>
void Worker::each(Index count, const Work& work) const {
  struct Arguments {
    Index count;
    Work work;
  };
  const ItemLoop loop = [](const void* arguments, kernels::int64 begin, kernels::int64 end) {
    const Work own = static_cast<const Arguments*>(arguments)->work;
    for (Index i = begin; i < end; ++i) own(i);
  };
  static const auto* const program =
      new Program{loop, source_for("GoThroughIndices", typeid(Work))};
  launch(*program, Arguments{count, work}, {count, 1024, count});
}

template <class Work>
Work::Sum Worker::sum(Index count, const Work& work) const {
  using Sum = Work::Sum;
  constexpr Index cpu_piece = 2048;
  constexpr Index most_gpu_blocks = 1024;
  struct Arguments {
    Index count;
    Sum* sums;
    Work work;
  };
  const ItemLoop loop = [](const void* arguments, kernels::int64 begin, kernels::int64 end) {
    const Arguments own = *static_cast<const Arguments*>(arguments);
    for (Index piece = begin; piece < end; ++piece) {
      const Range indices = Range{0, own.count}.piece(piece, cpu_piece);
      Sum sum;
      for (Index i = indices.begin; i < indices.end; ++i) own.work(i, sum);
      own.sums[piece] = sum;
    }
  };
  static const auto* const program = new Program{loop, source_for("GoThroughSums", typeid(Work))};
  const Index pieces =
      is_on_gpu() ? std::min(divide_up(count, 256), most_gpu_blocks) : divide_up(count, cpu_piece);
  const Block sums = allocate_for<Sum>(pieces);
  launch(*program, Arguments{count, sums, work}, {pieces, 1, 256 * pieces});
  return total_of(download<Sum>(sums.start(), pieces));
}

}  // namespace abreast::detail
