// The MPI plug-in. No other file of the library knows of MPI.

#include "devices/transport.h"

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "abreast/error.h"

namespace abreast::detail {
namespace {

/// Before MPI 4, a message counts its elements in an `int`.
constexpr std::size_t longest_message = std::size_t{1} << 30;

bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

void start_mpi() {
  if (has_ended()) throw Error(Error::Kind::value, "join: MPI has been finalised");
  int has_started = 0;
  int level = 0;
  MPI_Initialized(&has_started);
  if (has_started == 0) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    // A rank that has failed must not wait for the others: the launcher then ends them.
    on_exit(
        [](int status, void*) {
          if (status == 0 && !has_ended()) MPI_Finalize();
        },
        nullptr);
  }
  int is_main = 0;
  MPI_Is_thread_main(&is_main);
  MPI_Query_thread(&level);
  if (is_main == 0 && level < MPI_THREAD_SERIALIZED) {
    throw Error(Error::Kind::value,
                "join: only the thread that started MPI may join, unless MPI has the thread level "
                "MPI_THREAD_SERIALIZED or more");
  }
}

/// It has a communicator of its own, so the program's messages never meet ours. Errors are fatal.
class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm given, std::function<void()> at_end) : at_end_(std::move(at_end)) {
    MPI_Comm_dup(given, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
    // MPI_Finalize deletes the attributes of MPI_COMM_SELF before all else.
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &key_, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
  }
  ~MpiTransport() override {
    if (has_ended()) return;
    at_end_ = nullptr;
    MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
    MPI_Comm_free_keyval(&key_);
    MPI_Comm_free(&communicator_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void swap(std::span<const std::byte> out, std::span<std::byte> in) override {
    const int each = static_cast<int>(out.size()) / size_;
    MPI_Ialltoall(out.data(), each, MPI_BYTE, in.data(), each, MPI_BYTE, communicator_,
                  &requests_.emplace_back());
  }
  void send(int to, std::span<const std::byte> bytes) override { post(MPI_Isend, to, bytes); }
  void receive(int from, std::span<std::byte> bytes) override { post(MPI_Irecv, from, bytes); }

  bool is_done() override {
    while (!requests_.empty()) {
      int done = 0;
      MPI_Test(&requests_.back(), &done, MPI_STATUS_IGNORE);
      if (done == 0) return false;
      requests_.pop_back();
    }
    return true;
  }

  void abort() override { MPI_Abort(MPI_COMM_WORLD, 1); }

 private:
  static int on_deletion(MPI_Comm /*communicator*/, int /*key*/, void* self, void* /*extra*/) {
    if (const auto& at_end = static_cast<MpiTransport*>(self)->at_end_) at_end();
    return MPI_SUCCESS;
  }

  /// Messages between two ranks keep their order.
  void post(auto start, int other, auto bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += longest_message) {
      start(bytes.data() + done, static_cast<int>(std::min(longest_message, bytes.size() - done)),
            MPI_BYTE, other, 0, communicator_, &requests_.emplace_back());
    }
  }

  std::function<void()> at_end_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int key_ = MPI_KEYVAL_INVALID;
  std::vector<MPI_Request> requests_;
};

}  // namespace

extern "C" Transport* abreast_mpi_connect(std::optional<int> communicator,
                                          std::function<void()> at_end) {
  start_mpi();
  MPI_Comm given = communicator ? MPI_Comm_f2c(*communicator) : MPI_COMM_WORLD;
  if (given == MPI_COMM_NULL || given == MPI_Comm())
    throw Error(Error::Kind::value, "join: the communicator is null, or is of another MPI library");
  return new MpiTransport(given, std::move(at_end));
}

}  // namespace abreast::detail
