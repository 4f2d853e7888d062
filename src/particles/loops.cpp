// Built once for each instruction set, with contraction.

#include "particles/loops.h"

#include "particles/cpu/traversals.h"

namespace abreast::detail {
namespace {

using namespace kernels;  // NOLINT(google-build-using-namespace)

struct InterpretedTerms {
  static constexpr bool has_fields = true;
  static constexpr bool has_cutoff = true;

  template <class T, class V>
  static void of(const LawConstants<T>& law, V r2, const Quad<V>& own, const Quad<V>& other,
                 V& force_over_r, V& energy) {
    const V r = Lanes<V>::sqrt(r2);
    const void* const inputs[] = {&r,       &own.x,   &own.y,   &own.z,  &own.w,
                                  &other.x, &other.y, &other.z, &other.w};
    void* const outputs[] = {&force_over_r, &energy};
    static_cast<const LawInterpreter*>(law.helper)->run(inputs, outputs, lane_count<T>);
    force_over_r /= r;
  }
};

template <class T>
constexpr ParticleLoops loops_for = {
    go_through_cells<T>,
    {go_through_all<T, GravityLaw<T, false>>, go_through_all<T, GravityLaw<T, true>>},
    {go_through_tree<T, GravityLaw<T, false>>, go_through_tree<T, GravityLaw<T, true>>},
    {go_through_lists<T, LennardJonesLaw<T, false>>, go_through_lists<T, LennardJonesLaw<T, true>>},
    go_through_lists<T, FluidLaw<T>>,
    {go_through_all<T, UserLaw<T, false, InterpretedTerms>>,
     go_through_all<T, UserLaw<T, true, InterpretedTerms>>},
    {go_through_lists<T, UserLaw<T, false, InterpretedTerms>>,
     go_through_lists<T, UserLaw<T, true, InterpretedTerms>>}};

}  // namespace

const ParticleLoops ABREAST_PARTICLES[2] = {loops_for<float>, loops_for<double>};

}  // namespace abreast::detail
