// The one entry from the interpreter: `abreast_mex(name, arguments...)`, or `abreast_mex(slot)` to
// release an array.

#include <algorithm>

#include "functions.h"
#include "native.h"

namespace abreast::matlab {
namespace {

const Function& function_named(std::string_view name) {
  static const Functions all = [] {
    mexLock();  // `clear all` must not unload the code that releases arrays
    Functions functions;
    for (const auto group :
         {elementwise_functions, creating_functions, domain_functions, force_functions,
          indexing_functions, interpolation_functions, linalg_functions, montecarlo_functions,
          motion_functions, ordering_functions, querying_functions, random_functions,
          reducing_functions, runtime_functions, shaping_functions, transform_functions})
      functions.merge(group());
    return functions;
  }();
  const auto found = all.find(name);
  if (found == all.end()) fail("there is no such function");
  return found->second;
}

/// Inside `arrayfun`, where all values are scalars to the user's function.
const Function& function_of_elements(std::string_view name, const Call& call) {
  static const Functions allowed = [] {
    Functions functions = elementwise_functions();
    for (const char* matrix_name : {"mtimes", "mrdivide", "mldivide", "mpower"})
      functions[matrix_name] = functions.at(matrix_name + 1);
    return functions;
  }();
  constexpr std::string_view cure = "masks, or gather";
  const bool is_pairwise = (name == "min" || name == "max") && call.count() == 2;
  if (!is_pairwise && !allowed.contains(name))
    decline("in arrayfun, conditions, subscripts and functions of whole arrays", cure);
  for (std::size_t i = 0; i < call.count(); ++i) {
    const Array x = call.array(i);
    if (!x.facts().is_element && !x.is_scalar())
      decline("in arrayfun, other values than scalars", cure);
  }
  return is_pairwise ? function_named(name) : allowed.at(name);
}

void dispatch(const char* name, std::span<const mxArray* const> arguments,
              std::span<mxArray*> results) {
  settle();
  Call call(arguments, results);
  const bool is_in_arrayfun = call.has_elements() && std::string_view(name) != "assemble";
  (is_in_arrayfun ? function_of_elements(name, call) : function_named(name))(call);
  call.require_all_given();
}

}  // namespace
}  // namespace abreast::matlab

extern "C" [[gnu::visibility("default")]] void mexFunction(int nlhs, mxArray* plhs[], int nrhs,
                                                           const mxArray* prhs[]) {
  using namespace abreast::matlab;  // NOLINT(google-build-using-namespace)
  const std::span arguments(prhs, nrhs);
  if (arguments.size() == 1 && mxIsDouble(arguments[0]))
    return release(static_cast<std::size_t>(mxGetScalar(arguments[0])));

  char name[32] = "abreast";
  const char* identifier = nullptr;
  static std::string message;
  try {
    if (arguments.empty() || mxGetString(arguments[0], name, sizeof name) != 0)
      fail("the first argument names a function");
    // There is always room for `ans`.
    return dispatch(name, arguments.subspan(1), std::span(plhs, std::max(nlhs, 1)));
  } catch (const Error& error) {
    identifier = error.identifier;
    message = error.what();
    if (const std::string prefix = fmt::format("{}: ", name); !message.starts_with(prefix))
      message.insert(0, prefix);
  }
  // It does not return. mexErrMsgIdAndTxt would have Octave put this file's name first.
  mxArray* error[] = {mxCreateString(identifier), mxCreateString("%s"),
                      mxCreateString(message.c_str())};
  mexCallMATLAB(0, nullptr, 3, error, "error");
}
