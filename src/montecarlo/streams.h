#pragma once

#include <cstdint>

namespace abreast::detail {

/// Philox's key. It is the seed itself for the stream 0.
std::uint64_t key_of(std::uint64_t seed, std::uint64_t stream);

/// Says so once if another rank of the job, which this one has not joined, has drawn the same.
void note_draws(std::uint64_t key, std::int64_t first_path);

}  // namespace abreast::detail
