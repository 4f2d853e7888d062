#pragma once

// The C interface, which keeps to C99. Each function is the C++ one of the same name: see
// docs/c.md.
//
// A function that returns a status writes its last parameters only if it succeeds. What it writes
// there is yours to free. It never takes over a handle that you pass.

// NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Errors

typedef enum abreast_status {
  ABREAST_OK = 0,
  ABREAST_ERROR_VALUE = 1,     ///< a shape, axis, device list or pointer that is not valid
  ABREAST_ERROR_TYPE = 2,      ///< a dtype that the operation does not take
  ABREAST_ERROR_OVERFLOW = 3,  ///< a number that its dtype does not hold
  ABREAST_ERROR_INDEX = 4,     ///< an index out of range
  ABREAST_ERROR_LINALG = 5,    ///< a singular matrix
  ABREAST_ERROR_MEMORY = 6,    ///< no memory left
  ABREAST_ERROR_DEVICE = 7,    ///< a device that cannot be used
  ABREAST_ERROR_FILE = 8,      ///< a file that cannot be read or written
  ABREAST_ERROR_CALLBACK = 9,  ///< a function of yours returned something other than 0
  ABREAST_ERROR_OTHER = 10
} abreast_status;

/// Why this thread's last failed call failed. It lasts until the thread's next failure.
const char* abreast_error_message(void);

// Values

typedef enum abreast_dtype {
  ABREAST_BOOL = 0,
  ABREAST_INT8 = 1,
  ABREAST_INT16 = 2,
  ABREAST_INT32 = 3,
  ABREAST_INT64 = 4,
  ABREAST_UINT8 = 5,
  ABREAST_UINT16 = 6,
  ABREAST_UINT32 = 7,
  ABREAST_UINT64 = 8,
  ABREAST_FLOAT32 = 9,
  ABREAST_FLOAT64 = 10,
  ABREAST_COMPLEX64 = 11,
  ABREAST_COMPLEX128 = 12
} abreast_dtype;

typedef enum abreast_order { ABREAST_ROW_MAJOR = 0, ABREAST_COLUMN_MAJOR = 1 } abreast_order;

/// A shape, strides or axes.
typedef struct abreast_ints {
  const int64_t* values;
  size_t count;
} abreast_ints;

/// `ABREAST_INTS(512, 512)`. These two macros are for C alone.
#define ABREAST_INTS(...) \
  ((abreast_ints){(int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})
/// All axes, the default ones, or the shape with no axes. An empty list that is not null names no
/// axis.
#define ABREAST_NO_INTS ((abreast_ints){NULL, 0})

/// For a bound of a slice that is left out, or the axis of argmin, argmax, concat or a running
/// total.
#define ABREAST_NONE INT64_MIN

/// An array, or a number, which counts as an array with no axes.
typedef struct abreast_array abreast_array;

typedef struct abreast_arrays {
  const abreast_array* const* values;
  size_t count;
} abreast_arrays;

/// Frees the handle, which may be null. Work that was recorded with it still runs.
void abreast_free(abreast_array* x);

// For languages whose compilers may finalise a value twice, or not at all. `abreast_keep` takes
// over a handle. Once its key is dropped, that finds null, as does a key of zeros. `home` is the
// block of the heap in which the key will live. The key is also dropped if a later call finds that
// this block has been freed, or has another key.
typedef struct abreast_key {
  void* slot;
  uint64_t serial;
} abreast_key;
abreast_key abreast_keep(void* handle, void (*release)(void*), const void* home, size_t home_bytes);
void* abreast_kept(abreast_key key);
void abreast_drop(abreast_key key);

// These take a handle that is not null. Shapes and strides last as long as it does.
abreast_dtype abreast_dtype_of(const abreast_array* x);
abreast_ints abreast_shape(const abreast_array* x);
/// In elements.
abreast_ints abreast_strides(const abreast_array* x);
int64_t abreast_size(const abreast_array* x);
bool abreast_is_writable(const abreast_array* x);
bool abreast_is_contiguous(const abreast_array* x, abreast_order order);
/// The same for all views of one storage, and different for others. Null for a number.
const void* abreast_storage_of(const abreast_array* x);
/// Whether `x` stands for a value in the step of a simulation, and so cannot be read.
bool abreast_is_traced(const abreast_array* x);

// Creation

// A number of these two takes the precision of the array that it meets.
abreast_status abreast_number(double value, abreast_array** out);
abreast_status abreast_integer(int64_t value, abreast_array** out);
/// A number that counts as an array of its dtype does.
abreast_status abreast_scalar(const void* value, abreast_dtype dtype, abreast_array** out);

/// Copies from host memory.
abreast_status abreast_asarray(const void* data, abreast_dtype dtype, abreast_ints shape,
                               abreast_order order, abreast_array** out);
abreast_status abreast_empty(abreast_ints shape, abreast_dtype dtype, abreast_order order,
                             abreast_array** out);
abreast_status abreast_zeros(abreast_ints shape, abreast_dtype dtype, abreast_order order,
                             abreast_array** out);
abreast_status abreast_ones(abreast_ints shape, abreast_dtype dtype, abreast_order order,
                            abreast_array** out);
abreast_status abreast_full(abreast_ints shape, double value, abreast_dtype dtype,
                            abreast_order order, abreast_array** out);
abreast_status abreast_arange(double start, double stop, double step, abreast_dtype dtype,
                              abreast_array** out);
abreast_status abreast_linspace(double start, double stop, int64_t count, abreast_dtype dtype,
                                bool endpoint, abreast_array** out);
abreast_status abreast_eye(int64_t rows, int64_t columns, int64_t diagonal, abreast_dtype dtype,
                           abreast_array** out);
abreast_status abreast_copy(const abreast_array* x, abreast_order order, abreast_array** out);
abreast_status abreast_astype(const abreast_array* x, abreast_dtype dtype, abreast_array** out);

// Reading, and files

/// Waits for `x`, and writes its elements, converted to `dtype`, to host memory.
abreast_status abreast_copy_to(const abreast_array* x, abreast_dtype dtype, abreast_order order,
                               void* destination);
/// The one element of a real array.
abreast_status abreast_item(const abreast_array* x, double* out);
abreast_status abreast_load(const char* path, abreast_array** out);
abreast_status abreast_save(const char* path, const abreast_array* x);

// Views

/// Another handle of the same elements.
abreast_status abreast_share(const abreast_array* x, abreast_array** out);
abreast_status abreast_reshape(const abreast_array* x, abreast_ints shape, abreast_order order,
                               abreast_array** out);
abreast_status abreast_permute_dims(const abreast_array* x, abreast_ints axes, abreast_array** out);
abreast_status abreast_moveaxis(const abreast_array* x, abreast_ints from, abreast_ints to,
                                abreast_array** out);
abreast_status abreast_swapaxes(const abreast_array* x, int64_t first, int64_t second,
                                abreast_array** out);
abreast_status abreast_transpose(const abreast_array* x, abreast_array** out);
abreast_status abreast_matrix_transpose(const abreast_array* x, abreast_array** out);
abreast_status abreast_expand_dims(const abreast_array* x, int64_t axis, abreast_array** out);
abreast_status abreast_squeeze(const abreast_array* x, abreast_ints axes, abreast_array** out);
abreast_status abreast_flip(const abreast_array* x, abreast_ints axes, abreast_array** out);
abreast_status abreast_broadcast_to(const abreast_array* x, abreast_ints shape,
                                    abreast_array** out);

// Indexing

typedef enum abreast_selector_kind {
  ABREAST_INDEX = 0,  ///< `start`
  ABREAST_SLICE = 1,  ///< `start:stop:step`
  ABREAST_NEWAXIS = 2,
  ABREAST_ELLIPSIS = 3,
  ABREAST_ARRAY = 4  ///< integers or a mask
} abreast_selector_kind;

typedef struct abreast_selector {
  abreast_selector_kind kind;
  int64_t start, stop, step;
  const abreast_array* array;
} abreast_selector;

/// The view `x[selectors]`, which cannot hold arrays.
abreast_status abreast_at(const abreast_array* x, const abreast_selector* selectors, size_t count,
                          abreast_array** out);
/// A copy of `x[selectors]`.
abreast_status abreast_gather(const abreast_array* x, const abreast_selector* selectors,
                              size_t count, abreast_array** out);
abreast_status abreast_scatter(const abreast_array* x, const abreast_selector* selectors,
                               size_t count, const abreast_array* values);
abreast_status abreast_scatter_add(const abreast_array* x, const abreast_selector* selectors,
                                   size_t count, const abreast_array* values);
/// Writes `source`, broadcast and converted, into the elements of `destination`.
abreast_status abreast_assign(const abreast_array* destination, const abreast_array* source);
abreast_status abreast_take(const abreast_array* x, const abreast_array* indices, int64_t axis,
                            abreast_array** out);
abreast_status abreast_take_along_axis(const abreast_array* x, const abreast_array* indices,
                                       int64_t axis, abreast_array** out);
abreast_status abreast_flatnonzero(const abreast_array* x, abreast_array** out);
/// `out` has room for a handle for each axis.
abreast_status abreast_nonzero(const abreast_array* x, abreast_array** out);

// Joining

abreast_status abreast_concat(abreast_arrays arrays, int64_t axis, abreast_array** out);
abreast_status abreast_stack(abreast_arrays arrays, int64_t axis, abreast_array** out);
abreast_status abreast_roll(const abreast_array* x, abreast_ints shifts, abreast_ints axes,
                            abreast_array** out);
abreast_status abreast_tile(const abreast_array* x, abreast_ints repetitions, abreast_array** out);
/// `out` has room for a handle for each vector.
abreast_status abreast_meshgrid(abreast_arrays vectors, bool cartesian, abreast_array** out);

// A function for each row of elementwise.def: abreast_add(a, b, &out), abreast_sin(a, &out), ...

#define ABREAST_HANDLES_1 const abreast_array* a
#define ABREAST_HANDLES_2 ABREAST_HANDLES_1, const abreast_array* b
#define ABREAST_HANDLES_3 ABREAST_HANDLES_2, const abreast_array* c
#define ABREAST_OP(name, inputs, ...) \
  abreast_status abreast_##name(ABREAST_HANDLES_##inputs, abreast_array** out);
#include "abreast/elementwise.def"
#undef ABREAST_OP

// Along axes

#define ABREAST_REDUCTION(name)                                                           \
  abreast_status abreast_##name(const abreast_array* x, abreast_ints axes, bool keepdims, \
                                abreast_array** out)
ABREAST_REDUCTION(sum);
ABREAST_REDUCTION(prod);
ABREAST_REDUCTION(mean);
ABREAST_REDUCTION(min);
ABREAST_REDUCTION(max);
ABREAST_REDUCTION(nanmin);
ABREAST_REDUCTION(nanmax);
ABREAST_REDUCTION(any);
ABREAST_REDUCTION(all);

abreast_status abreast_var(const abreast_array* x, abreast_ints axes, bool keepdims,
                           double correction, abreast_array** out);
abreast_status abreast_std(const abreast_array* x, abreast_ints axes, bool keepdims,
                           double correction, abreast_array** out);
abreast_status abreast_vector_norm(const abreast_array* x, abreast_ints axes, bool keepdims,
                                   double order, abreast_array** out);
abreast_status abreast_argmin(const abreast_array* x, int64_t axis, bool keepdims,
                              abreast_array** out);
abreast_status abreast_argmax(const abreast_array* x, int64_t axis, bool keepdims,
                              abreast_array** out);
abreast_status abreast_cumulative_sum(const abreast_array* x, int64_t axis, abreast_array** out);
abreast_status abreast_cumulative_prod(const abreast_array* x, int64_t axis, abreast_array** out);
abreast_status abreast_sort(const abreast_array* x, int64_t axis, bool descending,
                            abreast_array** out);
abreast_status abreast_argsort(const abreast_array* x, int64_t axis, bool descending,
                               abreast_array** out);

// Counting. Weights may be null.

abreast_status abreast_bincount(const abreast_array* x, const abreast_array* weights,
                                int64_t minlength, abreast_array** out);
/// The counts between ascending `edges`.
abreast_status abreast_histogram(const abreast_array* x, const abreast_array* edges,
                                 const abreast_array* weights, bool density, abreast_array** out);

// Fourier transforms. `lengths` and `axes` may be ABREAST_NO_INTS. One axis gives `fft`, and two
// give `fft2`.

typedef enum abreast_norm {
  ABREAST_BACKWARD = 0,
  ABREAST_ORTHO = 1,
  ABREAST_FORWARD = 2
} abreast_norm;

#define ABREAST_TRANSFORM(name)                                                                  \
  abreast_status abreast_##name(const abreast_array* x, abreast_ints lengths, abreast_ints axes, \
                                abreast_norm norm, abreast_array** out)
ABREAST_TRANSFORM(fftn);
ABREAST_TRANSFORM(ifftn);
ABREAST_TRANSFORM(rfftn);
ABREAST_TRANSFORM(irfftn);

abreast_status abreast_fftshift(const abreast_array* x, abreast_ints axes, abreast_array** out);
abreast_status abreast_ifftshift(const abreast_array* x, abreast_ints axes, abreast_array** out);
abreast_status abreast_fftfreq(int64_t n, double spacing, abreast_array** out);
abreast_status abreast_rfftfreq(int64_t n, double spacing, abreast_array** out);

// Linear algebra

abreast_status abreast_matmul(const abreast_array* a, const abreast_array* b, abreast_array** out);
abreast_status abreast_dot(const abreast_array* a, const abreast_array* b, abreast_array** out);
abreast_status abreast_solve(const abreast_array* a, const abreast_array* b, abreast_array** out);
abreast_status abreast_regress(abreast_arrays vectors, const abreast_array* values,
                               abreast_array** out);

// Interpolation

typedef struct abreast_interpolator abreast_interpolator;

/// `method` and `outside` are names, or null for "linear" and "error".
abreast_status abreast_interpolator_new(abreast_arrays axes, const abreast_array* values,
                                        const char* method, const char* outside,
                                        abreast_interpolator** out);
/// Another handle of the same table.
abreast_status abreast_interpolator_share(const abreast_interpolator* f,
                                          abreast_interpolator** out);
void abreast_interpolator_free(abreast_interpolator* f);
abreast_status abreast_set_values(const abreast_interpolator* f, const abreast_array* values);

/// For points of the shape (..., dims).
abreast_status abreast_interpolate(const abreast_interpolator* f, const abreast_array* points,
                                   bool gradients, abreast_array** out);
abreast_status abreast_interpolate_coordinates(const abreast_interpolator* f,
                                               abreast_arrays coordinates, bool gradients,
                                               abreast_array** out);

/// The value at one point. A call that fails gives NaN, and the first one's error waits for
/// `abreast_interpolator_check`.
double abreast_interpolate_one(const abreast_interpolator* f, const double* point, size_t dims);
/// Returns that error, and forgets it.
abreast_status abreast_interpolator_check(const abreast_interpolator* f);

/// Row-major arrays in host memory, with their sizes in elements.
typedef struct abreast_batch {
  const void* points;
  int64_t points_size;
  void* results;
  int64_t results_size;
  abreast_dtype dtype;
  bool gradients;
} abreast_batch;

abreast_status abreast_evaluate(const abreast_interpolator* f, const abreast_batch* batch);

typedef struct abreast_submitted abreast_submitted;
abreast_status abreast_submit(const abreast_interpolator* f, const abreast_batch* batch,
                              abreast_submitted** out);
abreast_status abreast_collect(abreast_submitted* submitted);
void abreast_submitted_free(abreast_submitted* submitted);

// Searching. A tolerance of 0 stands for the default.

/// It writes a new handle, which the library frees, and returns 0.
typedef int (*abreast_objective)(const abreast_array* x, void* context, abreast_array** y);

/// `out` has room for two handles: the places, and the values there.
abreast_status abreast_maximize(abreast_objective objective, void* context,
                                const abreast_array* lower, const abreast_array* upper,
                                double tolerance, abreast_array** out);
abreast_status abreast_find_root(abreast_objective objective, void* context,
                                 const abreast_array* lower, const abreast_array* upper,
                                 double tolerance, abreast_array** out);

// Random numbers

typedef struct abreast_generator abreast_generator;
abreast_status abreast_generator_new(uint64_t seed, uint64_t stream, abreast_generator** out);
/// The copy repeats the draws of its original.
abreast_status abreast_generator_copy(const abreast_generator* generator, abreast_generator** out);
void abreast_generator_free(abreast_generator* generator);

abreast_status abreast_uniform(abreast_generator* generator, abreast_ints shape,
                               abreast_dtype dtype, abreast_array** out);
abreast_status abreast_normal(abreast_generator* generator, abreast_ints shape, abreast_dtype dtype,
                              abreast_array** out);
abreast_status abreast_exponential(abreast_generator* generator, abreast_ints shape,
                                   abreast_dtype dtype, abreast_array** out);
abreast_status abreast_integers(abreast_generator* generator, int64_t low, int64_t high,
                                abreast_ints shape, abreast_dtype dtype, abreast_array** out);

// Monte Carlo. Members and options that are 0 or null have their defaults.

/// What a function of a model is called with. It and its handles last for that call.
typedef struct abreast_moment {
  abreast_arrays state;
  const abreast_array* i;
  // For a driver.
  const abreast_array* y;
  abreast_arrays z;
} abreast_moment;

/// Adds `result` to what the function returns. A step gives one for each variable, in order.
abreast_status abreast_give(abreast_moment* now, const abreast_array* result);

// In a step, one number for each path. `dtype` may be null.
abreast_status abreast_draw_uniform(abreast_moment* now, const abreast_dtype* dtype,
                                    abreast_array** out);
abreast_status abreast_draw_normal(abreast_moment* now, const abreast_dtype* dtype,
                                   abreast_array** out);
abreast_status abreast_draw_exponential(abreast_moment* now, const abreast_dtype* dtype,
                                        abreast_array** out);
abreast_status abreast_draw_integers(abreast_moment* now, int64_t low, int64_t high,
                                     abreast_array** out);

/// A step, payoff, basis or driver: either the text of docs/models.md, or a callback.
typedef struct abreast_function {
  const char* text;
  int (*callback)(abreast_moment* now, void* context);
  void* context;
} abreast_function;

/// Its value is `array`, or if that is null, `number`. Only text needs the name.
typedef struct abreast_named {
  const char* name;
  double number;
  const abreast_array* array;
} abreast_named;

typedef struct abreast_model {
  abreast_function step;
  const abreast_named* start;
  size_t start_count;
  const abreast_named* parameters;
  size_t parameter_count;
} abreast_model;

typedef struct abreast_sampling {
  int64_t paths, steps;
  uint64_t seed;
  bool antithetic;
  int64_t replicas, first_path;
  uint64_t stream;
} abreast_sampling;

/// `out` has room for a state, which is a handle for each variable. Unless `record` is
/// ABREAST_NO_INTS, it has room for one state after another, one for each number of steps.
abreast_status abreast_simulate(const abreast_model* model, const abreast_sampling* sampling,
                                abreast_ints record, abreast_array** out);

typedef struct abreast_estimation {
  const char* text;  ///< a sentence for people
  double value, standard_error, low, high, confidence;
  int64_t samples, groups, failed;
} abreast_estimation;
void abreast_estimation_free(abreast_estimation* estimation);

typedef struct abreast_control {
  const abreast_array* samples;
  double mean;
} abreast_control;

typedef struct abreast_estimate_options {
  const abreast_control* controls;
  size_t control_count;
  double confidence;
  int64_t group;
} abreast_estimate_options;

abreast_status abreast_estimate(const abreast_array* samples,
                                const abreast_estimate_options* options, abreast_estimation** out);

typedef struct abreast_stopping_options {
  double discount;
  abreast_function basis;
  bool same_paths;  ///< the opposite of `fresh_paths`
} abreast_stopping_options;

abreast_status abreast_optimal_stopping(const abreast_model* model, abreast_function payoff,
                                        const abreast_sampling* sampling,
                                        const abreast_stopping_options* options,
                                        abreast_estimation** out);

typedef struct abreast_bsde_options {
  double dt;  ///< has no default
  abreast_function basis;
} abreast_bsde_options;

abreast_status abreast_bsde(const abreast_model* model, abreast_function terminal,
                            abreast_function driver, const abreast_sampling* sampling,
                            const abreast_bsde_options* options, abreast_estimation** out);

// Your own memory

/// Instead of the number of a GPU.
#define ABREAST_HOST (-1)

typedef struct abreast_place {
  int gpu;
  /// Whether your code uses the memory in `stream`, a `cudaStream_t`, so that the host need not
  /// wait.
  bool has_stream;
  void* stream;
} abreast_place;

/// An array over that memory, which must outlive it and its views. Without `strides` it is
/// row-major.
abreast_status abreast_borrow(void* first, abreast_dtype dtype, abreast_ints shape,
                              abreast_ints strides, bool writable, abreast_place place,
                              abreast_array** out);

/// While it lives, your code may use an array's elements, by `abreast_strides`.
typedef struct abreast_exposure abreast_exposure;
abreast_status abreast_expose(const abreast_array* x, abreast_place place, abreast_exposure** out);
void* abreast_exposed_data(const abreast_exposure* exposure);
void abreast_exposure_free(abreast_exposure* exposure);

/// The GPU, or ABREAST_HOST, on which `x` can be exposed with no copy.
abreast_status abreast_whereabouts(const abreast_array* x, int* out);
abreast_status abreast_wait_for_gpu(int gpu);

// Your own kernels

typedef enum abreast_role {
  ABREAST_READS = 0,
  ABREAST_READS_ALL = 1,
  ABREAST_WRITES = 2,
  ABREAST_UPDATES = 3,
  ABREAST_ACCUMULATES = 4,
  ABREAST_NUMBER = 5
} abreast_role;

typedef struct abreast_kernel_argument {
  abreast_role role;
  const abreast_array* value;
  int64_t halo;
} abreast_kernel_argument;

/// Some rows of a call.
typedef struct abreast_piece {
  int64_t offset;
  int64_t count;
  void* const* data;  ///< for each argument, the first element that this piece may touch
  int gpu;
  void* stream;
  void* state;  ///< what `setup` made for this device
} abreast_piece;

/// Members that are 0 are left out, or have their defaults. Callbacks return 0 if they succeed.
typedef struct abreast_kernel_definition {
  const char* name;
  int (*cpu)(const abreast_piece* piece, void* context);
  const char* cuda;
  int (*launch)(const abreast_piece* piece, void* context);
  int (*setup)(int gpu, void* stream, void* context, void** state);
  void (*free_state)(void* state);
  void* context;
  bool on_one_thread;
  int block;
  bool per_element;
} abreast_kernel_definition;

typedef struct abreast_kernel abreast_kernel;
abreast_status abreast_custom_kernel(const abreast_kernel_definition* definition,
                                     abreast_kernel** out);
abreast_status abreast_kernel_call(const abreast_kernel* kernel,
                                   const abreast_kernel_argument* arguments, size_t count);
void abreast_kernel_free(abreast_kernel* kernel);

// Particles. Options are taken as they stand, since 0 is a valid value of several: start from the
// defaults, or pass null for them.

/// The periods of a box, or a vector.
typedef struct abreast_reals {
  const double* values;
  size_t count;
} abreast_reals;

/// `ABREAST_REALS(0, -9.81)`. These two macros are for C alone.
#define ABREAST_REALS(...) \
  ((abreast_reals){(double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)})
#define ABREAST_OPEN_SPACE ((abreast_reals){NULL, 0})

typedef struct abreast_gravity_options {
  double softening;
  const char* method;  ///< "auto", "all_pairs" or "tree"
  double tolerance, constant;
} abreast_gravity_options;
abreast_gravity_options abreast_gravity_defaults(void);

typedef struct abreast_lennard_jones_options {
  double cutoff, epsilon, sigma;
  bool shifted;
} abreast_lennard_jones_options;
abreast_lennard_jones_options abreast_lennard_jones_defaults(void);

typedef struct abreast_fluid_options {
  double smoothing_length, sound_speed;  ///< have no defaults
  double rest_density, viscosity, diffusion;
  abreast_reals gravity;
} abreast_fluid_options;
abreast_fluid_options abreast_fluid_defaults(void);

/// What a law is called with. It and its handles last for that call.
typedef struct abreast_pair {
  const abreast_array* r;
  abreast_arrays own, other;
} abreast_pair;

typedef struct abreast_pair_law {
  /// It writes new handles, which the library frees, and returns 0. It may leave out the energy.
  int (*callback)(const abreast_pair* pair, void* context, abreast_array** force,
                  abreast_array** energy);
  void* context;
  double cutoff;  ///< INFINITY for none
} abreast_pair_law;

/// `potential` may be null, which saves time.
abreast_status abreast_gravity(const abreast_array* position, const abreast_array* mass,
                               const abreast_gravity_options* options, abreast_array** acceleration,
                               abreast_array** potential);

typedef struct abreast_forces {
  abreast_array* force;  ///< yours to free
  double energy, virial;
} abreast_forces;

abreast_status abreast_lennard_jones(const abreast_array* position, abreast_reals box,
                                     const abreast_lennard_jones_options* options,
                                     abreast_forces* out);
abreast_status abreast_pairwise(const abreast_pair_law* law, const abreast_array* position,
                                abreast_reals box, abreast_arrays fields, abreast_forces* out);

/// Exactly one member is not null.
typedef struct abreast_interaction {
  const abreast_gravity_options* gravity;
  const abreast_lennard_jones_options* lennard_jones;
  const abreast_fluid_options* fluid;
  const abreast_pair_law* pairwise;
} abreast_interaction;

/// Only the position is needed.
typedef struct abreast_state {
  const abreast_array *position, *velocity, *mass, *id, *density, *wall;
  abreast_arrays fields;
  abreast_reals box;
  double time;
  int64_t step;
} abreast_state;
/// Frees one that `abreast_simulation_state` has made, with its handles.
void abreast_state_free(abreast_state* state);

typedef struct abreast_diagnostics {
  double kinetic, potential, energy, virial;
  double momentum[3];  ///< in a plane, the last is 0
} abreast_diagnostics;

typedef struct abreast_holding {
  const char* device;
  int64_t particles, ghosts;
} abreast_holding;

typedef struct abreast_holding_list {
  const abreast_holding* const* holdings;
  size_t count;
} abreast_holding_list;
void abreast_holding_list_free(abreast_holding_list* list);

typedef struct abreast_simulation abreast_simulation;

/// It keeps no pointer that you pass, and calls a law only before it returns.
abreast_status abreast_simulation_new(const abreast_state* start, abreast_interaction interaction,
                                      abreast_simulation** out);
/// Another handle of the same particles.
abreast_status abreast_simulation_share(const abreast_simulation* simulation,
                                        abreast_simulation** out);
void abreast_simulation_free(abreast_simulation* simulation);

// With a `dt` of 0, a fluid picks its own steps. `most_steps` may be ABREAST_NONE.
abreast_status abreast_advance(abreast_simulation* simulation, int64_t steps, double dt);
abreast_status abreast_advance_to(abreast_simulation* simulation, double time, double dt,
                                  int64_t most_steps);

abreast_status abreast_simulation_time(const abreast_simulation* simulation, double* out);
abreast_status abreast_simulation_step(const abreast_simulation* simulation, int64_t* out);
abreast_status abreast_simulation_position(const abreast_simulation* simulation,
                                           abreast_array** out);
abreast_status abreast_simulation_velocity(const abreast_simulation* simulation,
                                           abreast_array** out);
abreast_status abreast_simulation_state(const abreast_simulation* simulation, abreast_state** out);
abreast_status abreast_simulation_diagnostics(const abreast_simulation* simulation,
                                              abreast_diagnostics* out);
abreast_status abreast_simulation_holdings(const abreast_simulation* simulation,
                                           abreast_holding_list** out);

/// C++'s `Start`. It owns all that it points to.
typedef struct abreast_problem {
  const abreast_state* state;
  abreast_interaction interaction;
  double dt;
} abreast_problem;
void abreast_problem_free(abreast_problem* problem);

abreast_status abreast_plummer_sphere(int64_t count, uint64_t seed, abreast_dtype dtype,
                                      abreast_problem** out);
abreast_status abreast_fcc_melt(int64_t cells, uint64_t seed, abreast_dtype dtype,
                                abreast_problem** out);
abreast_status abreast_dam_break(int64_t across, int dimensions, abreast_dtype dtype,
                                 abreast_problem** out);

typedef struct abreast_domain abreast_domain;

abreast_status abreast_domain_new(const abreast_kernel* kernel, const abreast_array* position,
                                  abreast_arrays fields, double reach, abreast_reals box,
                                  abreast_domain** out);
/// Another handle of the same particles.
abreast_status abreast_domain_share(const abreast_domain* domain, abreast_domain** out);
void abreast_domain_free(abreast_domain* domain);

/// A piece's `data` points at row 0 of the positions and of each field, and then at the number of
/// their rows and at each of `numbers`.
abreast_status abreast_domain_run(abreast_domain* domain, const abreast_kernel* kernel,
                                  abreast_arrays numbers);
abreast_status abreast_domain_refresh(abreast_domain* domain);
abreast_status abreast_domain_redistribute(abreast_domain* domain);

abreast_status abreast_domain_position(const abreast_domain* domain, abreast_array** out);
abreast_status abreast_domain_field(const abreast_domain* domain, int64_t i, abreast_array** out);
abreast_status abreast_domain_holdings(const abreast_domain* domain, abreast_holding_list** out);

// Arrays that span the ranks of an MPI job. `order` tells which axis is cut: the first or the last.

typedef struct abreast_rank {
  int rank, size;
  int64_t collectives, messages, bytes;  ///< that it has sent to the others
} abreast_rank;

/// This thread's new arrays span the ranks until it leaves. `communicator` points at what
/// MPI_Comm_c2f gives, or is null for all ranks. With no `share`, that follows the measured speed.
abreast_status abreast_join(const int* communicator, const double* share);
/// With a `cause`, the other ranks get that as an error.
abreast_status abreast_leave(const char* cause);
/// Rank 0 of 1 if it has not joined.
abreast_status abreast_this_rank(abreast_rank* out);
/// While it is on, this thread works as if it had not joined.
abreast_status abreast_replicated(bool is_on);

abreast_status abreast_spans(const abreast_array* x, bool* out);
abreast_status abreast_from_local(const abreast_array* rows, abreast_order order,
                                  abreast_array** out);
abreast_status abreast_local_rows(const abreast_array* x, abreast_order order, abreast_array** out);
abreast_status abreast_first_row(const abreast_array* x, abreast_order order, int64_t* out);
abreast_status abreast_replicate(const abreast_array* x, abreast_array** out);

// The runtime. Structs that the library makes may gain members at their end.

const char* abreast_version(void);

typedef struct abreast_device {
  const char* name;
  const char* kind;
  const char* model;
  const char* unusable;  ///< why it cannot be used; empty if it can
  int64_t memory;
  double bandwidth, float32_rate, float64_rate, link_bandwidth, launch_seconds;
} abreast_device;

typedef struct abreast_device_list {
  const abreast_device* const* devices;
  size_t count;
} abreast_device_list;

abreast_status abreast_devices(abreast_device_list** out);
void abreast_device_list_free(abreast_device_list* list);

/// This thread's new work runs on a device list, until that thread frees the scope. If `out` is
/// null, the list stays. Free scopes in reverse order, since each puts back the list before it.
typedef struct abreast_scope abreast_scope;
abreast_status abreast_use(const char* list, abreast_scope** out);
void abreast_scope_free(abreast_scope* scope);

typedef struct abreast_part {
  char device[48];
  int multiprocessors, shared_by;
} abreast_part;

abreast_status abreast_gpu_part(int index, int count, int gpu, abreast_part* out);

abreast_status abreast_start(void);
/// Finishes this thread's work, and returns the first of its errors that was not yet returned.
abreast_status abreast_wait(void);
/// Finishes this thread's work and these arrays, and returns an error that marks one of them.
abreast_status abreast_wait_for(abreast_arrays arrays);

typedef struct abreast_memory {
  int64_t in_use, peak, cached;
} abreast_memory;

/// In bytes, for the device of that name in this thread's list, or if it is null, added up.
abreast_status abreast_memory_use(const char* device, abreast_memory* out);
abreast_status abreast_reset_peak_memory(void);

// Timing and explaining

typedef struct abreast_timing {
  const char* text;     ///< a sentence for people
  const char* devices;  ///< separated by commas
  double first, median, spread, least, most;
  int64_t runs, bytes_moved, first_compiles, first_bytes_moved;
} abreast_timing;

/// Times `call` and the work that it records: `runs` times, or if that is 0 for about `seconds`.
abreast_status abreast_timeit(int (*call)(void* context), void* context, double seconds,
                              int64_t runs, abreast_timing** out);
void abreast_timing_free(abreast_timing* timing);

typedef struct abreast_step_share {
  const char* name;
  int64_t rows, bytes_moved;
  double seconds;
} abreast_step_share;

typedef struct abreast_step {
  const char* name;
  const char* bound;
  double seconds, of_ceiling;
  int64_t runs, timed_runs;
  const abreast_step_share* const* devices;
  size_t device_count;
} abreast_step;

typedef struct abreast_finding {
  const char* kind;
  const char* text;
  double seconds;
} abreast_finding;

typedef struct abreast_report {
  const char* text;  ///< the table and the findings, for people
  double seconds, host_seconds, copy_seconds;
  int64_t launches, compiles, bytes_moved;
  const abreast_step* const* steps;
  size_t step_count;
  const abreast_finding* const* findings;
  size_t finding_count;
} abreast_report;

/// Records this thread's steps until it is freed.
typedef struct abreast_explanation abreast_explanation;
abreast_status abreast_explain(abreast_explanation** out);
void abreast_explanation_free(abreast_explanation* explanation);

/// Finishes this thread's work, and reports all so far.
abreast_status abreast_explanation_report(const abreast_explanation* explanation,
                                          abreast_report** out);
abreast_status abreast_save_trace(const char* path, const abreast_report* report);
void abreast_report_free(abreast_report* report);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size)
