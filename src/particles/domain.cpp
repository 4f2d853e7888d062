#include <mutex>
#include <ranges>

#include "custom/custom_task.h"
#include "graph/build.h"
#include "particles/inputs.h"
#include "particles/kernels/leapfrog.h"
#include "particles/transfer.h"
#include "support/interpreter.h"

namespace abreast::detail {

/// What a `Domain` is.
class Territory {
 public:
  Territory(const CustomKernel& kernel, const Array& position, const std::vector<Array>& fields,
            double reach, const particles::Box& box)
      : inputs_("Domain", position, box),
        reach_(reach),
        workforce_(demand_of(fields), CustomTask(kernel.code(), {})) {
    std::vector<View> arrays;
    for (const Array& field : fields) {
      arrays.push_back(workforce_.to_load(in_rows(field, field.dtype(), name)));
      fields_.push_back(arrays.back());
    }
    for (std::size_t i = 0; i < workforce_.devices().size(); ++i)
      members_.push_back({{}, Division(workforce_.quotas()), Halo(setting().periods, reach)});
    const View positions = workforce_.to_load(inputs_.take_position());
    run("particles: start", [&](Worker& worker, Member& member) {
      const Loader loader(worker, member.shard, first_field + arrays.size(),
                          workforce_.rows_of(worker.rank()));
      loader.load_quads(0, {&positions, 1}, /*has_ghosts=*/true);
      for (const auto& [i, array] : std::views::enumerate(arrays))
        loader.load_rows(first_field + i, array);
      arrange(worker, member);
    });
  }

  void call(const CustomKernel& kernel, const std::vector<Scalar>& numbers) {
    const CustomTask probe(kernel.code(), {});
    for (const Device* device : workforce_.devices()) {
      if (!probe.runs_on(device->kind()))
        fail(Error::Kind::device, "Domain: {} has no code for {}", probe.name(), device->name());
    }
    const std::vector given(std::from_range, std::views::transform(numbers, parameter_of));
    run(probe.name(), [&](Worker& worker, Member& member) { call(worker, member, kernel, given); });
  }

  void refresh() {
    run("particles: ghosts",
        [](Worker& worker, Member& member) { member.halo.fill(worker, member.shard); });
  }

  void redistribute() {
    kernels::Fault fault;
    run("particles: divide", [&](Worker& worker, Member& member) {
      const Shard& shard = member.shard;
      const kernels::Fault found =
          worker
              .over_team(worker.sum<kernels::AddUp>(shard.count, shard.position(), nullptr,
                                                    shard.rows(), shard.position(), nullptr))
              .fault;
      if (worker.seat() == 0) fault = found;
      if (found.kind == kernels::Fault::Kind::none) arrange(worker, member);
    });
    if (fault.kind != kernels::Fault::Kind::none)
      fail(Error::Kind::value, "Domain: the position of {} is not finite",
           inputs_.particle(fault.row));
  }

  Array position() {
    View result =
        workforce_.new_array({setting().particles, setting().dimensions}, setting().dtype);
    run("particles: read", [&](Worker& worker, Member& member) {
      Unloader(worker, member.shard).unload_positions(setting().periods, result);
    });
    return Array(std::move(result));
  }

  Array field(Index i) {
    if (i < 0 || i >= std::ssize(fields_))
      fail(Error::Kind::index, "Domain: there are {} fields, and so no number {}", fields_.size(),
           i);
    View result = workforce_.new_array(fields_[i].shape, fields_[i].dtype);
    run("particles: read", [&](Worker& worker, Member& member) {
      const Shard::Column& column = member.shard.columns[first_field + i];
      Unloader(worker, member.shard).unload(column.data.start(), column.row_bytes, 0, result);
    });
    return Array(std::move(result));
  }

  std::vector<particles::Holding> holdings() {
    refuse_in_kernel();
    const Waiting waiting;
    const std::scoped_lock lock(mutex_);
    std::vector<particles::Holding> list;
    for (const auto& [device, member] : std::views::zip(workforce_.devices(), members_))
      list.push_back({device->name(), member.shard.count, member.shard.ghosts});
    return list;
  }

 private:
  static constexpr std::string_view name = "Domain";
  static constexpr std::size_t first_field = 2;

  struct Member {
    Shard shard;
    Division division;
    Halo halo;
  };

  /// A call from there would wait for itself.
  static void refuse_in_kernel() { static_cast<void>(Queue::of_this_thread()); }

  const Setting& setting() const { return inputs_.setting(); }

  Demand demand_of(const std::vector<Array>& fields) const {
    inputs_.require_positive(reach_, "the reach");
    require_room_in_box(setting(), reach_, "reach");
    Index bytes = 4 * itemsize(setting().dtype) + 32;
    for (const Array& field : fields) {
      require_value(field, name);
      const Shape extents(field.shape().begin() + std::min<Index>(field.ndim(), 1),
                          field.shape().end());
      inputs_.require_shape(field, "fields", extents);
      if (product(extents) == 0) fail(Error::Kind::value, "Domain: a field's rows are empty");
      bytes += product(extents) * itemsize(field.dtype());
    }
    // The kernel's cost is unknown, and taken to be that of a search among some thousand
    // neighbours.
    return {setting().particles,
            setting().dtype,
            2 * static_cast<double>(bytes),
            1e5 * static_cast<double>(setting().particles),
            20,
            200};
  }

  static CustomTask::Parameter parameter_of(const Scalar& number) {
    return {.role = KernelArgument::Role::number,
            .dtype = number.dtype(),
            .number = constant_port(number, number.dtype(), name).constant};
  }

  void arrange(const Worker& worker, Member& member) const {
    member.halo.wrap(worker, member.shard);
    member.division.migrate(worker, member.shard);
    sort_by_cells(worker, member.shard, reach_);
    member.halo.choose(worker, member.shard, member.division);
  }

  void call(const Worker& worker, Member& member, const CustomKernel& kernel,
            const std::vector<CustomTask::Parameter>& numbers) const {
    const Shard& shard = member.shard;
    if (shard.count == 0) return;
    const Index rows = shard.count + shard.ghosts;
    // Each of the kernel's rows has all of a column.
    const Layout whole = {DType::uint8, 0, {shard.count}, {0}};
    std::vector<CustomTask::Parameter> parameters;
    std::vector<Argument> arguments;
    const auto share = [&](const Block& column, DType dtype, Shape shape) {
      shape[0] = rows;
      parameters.push_back({KernelArgument::Role::shares, dtype, shape, 0, arguments.size()});
      arguments.push_back({&whole, column.start()});
    };
    share(shard.position(), setting().dtype, {0, 4});
    for (const auto& [i, field] : std::views::enumerate(fields_))
      share(shard.columns[first_field + i].data, field.dtype, field.shape);
    parameters.push_back(parameter_of(rows));
    parameters.append_range(numbers);
    const CustomTask task(kernel.code(), std::move(parameters));
    member.division.measure(
        worker, [&] { worker.device().run(task, {worker.device(), arguments, {0, shard.count}}); });
  }

  void run(std::string_view step, FunctionRef<void(Worker&, Member&)> job) {
    refuse_in_kernel();
    const Waiting waiting;
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
      workforce_.run(step, [&](Worker& worker) {
        job(worker, members_[worker.seat()]);
        return members_[worker.seat()].shard.count;
      });
    } catch (const Error& error) {
      // Then the columns may be half moved.
      if (error.kind() == Error::Kind::memory || error.kind() == Error::Kind::device)
        failure_ = std::current_exception();
      throw;
    }
  }

  Inputs inputs_;
  double reach_;
  Workforce workforce_;
  std::vector<Layout> fields_;

  std::mutex mutex_;  // guards all below
  std::vector<Member> members_;
  std::exception_ptr failure_;
};

}  // namespace abreast::detail

namespace abreast::particles {

Domain::Domain(const CustomKernel& kernel, const Array& position, const std::vector<Array>& fields,
               double reach, const Box& box)
    : territory_(std::make_shared<detail::Territory>(kernel, position, fields, reach, box)) {}

void Domain::run(const CustomKernel& kernel, const std::vector<Scalar>& numbers) {
  territory_->call(kernel, numbers);
}

void Domain::refresh() { territory_->refresh(); }
void Domain::redistribute() { territory_->redistribute(); }
Array Domain::position() const { return territory_->position(); }
Array Domain::field(Index i) const { return territory_->field(i); }
std::vector<Holding> Domain::holdings() const { return territory_->holdings(); }

}  // namespace abreast::particles
