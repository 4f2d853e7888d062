#include "schedule/execute.h"

#include <bit>
#include <optional>

#include "schedule/room.h"
#include "support/scope_exit.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

Shares piece_of(Shares shares, Index piece, Index pieces) {
  if (pieces == 1) return shares;
  for (Share& share : shares) {
    share.rows = share.rows.piece(piece, divide_up(share.rows.size(), pieces));
  }
  shares.erase_if([](const Share& share) { return share.rows.empty(); });
  return shares;
}

/// Nothing if a device has no room. Later pieces would find none either, so they are left over too.
std::optional<Shares> attempt_in_room(const Step& step, Shares& shares, Index piece, Index pieces,
                                      const Placement& placement, Leftover& leftover,
                                      Journal* journal) try {
  const Room room(step, shares, placement.destinations);
  return attempt(step, piece_of(shares, piece, pieces), placement, leftover, journal, piece > 0);
} catch (const Room::Refusal& refusal) {
  if (step.task->teamwork() == Teamwork::all_devices) throw;
  leftover.note_too_small(*refusal.device, std::current_exception());
  for (const Share& share : shares) {
    const Range first = share.rows.piece(piece, divide_up(share.rows.size(), pieces));
    leftover.rows.add({first.begin, share.rows.end});
  }
  return std::nullopt;
}

void fetch_for_journal(Memory& memory, Storage& storage, Range bytes, Journal& journal) {
  auto* gpu = dynamic_cast<Device*>(&memory);
  Outcome outcome = {{gpu != nullptr ? gpu : &default_cpu(), {}}};
  Device& device = *outcome.share.device;
  const Occasion occasion = {
      nullptr, std::bit_floor<std::uint64_t>(bytes.size()), {&outcome.share, 1}};
  const auto least =
      bytes.size() < MiB ? Journal::Interest::times : Journal::Interest::large_copies;
  std::shared_ptr<Moments> moments;
  if (journal.interest_in(occasion) >= least) {
    // The wait for the work that makes the bytes is no part of the copy.
    for (Memory* source : storage.memories()) source->examine();
    outcome.moments = moments = std::make_shared<Moments>();
    moments->before_fetch = device.now();
  }
  outcome.bytes_moved = storage.fetch(memory, bytes, Storage::Sources::any);
  if (moments) moments->after_delivery = device.now();
  if (outcome.bytes_moved > 0) journal.add(occasion, {&outcome, 1});
}

}  // namespace

Index execute(const Step& step, Placement& placement, Index piece, Index pieces, Leftover& leftover,
              Journal* journal) {
  std::optional<Shares> to_stream =
      attempt_in_room(step, placement.shares, piece, pieces, placement, leftover, journal);
  if (!to_stream) return pieces;
  if (!to_stream->empty()) attempt_in_room(step, *to_stream, 0, 1, placement, leftover, journal);
  return piece + 1;
}

void free_dead_arrays(const Step& step) {
  for (const Use& use : step.uses) {
    if (use.last) use.storage->discard();
  }
}

void visit_in(Memory& memory, Storage& storage, Range bytes, Access access, Journal* journal,
              FunctionRef<void(std::byte*)> visit) {
  memory.require_alive();
  storage.pin();
  const ScopeExit unpin([&] { storage.unpin(); });
  storage.reserve(memory, bytes);
  const Storage::Claim claim = {bytes, access == Access::read ? Range() : bytes};
  storage.claim(claim);
  const ScopeExit release([&] { storage.release(claim); });
  if (access != Access::write) {
    const bool is_news = journal != nullptr && storage.valid_bytes(memory, bytes) < bytes.size();
    if (is_news) fetch_for_journal(memory, storage, bytes, *journal);
    if (!is_news) storage.fetch(memory, bytes, Storage::Sources::any);
  }
  visit(pointer_to(storage.origin(memory).address));
  if (access != Access::read) {
    storage.commit(memory, bytes, /*also_on_host=*/false);
    storage.hints().clear_credit();
  }
  if (access != Access::write && &memory == &host_memory() && 2 * bytes.size() >= storage.bytes()) {
    if (const std::uint64_t form = storage.hints().maker.exchange(0))
      Experience::note_host_read(form);
  }
}

}  // namespace abreast::detail
