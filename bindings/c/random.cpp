#include "abreast/random.h"

#include "translation.h"

using namespace abreast;     // NOLINT(google-build-using-namespace)
using namespace abreast::c;  // NOLINT(google-build-using-namespace)

struct abreast_generator {  // NOLINT(readability-identifier-naming)
  random::Generator numbers;
};

namespace {

random::Generator& numbers_of(abreast_generator* generator) {
  return required(generator, "the generator")->numbers;
}

}  // namespace

abreast_status abreast_generator_new(uint64_t seed, uint64_t stream, abreast_generator** out) {
  return produce<abreast_generator>(__func__, out, [&] { return random::Generator(seed, stream); });
}
abreast_status abreast_generator_copy(const abreast_generator* generator, abreast_generator** out) {
  return produce<abreast_generator>(__func__, out,
                                    [&] { return *required(generator, "the generator"); });
}
void abreast_generator_free(abreast_generator* generator) { delete generator; }

abreast_status abreast_uniform(abreast_generator* generator, abreast_ints shape,
                               abreast_dtype dtype, abreast_array** out) {
  return produce(__func__, out,
                 [&] { return numbers_of(generator).uniform(of(shape), of(dtype)); });
}
abreast_status abreast_normal(abreast_generator* generator, abreast_ints shape, abreast_dtype dtype,
                              abreast_array** out) {
  return produce(__func__, out, [&] { return numbers_of(generator).normal(of(shape), of(dtype)); });
}
abreast_status abreast_exponential(abreast_generator* generator, abreast_ints shape,
                                   abreast_dtype dtype, abreast_array** out) {
  return produce(__func__, out,
                 [&] { return numbers_of(generator).exponential(of(shape), of(dtype)); });
}
abreast_status abreast_integers(abreast_generator* generator, int64_t low, int64_t high,
                                abreast_ints shape, abreast_dtype dtype, abreast_array** out) {
  return produce(__func__, out,
                 [&] { return numbers_of(generator).integers(low, high, of(shape), of(dtype)); });
}
