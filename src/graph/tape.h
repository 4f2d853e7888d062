#pragma once

#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "graph/data_check.h"
#include "graph/stand_in.h"

namespace abreast::detail {

/// Calls that are recorded once, to be done many times.
///
/// Its inputs are *traced*: they have no values. While it is open, it takes each call of its thread
/// that uses a traced array, and the results are traced too. All other calls run as usual, and it
/// keeps copies of what it reads of their results. Once closed, any thread may replay it.
class Tape {
 public:
  /// A `look_for` among traced values, which is left to the tape's owner.
  struct Watch {
    Array bad;
    Array culprits;
    Complaint complaint;
  };

  /// The words with which errors speak of what is traced.
  struct Subject {
    std::string_view operation = "simulate";
    std::string_view noun = "a step";
    std::string_view scope = "all paths and steps";
    std::string_view keeping =
        "keep what changes from step to step in an Abreast array, indexed by the step's number";
    std::string_view returning =
        "return the value as a part of the state, and record the steps that you need";
  };

  Tape() = default;
  explicit Tape(const Subject& subject) : subject_(subject) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() { close(); }

  /// Whether this thread has an open one.
  static bool is_open();
  /// Throws unless `view` is traced on this thread's open tape.
  static Tape& of(const View& view);

  /// Only once.
  void open();
  Array add_input(const Shape& shape, DType dtype);
  /// `x`, or a copy of it: a traced array that is all of a storage that is no input or other
  /// output.
  Array add_output(const Array& x);
  void add_watch(Watch watch) { watches_.push_back(std::move(watch)); }
  std::vector<Watch> take_watches() { return std::exchange(watches_, {}); }
  void close();

  /// The calls that some traced arrays depend on, in their order.
  std::vector<const Node*> calls_for(std::span<const Array> outputs) const;
  /// Traced storages count from 0. Nothing for any other view.
  std::optional<std::size_t> number_of(const View& view) const;
  std::size_t number_of_traced(const View& view) const { return numbers_.at(view.storage.get()); }
  /// What the groups of the samples that it reads from outside have in common.
  Index groups_read() const { return groups_read_; }
  std::size_t storage_count() const { return storages_.size(); }

  /// Records those calls afresh, any number of times. The tape must outlive it.
  class Replay {
   public:
    Replay(const Tape& tape, std::span<const Array> inputs, std::span<const Array> outputs);

    /// An array among the `values` for the inputs must be row-major and all of its storage, and is
    /// not changed.
    std::vector<Array> operator()(std::vector<Operand> values) const;

   private:
    const Tape& tape_;
    std::vector<const Node*> calls_;
    std::vector<View> outputs_;
    std::vector<std::size_t> inputs_;
    /// Of each port of the calls, and then of each output.
    std::vector<std::optional<std::size_t>> numbers_;
    std::vector<int> uses_;  ///< of each storage
  };

 private:
  class Marker;
  struct Traced {
    std::shared_ptr<Storage> storage;
    bool is_written = false;
    bool is_taken = false;  ///< as an input or an output
  };

  void add_storage(const View& view);
  void take(Node& node);
  void adopt(const Port& written);
  View kept_copy(const View& view);

  Subject subject_;
  std::uint64_t serial_ = 0;
  std::shared_ptr<Marker> marker_;
  std::vector<Traced> storages_;
  std::unordered_map<const Storage*, std::size_t> numbers_;
  std::vector<Node> nodes_;
  std::vector<Watch> watches_;
  Index groups_read_ = 0;
  /// By the storage, its version, and the bytes.
  std::map<std::tuple<std::shared_ptr<Storage>, std::uint64_t, Index, Index>,
           std::shared_ptr<Storage>>
      copies_;
};

}  // namespace abreast::detail
