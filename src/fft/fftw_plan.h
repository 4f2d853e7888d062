#pragma once

#include <fftw3.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "devices/opening.h"
#include "fft/transform.h"
#include "support/fail.h"
#include "support/lru_cache.h"
#include "support/preparation.h"
#include "support/scope_exit.h"
#include "support/settings.h"

namespace abreast::detail {

// FFTW has one library, and one planner, for each precision.
#define ABREAST_FFTW(Name, RealType, prefix)                                    \
  struct Name {                                                                 \
    using Real = RealType;                                                      \
    using Complex = prefix##complex;                                            \
    using Handle = prefix##plan;                                                \
    static constexpr auto init_threads = prefix##init_threads;                  \
    static constexpr auto make_planner_safe = prefix##make_planner_thread_safe; \
    static constexpr auto set_thread_callback = prefix##threads_set_callback;   \
    static constexpr auto planner_threads = prefix##planner_nthreads;           \
    static constexpr auto set_planner_threads = prefix##plan_with_nthreads;     \
    static constexpr auto plan_complex = prefix##plan_guru64_dft;               \
    static constexpr auto plan_from_real = prefix##plan_guru64_dft_r2c;         \
    static constexpr auto plan_to_real = prefix##plan_guru64_dft_c2r;           \
    static constexpr auto run_complex = prefix##execute_dft;                    \
    static constexpr auto run_from_real = prefix##execute_dft_r2c;              \
    static constexpr auto run_to_real = prefix##execute_dft_c2r;                \
    static constexpr auto alignment_of = prefix##alignment_of;                  \
    static constexpr auto destroy = prefix##destroy_plan;                       \
  }
ABREAST_FFTW(Single, float, fftwf_);
ABREAST_FFTW(Double, double, fftw_);
#undef ABREAST_FFTW

/// The device whose threads FFTW borrows for this thread's plans.
inline thread_local Device* lending_device = nullptr;

/// FFTW's own threads would compete with the pool's, and would be missing after a fork.
inline void run_on_pool(void* (*work)(char*), char* jobs, std::size_t job_size, int count,
                        void* /*unused*/) {
  Device& device = lending_device != nullptr ? *lending_device : default_cpu();
  device.for_each(count, [&](Index i) { work(jobs + i * job_size); });
}

struct PlanKey {
  Transform::Form form;
  int threads = 1;
  bool aligned = true;

  bool operator==(const PlanKey&) const = default;
};

/// FFTW's plan for one transform. An estimated plan is there at once. A measured one is faster, but
/// takes as long to find as hundreds of transforms, so it is made only for a size in heavy use.
template <class Fftw>
class FftwPlan {
 public:
  static std::shared_ptr<FftwPlan> find(const PlanKey& key) {
    static auto* const mutex = new std::mutex;
    static auto* const cache = new LruCache<PlanKey, std::shared_ptr<FftwPlan>, 64>;
    const std::scoped_lock lock(*mutex);
    return cache->find_or_make(key, [&] { return std::make_shared<FftwPlan>(key); });
  }

  explicit FftwPlan(PlanKey key) : transform_(key.form), key_(std::move(key)) {}
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;
  ~FftwPlan() {
    if (estimated_ != nullptr) Fftw::destroy(estimated_);
    if (measured_ != nullptr) Fftw::destroy(measured_);
  }

  /// Counts transforms that are about to run, and measures a plan once they add up to
  /// `worthwhile_bytes`. Returns whether there is a measured plan.
  bool measure_if_worthwhile(Index count, Index worthwhile_bytes) {
    if (measured_ == nullptr && !settings().repeatable) {
      const Index asked = asked_ += count;
      if (asked >= 256 && asked >= worthwhile_bytes / transform_.bytes(0) &&
          !measuring_.test_and_set()) {
        measured_ = make(FFTW_MEASURE);
      }
    }
    return measured_ != nullptr;
  }

  /// Must come before `run`, unless there is a measured plan.
  void estimate() {
    std::call_once(estimating_, [&] { estimated_ = make(FFTW_ESTIMATE); });
  }

  /// A transform to real values overwrites its input.
  void run(Address from, Address to) const {
    const Handle plan = measured_ != nullptr ? measured_.load() : estimated_;
    if (key_.form.kind == Kind::from_real) {
      Fftw::run_from_real(plan, pointer_to<Real>(from), pointer_to<Complex>(to));
    } else if (key_.form.kind == Kind::to_real) {
      Fftw::run_to_real(plan, pointer_to<Complex>(from), pointer_to<Real>(to));
    } else {
      Fftw::run_complex(plan, pointer_to<Complex>(from), pointer_to<Complex>(to));
    }
  }

 private:
  using Kind = Transform::Kind;
  using Real = typename Fftw::Real;
  using Complex = typename Fftw::Complex;
  using Handle = typename Fftw::Handle;

  std::vector<fftw_iodim64> dimensions() const {
    const auto& [kind, single, lengths] = key_.form;
    std::vector<fftw_iodim64> list(lengths.size());
    Index in = 1;
    Index out = 1;
    for (std::size_t axis = lengths.size(); axis-- > 0;) {
      const Index n = lengths[axis];
      const Index halved = axis + 1 == lengths.size() ? n / 2 + 1 : n;
      list[axis] = {n, in, out};
      in *= kind == Kind::to_real ? halved : n;
      out *= kind == Kind::from_real ? halved : n;
    }
    return list;
  }

  Handle make(unsigned flags) const {
    const Preparing preparing;
    // The planner's settings are shared with the rest of the program, so they are put back.
    static auto* const planner = [] {
      Fftw::init_threads();
      Fftw::make_planner_safe();
      Fftw::set_thread_callback(run_on_pool, nullptr);
      return new std::mutex;
    }();
    const std::scoped_lock lock(*planner);
    const ScopeExit restore(
        [before = Fftw::planner_threads()] { Fftw::set_planner_threads(before); });
    Fftw::set_planner_threads(key_.threads);

    // Measuring overwrites its arrays. Estimating only looks at their addresses.
    const bool measures = flags == FFTW_MEASURE;
    const Buffer input = host_memory().allocate(measures ? transform_.bytes(0) : 1);
    const Buffer output = host_memory().allocate(measures ? transform_.bytes(1) : 1);
    const Address from = input.address();
    const Address to = output.address();
    const std::vector<fftw_iodim64> list = dimensions();
    const auto rank = static_cast<int>(list.size());
    if (!key_.aligned) flags |= FFTW_UNALIGNED;
    Handle plan = nullptr;
    if (key_.form.kind == Kind::from_real) {
      plan = Fftw::plan_from_real(rank, list.data(), 0, nullptr, pointer_to<Real>(from),
                                  pointer_to<Complex>(to), flags);
    } else if (key_.form.kind == Kind::to_real) {
      plan = Fftw::plan_to_real(rank, list.data(), 0, nullptr, pointer_to<Complex>(from),
                                pointer_to<Real>(to), flags);
    } else {
      plan = Fftw::plan_complex(
          rank, list.data(), 0, nullptr, pointer_to<Complex>(from), pointer_to<Complex>(to),
          key_.form.kind == Kind::forward ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    }
    if (plan == nullptr) {
      fail(Error::Kind::device, "FFTW has no plan for the lengths {}",
           to_string(key_.form.lengths));
    }
    return plan;
  }

  const Transform transform_;
  const PlanKey key_;
  std::once_flag estimating_;
  Handle estimated_ = nullptr;
  std::atomic<Index> asked_ = 0;
  std::atomic_flag measuring_;
  std::atomic<Handle> measured_ = nullptr;
};

}  // namespace abreast::detail
