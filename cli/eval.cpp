#include <fmt/format.h>

#include <map>
#include <optional>
#include <utility>

#include "abreast/abreast.hpp"
#include "commands.h"
#include "formula/formula.h"
#include "formula/lexer.h"
#include "job.h"
#include "outputs.h"
#include "print_array.h"
#include "support/fail.h"

namespace abreast::cli {
namespace {

using detail::fail;

struct Bindings {
  formula::Scope scope;
  std::map<std::string, std::string> files;
};

/// "0.5", "-2", "1+2j" or "2*pi".
std::optional<Scalar> as_number(const std::string& text) try {
  const formula::Program program = formula::parse(text, {});
  const auto* number = std::get_if<Scalar>(&program.back().value);
  return number != nullptr ? std::optional(*number) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

Bindings read_bindings(const std::vector<std::string>& words) {
  Bindings bindings;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    if (equals == std::string::npos || equals + 1 == word.size() || !formula::is_name(name)) {
      fail(Error::Kind::value,
           "'{}' is not NAME=FILE.npy or NAME=NUMBER; a formula with spaces needs quotes", word);
    }
    if (bindings.files.contains(name) || bindings.scope.numbers.contains(name)) {
      fail(Error::Kind::value, "'{}' is given twice", name);
    }
    const std::string value = word.substr(equals + 1);
    if (const std::optional<Scalar> number = as_number(value)) {
      bindings.scope.numbers.emplace(name, *number);
    } else {
      bindings.scope.arrays.insert(name);
      bindings.files[name] = value;
    }
  }
  return bindings;
}

using formula::Arrays;

Arrays load_arrays(const formula::Program& program, const Bindings& bindings) {
  Arrays arrays;
  for (const formula::Operation& operation : program) {
    if (operation.kind == formula::Operation::Kind::variable && !arrays.contains(operation.name)) {
      arrays[operation.name] = load(bindings.files.at(operation.name));
    }
  }
  return arrays;
}

Array compute(const formula::Program& program, const Arrays& arrays) {
  return formula::to_array(formula::evaluate(program, arrays), "the formula's result");
}

}  // namespace

void eval(const EvalRequest& request) {
  const Bindings bindings = read_bindings(request.bindings);
  const formula::Program program = formula::parse(request.formula, bindings.scope);
  check_outputs({request.output, request.trace});
  if (!request.output.empty()) check_can_save(request.output);

  Arrays arrays = load_arrays(program, bindings);
  std::optional<Timing> timing;
  if (request.time) timing = timeit([&] { return compute(program, arrays); });

  std::optional<Explanation> explanation;
  if (request.explain || !request.trace.empty()) explanation.emplace();
  const Array result = compute(program, arrays);
  // Inputs that die with their steps need not stay on a device.
  arrays.clear();
  wait(result);
  if (request.output.empty()) {
    fmt::print("{}\n", format_array(result));
  } else if (leads() || distributed::spans(result)) {
    save(request.output, result);
  }
  if (timing) fmt::print("{}\n", to_string(*timing));
  if (!explanation) return;
  const Report report = explanation->report();
  if (request.explain) fmt::print("{}", to_string(report));
  if (!request.trace.empty() && leads()) save_trace(request.trace, report);
}

}  // namespace abreast::cli
