#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "abreast/distributed.h"
#include "devices/ranks.h"
#include "graph/queue.h"
#include "schedule/calibration.h"
#include "support/fail.h"
#include "support/file.h"
#include "support/interpreter.h"
#include "support/settings.h"

namespace abreast::distributed {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

thread_local bool has_joined = false;

Transport::Connect& load_mpi() {
  const std::filesystem::path path = library_folder() / "libabreast_mpi.so";
  if (!exists(path)) fail(Error::Kind::device, "join: this Abreast was built without MPI");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE);
  void* entry = library != nullptr ? dlsym(library, "abreast_mpi_connect") : nullptr;
  if (entry == nullptr) {
    fail(Error::Kind::device, "join: the MPI plug-in did not load: {}",
         dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps the message for each thread
  }
  return *reinterpret_cast<Transport::Connect*>(entry);
}

/// The work to come may be bound by memory or by arithmetic.
double speed_of(DeviceList& list) {
  list.prepare_for(1);
  double speed = 0;
  for (const ListedDevice& listed : list.devices()) {
    Device& device = *listed.device;
    if (device.has_failed()) continue;
    if (!settings().repeatable) calibrate(device);
    const Speeds& speeds = settings().repeatable ? device.described_speeds() : device.speeds();
    speed += std::sqrt(speeds.bandwidth * speeds.float64_rate);
  }
  return speed;
}

std::uint64_t kind_of_devices(const DeviceList& list) {
  Fingerprint kind;
  for (const ListedDevice& listed : list.devices()) {
    kind.add(std::hash<std::string>()(listed.device->model()),
             listed.device->described_speeds().float64_rate);
  }
  return kind.value();
}

Ranks::Terms terms_of(Ranks& ranks, std::optional<double> share) {
  struct Offer {
    double weight;
    Index is_pinned;
    Index capacity;
    std::uint64_t kind;
  };
  std::vector<Offer> offers;
  ranks.prepare([&] {
    if (share && !(*share >= 0 && std::isfinite(*share)))
      fail(Error::Kind::value, "join: a share must be finite and not negative, not {}", *share);
    DeviceList& list = Queue::of_this_thread().devices();
    const double weight = share ? *share : ranks.size() > 1 ? speed_of(list) : 1;
    offers.push_back({weight, share ? 1 : 0, list.least_capacity(), kind_of_devices(list)});
  });
  offers = ranks.gather("join", offers);
  if (std::ranges::contains(offers, share ? 0 : 1, &Offer::is_pinned))
    fail(Error::Kind::value, "join: give each rank a share, or none");
  const double most = std::ranges::max(offers, {}, &Offer::weight).weight;
  if (most == 0) fail(Error::Kind::value, "join: the shares of all ranks are 0");
  // Ranks that measure at once disturb each other, so equal devices all get the best result.
  std::map<std::uint64_t, double> best;
  for (const Offer& offer : offers) best[offer.kind] = std::max(best[offer.kind], offer.weight);

  Ranks::Terms terms = {.are_pinned = share.has_value(),
                        .least_capacity = std::ranges::min(offers, {}, &Offer::capacity).capacity};
  for (const Offer& offer : offers)
    terms.shares.push_back((share ? offer.weight : best[offer.kind]) / most);
  const double total = std::ranges::fold_left(terms.shares, 0.0, std::plus());
  for (double& part : terms.shares) part /= total;
  return terms;
}

}  // namespace

Join::Join(const JoinOptions& options) : exceptions_(std::uncaught_exceptions()) {
  if (has_joined) fail(Error::Kind::value, "join: this thread has joined already");
  const Waiting waiting;
  ranks_ = std::make_shared<Ranks>([&](std::function<void()> at_end) {
    return load_mpi()(options.communicator, std::move(at_end));
  });
  ranks_->agree_on(terms_of(*ranks_, options.share));
  Ranks::of_this_thread() = ranks_;
  has_joined = true;
}

Join::~Join() {
  try {
    leave(std::uncaught_exceptions() > exceptions_ ? "it has left its join by an exception" : "");
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "abreast: %s\n", error.what()));
  }
}

int Join::rank() const { return static_cast<int>(ranks_->rank()); }
int Join::size() const { return static_cast<int>(ranks_->size()); }

Traffic Join::traffic() const { return ranks_->traffic(); }

void Join::leave(const std::string& cause) {
  if (Ranks::of_this_thread() != ranks_) return;
  Ranks::of_this_thread() = nullptr;
  has_joined = false;
  ranks_->leave(cause);
}

Replicated::Replicated() : scope_(std::make_unique<Replicating>()) {}
Replicated::~Replicated() = default;

}  // namespace abreast::distributed
