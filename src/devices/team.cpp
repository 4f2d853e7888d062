#include "devices/team.h"

#include <array>
#include <cstring>
#include <ranges>
#include <stdexcept>

#include "devices/kernel.h"
#include "support/fail.h"
#include "support/spin_until.h"

namespace abreast::detail {

void Team::Meeting::abandon() {
  const std::scoped_lock lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

void Team::Meeting::wait_for_all() {
  std::unique_lock lock(mutex_);
  const std::size_t round = round_;
  if (++arrived_ == offers_.size()) {
    arrived_ = 0;
    ++round_;
    changed_.notify_all();
  }
  lock.unlock();
  if (spin_until([&] { return round_ != round; })) return;
  lock.lock();
  changed_.wait(lock, [&] { return round_ != round || abandoned_; });
  if (round_ == round) {
    --arrived_;
    fail(Error::Kind::device, "another device has left the step");
  }
}

// A message has the size of each part, by sender and then by receiver, and then the parts.
void Team::Meeting::trade_with_ranks() {
  constexpr Index word = sizeof(Index);
  std::vector<Buffer> packed;
  std::vector<Ranks::Bytes> messages(members_.size());
  for (auto [theirs, message] : std::views::zip(members_, messages)) {
    if (theirs == here()) continue;
    std::vector<Index> sizes;
    for (const Offer& offer : offers_) {
      for (const Range part : offer.parts.subspan(theirs.begin, theirs.size()))
        sizes.push_back(part.size());
    }
    const Index bytes = std::ranges::fold_left(sizes, Index{0}, std::plus());
    if (bytes == 0) continue;
    const Index heading = std::ssize(sizes) * word;
    const Buffer& buffer = packed.emplace_back(host_memory().allocate(heading + bytes));
    std::memcpy(pointer_to(buffer.address()), sizes.data(), heading);
    Location next = buffer.start() + heading;
    for (const Offer& offer : offers_) {
      for (const Range part : offer.parts.subspan(theirs.begin, theirs.size())) {
        copy_bytes(next, offer.start + part.begin, part.size());
        next = next + part.size();
      }
    }
    message = {pointer_to(buffer.address()), static_cast<std::size_t>(buffer.bytes())};
  }

  Ranks::Received received = ranks_->all_to_all(call_, messages);
  arrivals_ = std::move(received.buffer);
  arrived_parts_.clear();
  for (const auto [theirs, message] : std::views::zip(members_, received.from)) {
    const Index count = theirs.size() * here().size();
    for (Index i = 0, next = message.begin + count * word; i < count; ++i) {
      Index bytes = 0;
      if (!message.empty())
        std::memcpy(&bytes, pointer_to(arrivals_.address() + message.begin + i * word), word);
      arrived_parts_.push_back({next, next + bytes});
      next += bytes;
    }
  }
}

Team::Received Team::exchange(Location data, std::span<const Range> parts, Memory& into) {
  meeting_.offers_[seat_] = {data, parts};
  meeting_.wait_for_all();
  Received received;
  std::exception_ptr error;
  if (meeting_.ranks_ != nullptr) {
    if (seat_ == 0) meeting_.trade_with_ranks();
    meeting_.wait_for_all();
  }
  try {
    const Range here = meeting_.here();
    const auto part_from = [&](Index member) {
      if (!here.contains({member, member + 1})) {
        return std::pair(meeting_.arrivals_.start(),
                         meeting_.arrived_parts_[member * here.size() + seat_]);
      }
      const Meeting::Offer& offer = meeting_.offers_[member - here.begin];
      return std::pair(offer.start, offer.parts[rank()]);
    };
    const auto sent =
        std::views::iota(Index{0}, static_cast<Index>(size())) | std::views::transform(part_from);
    Index total = 0;
    for (const auto& [start, part] : sent) total += part.size();
    received.buffer = into.allocate(total);
    Location next = received.buffer.start();
    for (const auto& [start, part] : sent) {
      copy_bytes(next, start + part.begin, part.size());
      next = next + part.size();
      received.bytes_from.push_back(part.size());
    }
    bytes_received_ += total - parts[rank()].size();
  } catch (...) {
    error = std::current_exception();
  }
  // Even a member that failed must keep its offer alive while the others read it.
  meeting_.wait_for_all();
  if (error) std::rethrow_exception(error);
  return received;
}

Team::Received Team::all_to_all(Location data, std::span<const Index> bytes_to) {
  if (bytes_to.size() != size()) throw std::logic_error("all_to_all needs a size for each member");
  std::vector<Range> parts;
  Index start = 0;
  for (const Index bytes : bytes_to) {
    parts.push_back({start, start + bytes});
    start += bytes;
  }
  return exchange(data, parts, device_.memory());
}

Buffer Team::all_gather(Location data, Index bytes) {
  return exchange(data, std::vector<Range>(size(), {0, bytes}), device_.memory()).buffer;
}

std::vector<std::byte> Team::all_gather(std::span<const std::byte> bytes) {
  if (size() == 1) return {bytes.begin(), bytes.end()};
  const std::vector<Range> parts(size(), {0, std::ssize(bytes)});
  const Buffer all = exchange(on_host(bytes.data()), parts, host_memory()).buffer;
  return {pointer_to(all.address()), pointer_to(all.address() + all.bytes())};
}

void Team::all_reduce(Location data, Index count, DType dtype, Op op) {
  const Buffer all = all_gather(data, count * itemsize(dtype));
  const auto members = static_cast<Index>(size());
  Kernel kernel;
  kernel.code.push_back({.code = Instruction::Code::load, .dtype = dtype});
  kernel.results = {0};
  kernel.reduction = {
      .op = op, .extents = {members}, .inner_rank = 1, .block = Reduction::longest_block_across};
  const Layout input = {dtype, 0, {members, count}, {count, 1}};
  const Layout output = {dtype, 0, {1, count}, {count, 1}};
  const std::array arguments = {Argument{&input, all.start()}, Argument{&output, data}};
  if (count > 0) device_.run(kernel, {.device = device_, .arguments = arguments, .rows = {0, 1}});
}

}  // namespace abreast::detail
