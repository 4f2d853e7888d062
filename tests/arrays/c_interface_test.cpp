// What the tests in Octave, which go through most of the C interface, do not reach.

#include <thread>

#include "abreast/abreast.h"
#include "helpers.h"

namespace abreast::test {
namespace {

using Handle = std::unique_ptr<abreast_array, decltype(&abreast_free)>;

const abreast_array* for_c(const Handle& x) { return x.get(); }
abreast_ints for_c(const Integers& values) { return {values.data(), values.size()}; }
template <class T>
T for_c(T plain) {
  return plain;
}

template <class Function, class... Arguments>
Handle make(Function function, const Arguments&... arguments) {
  abreast_array* made = nullptr;
  if (function(for_c(arguments)..., &made) != ABREAST_OK)
    throw std::runtime_error(abreast_error_message());
  return {made, abreast_free};
}

Handle array_of(const Doubles& values, const Integers& shape) {
  return make(abreast_asarray, values.data(), ABREAST_FLOAT64, shape, ABREAST_ROW_MAJOR);
}

Doubles values_of(const Handle& x) {
  Doubles values(abreast_size(x.get()));
  EXPECT_EQ(abreast_copy_to(x.get(), ABREAST_FLOAT64, ABREAST_ROW_MAJOR, values.data()), ABREAST_OK)
      << abreast_error_message();
  return values;
}

constexpr abreast_place on_host = {ABREAST_HOST, false, nullptr};

TEST(CInterface, ErrorsHaveAStatusAndAMessageForEachThread) {
  const Handle x = array_of({1, 2, 3}, {3});
  abreast_array* result = nullptr;
  EXPECT_EQ(abreast_add(x.get(), array_of({1, 2}, {2}).get(), &result), ABREAST_ERROR_VALUE);
  std::thread([&] {
    EXPECT_STREQ(abreast_error_message(), "");
    EXPECT_EQ(abreast_load("/no/such.npy", &result), ABREAST_ERROR_FILE);
  }).join();
  EXPECT_THAT(abreast_error_message(), HasSubstr("(3,) and (2,)"));
  EXPECT_EQ(abreast_bitwise_invert(x.get(), &result), ABREAST_ERROR_TYPE);
  EXPECT_EQ(result, nullptr);

  const Handle taken = make(abreast_take, x, make(abreast_integer, 9), 0);
  const abreast_array* const waited[] = {taken.get()};
  EXPECT_EQ(abreast_wait_for({waited, 1}), ABREAST_ERROR_INDEX);
}

TEST(CInterface, MistakesThatOnlyCAllowsAreErrors) {
  const Handle x = array_of({1, 2, 3}, {3});
  const Integers huge = {Index{1} << 32, Index{1} << 32};
  abreast_array* result = nullptr;
  EXPECT_EQ(abreast_sin(nullptr, &result), ABREAST_ERROR_VALUE);
  EXPECT_STREQ(abreast_error_message(), "abreast_sin: an array is NULL");
  EXPECT_EQ(abreast_sin(x.get(), nullptr), ABREAST_ERROR_VALUE);
  EXPECT_EQ(abreast_reshape(x.get(), {nullptr, 2}, ABREAST_ROW_MAJOR, &result),
            ABREAST_ERROR_VALUE);
  EXPECT_EQ(abreast_sum(x.get(), {nullptr, 2}, false, &result), ABREAST_ERROR_VALUE);
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
  EXPECT_EQ(abreast_astype(x.get(), static_cast<abreast_dtype>(13), &result), ABREAST_ERROR_VALUE);
  EXPECT_NE(abreast_asarray("", ABREAST_UINT8, for_c(huge), ABREAST_ROW_MAJOR, &result),
            ABREAST_OK);
  EXPECT_EQ(abreast_assign(make(abreast_number, 1.0).get(), x.get()), ABREAST_ERROR_VALUE);
  EXPECT_EQ(result, nullptr);
}

TEST(CInterface, NumbersTakeThePrecisionOfArraysUnlessTheyAreTyped) {
  const Handle x = make(abreast_ones, Integers{2}, ABREAST_FLOAT32, ABREAST_ROW_MAJOR);
  const double half = 0.5;
  const auto dtype_with = [&](const Handle& y) {
    return abreast_dtype_of(make(abreast_add, x, y).get());
  };
  EXPECT_EQ(dtype_with(make(abreast_number, half)), ABREAST_FLOAT32);
  EXPECT_EQ(dtype_with(make(abreast_scalar, &half, ABREAST_FLOAT64)), ABREAST_FLOAT64);
}

TEST(CInterface, ArgumentsReachTheirCppFunctions) {
  const Doubles values = {3, 1, 4, 1, 5, 9};
  const Handle c = array_of(values, {2, 1, 3});
  const Array x = asarray(values, {2, 1, 3});
  const auto expect_same = [](const Handle& found, const Array& expected) {
    const abreast_ints shape = abreast_shape(found.get());
    EXPECT_EQ(Shape(shape.values, shape.values + shape.count), expected.shape());
    EXPECT_EQ(values_of(found), doubles(expected));
  };
  const Integers last = {2};
  expect_same(make(abreast_argmin, c, 2, true), argmin(x, 2, true));
  expect_same(make(abreast_argmax, c, ABREAST_NONE, false), argmax(x));
  expect_same(make(abreast_std, c, last, false, 0.0), stddev(x, 2));
  expect_same(make(abreast_clip, c, make(abreast_number, 2.0), make(abreast_number, 4.0)),
              clip(x, 2, 4));
  expect_same(make(abreast_expand_dims, c, 1), expand_dims(x, 1));
  expect_same(make(abreast_squeeze, c, Integers{1}), squeeze(x, 1));
  expect_same(make(abreast_moveaxis, c, Integers{0}, last), moveaxis(x, {0}, {2}));
  expect_same(make(abreast_swapaxes, c, 0, 2), swapaxes(x, 0, 2));
  expect_same(make(abreast_dot, c, array_of({1, 2, 3}, {3})), dot(x, arange(1.0, 4.0)));
  expect_same(make(abreast_fftfreq, 5, 0.5), fft::fftfreq(5, 0.5));
  expect_same(make(abreast_rfftfreq, 5, 0.5), fft::rfftfreq(5, 0.5));
  expect_same(make(abreast_abs, make(abreast_rfftn, c, Integers{4}, last, ABREAST_ORTHO)),
              abs(fft::rfft(x, {.n = 4, .norm = fft::Norm::ortho})));

  const abreast_array* const twice[] = {c.get(), c.get()};
  expect_same(make(abreast_stack, abreast_arrays{twice, 2}, 1), stack({x, x}, 1));

  const Handle row = array_of({1, 2}, {2});
  const Handle column = array_of({3, 4, 5}, {3});
  const abreast_array* const vectors[] = {row.get(), column.get()};
  abreast_array* grids[2] = {};
  ASSERT_EQ(abreast_meshgrid({vectors, 2}, true, grids), ABREAST_OK);
  EXPECT_EQ(values_of({grids[0], abreast_free}), (Doubles{1, 2, 1, 2, 1, 2}));
  EXPECT_EQ(values_of({grids[1], abreast_free}), (Doubles{3, 3, 4, 4, 5, 5}));

  const Handle blank = make(abreast_empty, Integers{2, 3}, ABREAST_INT8, ABREAST_COLUMN_MAJOR);
  EXPECT_EQ(abreast_strides(blank.get()).values[1], 2);
  int place = -2;
  EXPECT_EQ(abreast_whereabouts(c.get(), &place), ABREAST_OK);
  EXPECT_GE(place, ABREAST_HOST);
  EXPECT_EQ(abreast_version(), version());
}

TEST(CInterface, ViewsWriteThroughAndIndicesCount) {
  const Handle x = array_of({0, 1, 2, 3, 4, 5}, {2, 3});
  const abreast_selector column[] = {{ABREAST_ELLIPSIS, 0, 0, 0, nullptr},
                                     {ABREAST_INDEX, -1, 0, 0, nullptr}};
  ASSERT_EQ(
      abreast_assign(make(abreast_at, x, &column[0], 2U).get(), make(abreast_number, 0.0).get()),
      ABREAST_OK);
  const Handle twice = make(abreast_zeros, Integers{2}, ABREAST_INT64, ABREAST_ROW_MAJOR);
  const abreast_selector rows = {ABREAST_ARRAY, 0, 0, 0, twice.get()};
  ASSERT_EQ(abreast_scatter_add(x.get(), &rows, 1, make(abreast_number, 1.0).get()), ABREAST_OK);
  EXPECT_EQ(values_of(make(abreast_transpose, x)), (Doubles{2, 3, 3, 4, 2, 0}));
  EXPECT_EQ(values_of(make(abreast_gather, x, &rows, 1U)), (Doubles{2, 3, 2, 2, 3, 2}));

  const Handle edges = make(abreast_linspace, 0.0, 4.0, 3, ABREAST_FLOAT64, true);
  EXPECT_EQ(values_of(make(abreast_histogram, x, edges, nullptr, false)), (Doubles{1, 5}));
  EXPECT_EQ(values_of(make(abreast_bincount, twice, nullptr, 2)), (Doubles{2, 0}));
  abreast_array* places[2] = {};
  ASSERT_EQ(abreast_nonzero(x.get(), places), ABREAST_OK);
  EXPECT_EQ(values_of({places[0], abreast_free}), (Doubles{0, 0, 0, 1, 1}));
  EXPECT_EQ(values_of({places[1], abreast_free}), (Doubles{0, 1, 2, 0, 1}));
}

TEST(CInterface, MemoryIsBorrowedExposedAndSaved) {
  Doubles own = {1, 2, 3, 4};
  const Handle odd =
      make(abreast_borrow, own.data(), ABREAST_FLOAT64, Integers{2}, Integers{2}, true, on_host);
  const Handle squares = make(abreast_square, odd);
  ASSERT_EQ(abreast_assign(odd.get(), squares.get()), ABREAST_OK);
  EXPECT_EQ(own, (Doubles{1, 2, 9, 4}));

  abreast_exposure* exposure = nullptr;
  ASSERT_EQ(abreast_expose(squares.get(), on_host, &exposure), ABREAST_OK);
  static_cast<double*>(abreast_exposed_data(exposure))[0] = 7;
  abreast_exposure_free(exposure);

  const TemporaryFolder folder;
  const std::string path = folder.path() / "x.npy";
  ASSERT_EQ(abreast_save(path.c_str(), squares.get()), ABREAST_OK);
  EXPECT_EQ(values_of(make(abreast_load, path.c_str())), (Doubles{7, 9}));
}

TEST(CInterface, AKeyGoesWhenItsHomeHasAnother) {
  const std::int64_t homes[2] = {};
  int releases = 0;
  const auto keep = [&](int home) {
    return abreast_keep(
        &releases, [](void* count) { ++*static_cast<int*>(count); }, homes + home, 8);
  };
  const abreast_key keys[] = {keep(0), keep(1), keep(0)};
  EXPECT_EQ(abreast_kept(keys[0]), nullptr);
  abreast_drop(keys[0]);
  for (const abreast_key key : {keys[1], keys[2]}) {
    EXPECT_EQ(abreast_kept(key), &releases);
    abreast_drop(key);
    EXPECT_EQ(abreast_kept(key), nullptr);
  }
  EXPECT_EQ(releases, 3);
}

TEST(CInterface, InterpolatesPoints) {
  const Handle knots = array_of({0, 2}, {2});
  const abreast_array* const axes[] = {knots.get()};
  abreast_interpolator* f = nullptr;
  ASSERT_EQ(abreast_interpolator_new({axes, 1}, array_of({1, 7}, {2}).get(), nullptr, nullptr, &f),
            ABREAST_OK);
  EXPECT_EQ(values_of(make(abreast_interpolate, f, array_of({1, 2}, {2, 1}), false)),
            (Doubles{4, 7}));
  EXPECT_EQ(values_of(make(abreast_interpolate, f, array_of({1}, {1}), true)), Doubles{3});
  EXPECT_EQ(abreast_evaluate(f, nullptr), ABREAST_ERROR_VALUE);
  abreast_interpolator_free(f);
}

TEST(CInterface, AKernelRunsOnEachDevice) {
  abreast_kernel_definition definition = {};
  definition.name = "scale";
  definition.cuda =
      R"(extern "C" __global__ void scale(long long, long long count, double* x, double factor) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < count) x[i] *= factor;
  })";
  definition.setup = [](int, void*, void* context, void** state) { return *state = context, 0; };
  definition.context = &definition;
  definition.cpu = [](const abreast_piece* piece, void* context) {
    const double factor = *static_cast<double*>(piece->data[1]);
    for (Index i = 0; i < piece->count; ++i) static_cast<double*>(piece->data[0])[i] *= factor;
    return piece->state == context && factor > 0 ? 0 : 5;
  };
  const Handle x = make(abreast_arange, 0.0, 1000.0, 1.0, ABREAST_FLOAT64);
  const auto scale = [&](double factor) {
    abreast_kernel* kernel = nullptr;
    EXPECT_EQ(abreast_custom_kernel(&definition, &kernel), ABREAST_OK);
    const Handle number = make(abreast_number, factor);
    const abreast_kernel_argument arguments[] = {{ABREAST_UPDATES, x.get(), 0},
                                                 {ABREAST_NUMBER, number.get(), 0}};
    const abreast_status status = abreast_kernel_call(kernel, arguments, 2);
    abreast_kernel_free(kernel);
    return status;
  };
  ASSERT_EQ(scale(2), ABREAST_OK) << abreast_error_message();
  EXPECT_EQ(values_of(x), doubles(arange(0.0, 2000.0, 2.0)));

  abreast_scope* scope = nullptr;
  ASSERT_EQ(abreast_use("cpu", &scope), ABREAST_OK);
  EXPECT_EQ(scale(-1), ABREAST_ERROR_CALLBACK);
  EXPECT_THAT(abreast_error_message(), HasSubstr("returned 5"));
  abreast_scope_free(scope);
}

TEST(CInterface, AGeneratorGivesTheLibrarysNumbers) {
  abreast_generator* generator = nullptr;
  ASSERT_EQ(abreast_generator_new(3, 0, &generator), ABREAST_OK);
  random::Generator twin(3);
  const Integers shape = {5};
  EXPECT_EQ(values_of(make(abreast_uniform, generator, shape, ABREAST_FLOAT32)),
            doubles(twin.uniform({5}, DType::float32)));
  EXPECT_EQ(values_of(make(abreast_normal, generator, shape, ABREAST_FLOAT64)),
            doubles(twin.normal({5})));
  EXPECT_EQ(values_of(make(abreast_exponential, generator, shape, ABREAST_FLOAT64)),
            doubles(twin.exponential({5})));
  EXPECT_EQ(values_of(make(abreast_integers, generator, -9, 9, shape, ABREAST_INT64)),
            doubles(twin.integers(-9, 9, {5})));
  abreast_generator_free(generator);
}

using Names = std::vector<abreast_named>;

abreast_function text(const char* formula) { return {formula, nullptr, nullptr}; }

abreast_model model_of(abreast_function step, const Names& start, const Names& parameters) {
  return {step, start.data(), start.size(), parameters.data(), parameters.size()};
}

/// The variables after three steps of four paths.
std::vector<Doubles> simulated(abreast_function step, const Names& start,
                               const Names& parameters = {}) {
  const abreast_model model = model_of(step, start, parameters);
  const abreast_sampling sampling = {4, 3, 11, false, 0, 0, 0};
  std::vector<abreast_array*> made(start.size());
  if (abreast_simulate(&model, &sampling, {}, made.data()) != ABREAST_OK)
    throw std::runtime_error(abreast_error_message());
  std::vector<Doubles> state;
  state.reserve(made.size());
  for (abreast_array* x : made) state.push_back(values_of({x, abreast_free}));
  return state;
}

TEST(CInterface, TextAndCallbacksDrawAsTheLibraryDoes) {
  const auto step = [](const State& x, const Array&, random::Draws& rng) {
    return State{x[0] + rng.normal(), rng.uniform(), rng.exponential(), rng.integers(2, 50)};
  };
  std::vector<Doubles> expected;
  for (const Array& x : simulate(step, {1.0, 0.0, 0.0, 0}, {.paths = 4, .steps = 3, .seed = 11}))
    expected.push_back(doubles(x));

  const Handle zero = make(abreast_integer, 0);
  const Names start = {
      {"x", 1, nullptr}, {"u", 0, nullptr}, {"e", 0, nullptr}, {"k", 0, zero.get()}};
  EXPECT_EQ(simulated(text("x += normal(); u = uniform(); e = exponential(); k = integers(2, 50)"),
                      start),
            expected);
  const auto callback = [](abreast_moment* now, void*) {
    const abreast_array* x = now->state.values[0];
    EXPECT_TRUE(abreast_is_traced(x));
    abreast_give(now, make(abreast_add, x, make(abreast_draw_normal, now, nullptr)).get());
    abreast_give(now, make(abreast_draw_uniform, now, nullptr).get());
    abreast_give(now, make(abreast_draw_exponential, now, nullptr).get());
    return static_cast<int>(abreast_give(now, make(abreast_draw_integers, now, 2, 50).get()));
  };
  EXPECT_EQ(simulated({nullptr, callback, nullptr}, start), expected);
}

TEST(CInterface, AModelsTextIsReadAsPeopleTypeIt) {
  const Handle x = array_of({0, 1, 2, 5}, {4});
  const Handle rates = array_of({1, 10, 100}, {3});
  const auto after = [&](const char* step) {
    return simulated(text(step), {{"x", 0, x.get()}},
                     {{"rates", 0, rates.get()}, {"h", 0.25, nullptr}})[0];
  };
  for (const char* step :
       {"x = x + 2*rates[i]", "\r\n\tr = rates[i]\r\n\r\n\tx = x + r + r;\r\n   ",
        ";a = 1.0d0; a *= 20D-1;; x += a*rates[i];",
        "# twice\nx = (x +  # once\n rates[i])\n + rates[i]",
        "e = rates[i]; mean = e/sqrt(h); x -= -mean"})
    EXPECT_EQ(after(step), (Doubles{222, 223, 224, 227})) << step;
  EXPECT_EQ(after("x = max(x - 1, 0)"), (Doubles{0, 0, 0, 2}));
  EXPECT_EQ(after("x = max(x) - min(x, axis=0)"), Doubles(4, 0));
  EXPECT_EQ(after("x = x - mean(x)"), (Doubles{-2, -1, 0, 3}));
  EXPECT_EQ(after("x = x > i"), Doubles(4, 0));
  EXPECT_EQ(after("x = 7"), Doubles(4, 7));
  EXPECT_EQ(after("x = interpn([[0, 8]], [0, 4], x[:, None])"), (Doubles{0, 0.125, 0.25, 0.625}));
}

TEST(CInterface, AModelInSinglePrecisionStaysSo) {
  const float third = 1.0F / 3;
  const Handle start = make(abreast_scalar, &third, ABREAST_FLOAT32);
  // The 1e-9 is lost only if the sum is rounded to float32.
  EXPECT_EQ(simulated(text("one = sqrt(h); x += 1e9*((x + one*1e-9) - x)"), {{"x", 0, start.get()}},
                      {{"h", 1, nullptr}})[0],
            Doubles(4, third));
}

TEST(CInterface, MistakesInAModelNameTheirCause) {
  const auto cause = [](const char* step, const char* variable = "spot") -> std::string {
    try {
      simulated(text(step), {{variable, 1, nullptr}}, {{"rate", 1, nullptr}});
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "nothing";
  };
  for (const auto& [step, expected] :
       {std::pair("spot = spot*rat",
                  "'rat' is no variable or parameter of the model; did you mean 'rate'?"),
        {"spto = spot + 1",
         "'spto' is no variable of the model, and is never used; did you mean 'spot'?"},
        {"spot = EXP(spot)", "did you mean 'exp'?"},
        {"spot = t; t = 1", "'t' is no variable"},
        {"rate = 2", "the parameter 'rate' cannot change"},
        {"i = i + 1", "'i' is the number of the step"},
        {"a = 1\r\nspot = (spot + a\r\n", "expected ')'\n  spot = (spot + a\n                  ^"},
        {"spot = spot + 1)", "expected an operator, ';' or a new line"},
        {"spot = 1 spot = 2", "expected an operator, ';' or a new line"},
        {"spot + 1", "expected '='"},
        {"spot = normal(0, 1)", "normal takes only ()"},
        {"spot = 1.5_8", "no kind"},
        {"spot = spot*1j", "complex128"},
        {" ;\n", "no statements"}})
    EXPECT_THAT(cause(step), HasSubstr(expected));
  EXPECT_THAT(cause("i = 1", "i"), HasSubstr("'i' is the number of the step"));
  EXPECT_THAT(cause("rate = 1", "rate"), HasSubstr("'rate' is given twice"));
  EXPECT_THAT(cause("x = 1", "x y"), HasSubstr("'x y' is no name"));
  EXPECT_THAT(cause("x = 1", nullptr), HasSubstr("the name of a variable is NULL"));
  EXPECT_THAT(cause(nullptr), HasSubstr("the step needs either a text or a callback"));
}

TEST(CInterface, ADriverNamesEachDraw) {
  const Names start = {{"a", 0, nullptr}, {"b", 0, nullptr}};
  const abreast_model model = model_of(text("a += normal()/2; b += normal()/2"), start, {});
  const abreast_sampling sampling = {20'000, 4, 1, false, 0, 0, 0};
  const abreast_bsde_options options = {0.25, text("(1, a, b)")};
  abreast_estimation* found = nullptr;
  ASSERT_EQ(abreast_bsde(&model, text("a + 3*b"), text("z2 - z1"), &sampling, &options, &found),
            ABREAST_OK)
      << abreast_error_message();
  EXPECT_NEAR(found->value, 2, 0.15) << found->text;
  abreast_estimation_free(found);

  EXPECT_EQ(abreast_bsde(&model, text("a"), text("z"), &sampling, &options, &found),
            ABREAST_ERROR_VALUE);
  EXPECT_THAT(abreast_error_message(), HasSubstr("'z' is no variable"));
  EXPECT_EQ(abreast_optimal_stopping(&model, text("normal()"), &sampling, nullptr, &found),
            ABREAST_ERROR_VALUE);
  EXPECT_THAT(abreast_error_message(), HasSubstr("only in the step"));
  const abreast_function silent = {nullptr, [](abreast_moment*, void*) { return 0; }, nullptr};
  EXPECT_EQ(abreast_optimal_stopping(&model, silent, &sampling, nullptr, &found),
            ABREAST_ERROR_VALUE);
  EXPECT_THAT(abreast_error_message(), HasSubstr("the payoff must give one result, not 0"));
}

TEST(CInterface, ParticlesTakeDefaultsForNullAndNameMistakes) {
  const Handle x = array_of({0, 0, 2, 0}, {2, 2});
  abreast_array* acceleration = nullptr;
  ASSERT_EQ(
      abreast_gravity(x.get(), make(abreast_number, 8.0).get(), nullptr, &acceleration, nullptr),
      ABREAST_OK);
  EXPECT_NEAR(values_of({acceleration, abreast_free})[0], 2, 1e-13);
  abreast_forces found = {};
  ASSERT_EQ(abreast_lennard_jones(x.get(), {}, nullptr, &found), ABREAST_OK);
  abreast_free(found.force);
  EXPECT_NEAR(found.energy, 4 * (0x1p-12 - 0x1p-6), 1e-14);

  const auto silent = [](const abreast_pair*, void*, abreast_array**, abreast_array**) {
    return 0;
  };
  const abreast_pair_law law = {silent, nullptr, 3};
  EXPECT_EQ(abreast_pairwise(&law, x.get(), {}, {}, &found), ABREAST_ERROR_VALUE);
  EXPECT_STREQ(abreast_error_message(), "abreast_pairwise: the law's force is NULL");

  abreast_state start = {};
  start.position = x.get();
  const abreast_gravity_options stars = abreast_gravity_defaults();
  abreast_simulation* simulation = nullptr;
  EXPECT_EQ(abreast_simulation_new(&start, {&stars, nullptr, nullptr, &law}, &simulation),
            ABREAST_ERROR_VALUE);
  EXPECT_THAT(abreast_error_message(), HasSubstr("exactly one member"));
  ASSERT_EQ(abreast_simulation_new(&start, {&stars, nullptr, nullptr, nullptr}, &simulation),
            ABREAST_OK);
  EXPECT_EQ(abreast_advance_to(simulation, 1, 0.125, 3), ABREAST_OK);
  double time = 0;
  EXPECT_EQ(abreast_simulation_time(simulation, &time), ABREAST_OK);
  EXPECT_EQ(time, 0.375);
  abreast_simulation_free(simulation);
}

TEST(CInterface, ADomainRunsAKernelAmongGhosts) {
  abreast_kernel_definition definition = {};
  definition.name = "gather";
  definition.cuda = R"(extern "C" __global__ void gather(long long, long long count,
      const double* x, double* sums, long long rows, double weight) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    for (long long j = 0; i < count && j < rows; ++j)
      if (fabs(x[4 * i] - x[4 * j]) < 1.5) sums[i] += weight;
  })";
  definition.cpu = [](const abreast_piece* piece, void*) {
    const auto* x = static_cast<double*>(piece->data[0]);
    auto* sums = static_cast<double*>(piece->data[1]);
    for (Index i = piece->offset; i < piece->offset + piece->count; ++i) {
      for (Index j = 0; j < *static_cast<Index*>(piece->data[2]); ++j)
        if (std::abs(x[4 * i] - x[4 * j]) < 1.5) sums[i] += *static_cast<double*>(piece->data[3]);
    }
    return 0;
  };
  abreast_kernel* kernel = nullptr;
  ASSERT_EQ(abreast_custom_kernel(&definition, &kernel), ABREAST_OK);

  const Doubles ring = {3, 0, 1, 0, 4, 0, 0, 0, 5, 0, 2, 0};
  const double periods[] = {6, INFINITY};
  const Handle sums = array_of({0, 1, 2, 3, 4, 5}, {6});
  const Handle weight = make(abreast_number, 10.0);
  const abreast_array* const fields[] = {sums.get()};
  const abreast_array* const numbers[] = {weight.get()};
  abreast_domain* domain = nullptr;
  ASSERT_EQ(abreast_domain_new(kernel, array_of(ring, {6, 2}).get(), {fields, 1}, 1.5, {periods, 2},
                               &domain),
            ABREAST_OK)
      << abreast_error_message();
  for (const auto between : {abreast_domain_refresh, abreast_domain_redistribute}) {
    EXPECT_EQ(abreast_domain_run(domain, kernel, {numbers, 1}), ABREAST_OK);
    EXPECT_EQ(between(domain), ABREAST_OK);
  }
  EXPECT_EQ(values_of(make(abreast_domain_field, domain, 0)), (Doubles{60, 61, 62, 63, 64, 65}));
  EXPECT_EQ(values_of(make(abreast_domain_position, domain)), ring);
  EXPECT_EQ(abreast_domain_run(domain, kernel, {fields, 1}), ABREAST_ERROR_VALUE);

  abreast_holding_list* list = nullptr;
  ASSERT_EQ(abreast_domain_holdings(domain, &list), ABREAST_OK);
  Index held = 0;
  for (const auto* holding : std::span(list->holdings, list->count)) held += holding->particles;
  EXPECT_EQ(held, 6);
  abreast_holding_list_free(list);
  abreast_domain_free(domain);
  abreast_kernel_free(kernel);
}

}  // namespace
}  // namespace abreast::test
