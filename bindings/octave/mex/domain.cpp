// Particles that are divided in space among devices, for kernels of the user's own.

#include <cstring>
#include <ranges>

#include "classes.h"
#include "errands.h"
#include "forces.h"
#include "functions.h"
#include "native.h"
#include "records.h"
#include "roster.h"

namespace abreast::matlab {
namespace {

/// What a domain holds of each particle in one array.
struct Column {
  DType dtype;
  Index width;
};

struct Territory {
  Owned<abreast_domain> handle;
  std::vector<Column> columns;  ///< the positions first
};

/// The domain's own kernel would wait for itself.
bool is_in_kernel = false;

const Territory& territory_of(const Call& call) {
  if (is_in_kernel) fail("a kernel cannot use a domain");
  return Roster<Territory>::all().find(call, "domain");
}

/// A kernel as three arguments: its name, its function for the CPU or `[]`, and its CUDA source.
class Kernel {
 public:
  static constexpr std::size_t argument_count = 3;

  Kernel(const Call& call, std::size_t first, std::vector<Column> columns)
      : function_(is_null(call.raw(first + 1)) ? nullptr : call.raw(first + 1)),
        columns_(std::move(columns)) {
    if (function_ != nullptr && !is_object_of(function_, "function_handle"))
      fail("a kernel's Cpu must be a function handle");
    const std::string name = call.text(first);
    const std::string cuda = call.text(first + 2);
    abreast_kernel_definition definition = {};
    definition.name = name.c_str();
    definition.cpu = function_ != nullptr ? on_any_thread : nullptr;
    definition.cuda = cuda.c_str();
    definition.context = this;
    definition.on_one_thread = true;
    handle_ = owned(abreast_kernel_free, abreast_custom_kernel, &definition);
  }

  const abreast_kernel* handle() const { return handle_.get(); }

  void run(abreast_domain* domain, std::vector<const mxArray*> numbers) {
    const std::vector typed(std::from_range, std::views::transform(numbers, upload));
    const std::vector<const abreast_array*> handles = handles_of(typed);
    const auto job = [&] {
      check(abreast_domain_run(domain, handle(), {handles.data(), handles.size()}));
    };
    if (function_ == nullptr) return job();
    numbers_ = std::move(numbers);
    is_in_kernel = true;
    Callback outer;
    outer.attempt([&] { errands_.serve(job); });
    is_in_kernel = false;
    callback_.rethrow();
    outer.rethrow();
  }

 private:
  static int on_any_thread(const abreast_piece* piece, void* context) {
    auto& self = *static_cast<Kernel*>(context);
    return self.errands_.send([&] { return self.callback_.attempt([&] { self.call(*piece); }); });
  }

  void call(const abreast_piece& piece) const {
    callback_.rethrow();
    const auto rows = *static_cast<const Index*>(piece.data[columns_.size()]);
    mxArray* given = mxCreateCellMatrix(1, static_cast<mwSize>(columns_.size()));
    for (const auto& [i, column] : std::views::enumerate(columns_)) {
      mxArray* values =
          mxCreateUninitNumericMatrix(static_cast<mwSize>(column.width), static_cast<mwSize>(rows),
                                      class_of(column.dtype).id, mxREAL);
      std::memcpy(mxGetData(values), piece.data[i], column.width * rows * mxGetElementSize(values));
      mxSetCell(given, static_cast<mwIndex>(i), values);
    }
    std::vector<const mxArray*> arguments = numbers_;
    arguments.insert(arguments.begin(),
                     {function_, given, row_of({piece.offset + 1, piece.offset + piece.count})});
    const mxArray* changed = evaluate("abreast.internal.on_piece", arguments);
    for (const auto& [i, column] : std::views::enumerate(columns_)) {
      const mxArray* own = mxGetCell(changed, static_cast<mwIndex>(i));
      const std::size_t row_bytes = column.width * mxGetElementSize(own);
      std::memcpy(static_cast<std::byte*>(piece.data[i]) + piece.offset * row_bytes, mxGetData(own),
                  piece.count * row_bytes);
    }
  }

  const mxArray* function_;
  std::vector<Column> columns_;
  Owned<abreast_kernel> handle_ = {nullptr, abreast_kernel_free};
  std::vector<const mxArray*> numbers_;
  Errands errands_;
  Callback callback_;
};

void new_domain(Call& call) {
  const Options options(call, Kernel::argument_count + 1, {"Reach", "Fields", "Box"});
  const std::optional<double> reach = options.number("Reach");
  if (!reach) fail("give the Reach within which a kernel reads other particles");
  const Array position = rows_of(call.array(Kernel::argument_count), "the positions");
  std::vector<Column> columns = {
      {position.dtype() == ABREAST_FLOAT32 ? ABREAST_FLOAT32 : ABREAST_FLOAT64, 4}};
  std::vector<Array> fields;
  if (const auto at = options.find("Fields"))
    fields = mxIsCell(call.raw(*at)) ? items_of(call.raw(*at)) : std::vector{call.array(*at)};
  for (Array& x : fields) {
    const Dims dims = x.dims();
    if (dims.size() > 2 || dims[0] != count_of(position))
      fail("a field is {}, but must be a matrix with {} rows", to_string(dims), count_of(position));
    if (x.dtype() == ABREAST_BOOL) decline("logical fields", "uint8");
    x = transposed(as_real(x));
    columns.push_back({x.dtype(), dims[1]});
  }
  const std::vector<const abreast_array*> handles = handles_of(fields);
  call.give_number(Roster<Territory>::all().add(
      {owned(abreast_domain_free, abreast_domain_new, Kernel(call, 0, columns).handle(),
             position.handle(), abreast_arrays{handles.data(), handles.size()}, *reach,
             Reals(call, options, "Box").list()),
       columns}));
}

void run_kernel(Call& call) {
  const Territory& territory = territory_of(call);
  std::vector<const mxArray*> numbers;
  for (std::size_t i = 1 + Kernel::argument_count; i < call.count(); ++i) {
    number_in(call, i, "each argument after the kernel");
    numbers.push_back(call.native(i));
  }
  Kernel(call, 1, territory.columns).run(territory.handle.get(), std::move(numbers));
}

Function acting(abreast_status (*act)(abreast_domain*)) {
  return [=](Call& call) { check(act(territory_of(call).handle.get())); };
}

Array domain_position(const Call& call) {
  return transposed(make(abreast_domain_position, territory_of(call).handle.get()));
}

Array domain_field(const Call& call) {
  const Territory& territory = territory_of(call);
  const Index i = integer_in(call, 1, "the number of the field");
  if (i < 1 || i >= std::ssize(territory.columns))
    fail("there are {} fields, and so no number {}", territory.columns.size() - 1, i);
  return transposed(make(abreast_domain_field, territory.handle.get(), i - 1));
}

void domain_holdings(Call& call) {
  call.give(structs_of(
      *owned(abreast_holding_list_free, abreast_domain_holdings, territory_of(call).handle.get())));
}

}  // namespace

Functions domain_functions() {
  return {{"Domain", new_domain},
          {"free_domain", [](Call& call) { Roster<Territory>::all().free(call); }},
          {"run", run_kernel},
          {"refresh", acting(abreast_domain_refresh)},
          {"redistribute", acting(abreast_domain_redistribute)},
          {"domain_position", giving(domain_position)},
          {"field", giving(domain_field)},
          {"domain_holdings", domain_holdings}};
}

}  // namespace abreast::matlab
