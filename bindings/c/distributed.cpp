#include "abreast/distributed.h"

#include "translation.h"

using namespace abreast;     // NOLINT(google-build-using-namespace)
using namespace abreast::c;  // NOLINT(google-build-using-namespace)

namespace {

// Not destroyed with their thread, so that a program that stops does not seem to have left.
thread_local distributed::Join* this_threads_join = nullptr;
thread_local distributed::Replicated* this_threads_pause = nullptr;

}  // namespace

abreast_status abreast_join(const int* communicator, const double* share) {
  return guarded(__func__, [&] {
    distributed::JoinOptions options;
    if (communicator != nullptr) options.communicator = *communicator;
    if (share != nullptr) options.share = *share;
    this_threads_join = new distributed::Join(options);
  });
}

abreast_status abreast_leave(const char* cause) {
  return guarded(__func__, [&] {
    delete std::exchange(this_threads_pause, nullptr);
    const std::unique_ptr<distributed::Join> join(std::exchange(this_threads_join, nullptr));
    if (!join) throw Misuse("this thread has not joined");
    join->leave(cause != nullptr ? cause : "");
  });
}

abreast_status abreast_this_rank(abreast_rank* out) {
  return fill(__func__, out, [] {
    const distributed::Join* join = this_threads_join;
    if (join == nullptr) return abreast_rank{0, 1, 0, 0, 0};
    const auto [collectives, messages, bytes] = join->traffic();
    return abreast_rank{join->rank(), join->size(), collectives, messages, bytes};
  });
}

abreast_status abreast_replicated(bool is_on) {
  return guarded(__func__, [&] {
    delete std::exchange(this_threads_pause, nullptr);
    if (is_on) this_threads_pause = new distributed::Replicated;
  });
}

abreast_status abreast_spans(const abreast_array* x, bool* out) {
  return fill(__func__, out, [&] { return distributed::spans(of(x)); });
}
abreast_status abreast_from_local(const abreast_array* rows, abreast_order order,
                                  abreast_array** out) {
  return produce(__func__, out, [&] { return distributed::from_local(of(rows), of(order)); });
}
abreast_status abreast_local_rows(const abreast_array* x, abreast_order order,
                                  abreast_array** out) {
  return produce(__func__, out, [&] { return distributed::local_rows(of(x), of(order)); });
}
abreast_status abreast_first_row(const abreast_array* x, abreast_order order, int64_t* out) {
  return fill(__func__, out, [&] { return distributed::first_row(of(x), of(order)); });
}
abreast_status abreast_replicate(const abreast_array* x, abreast_array** out) {
  return produce(__func__, out, [&] { return distributed::replicate(of(x)); });
}
