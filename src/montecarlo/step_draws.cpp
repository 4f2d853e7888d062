#include "montecarlo/step_draws.h"

#include "abreast/elementwise.h"
#include "montecarlo/blocks.h"
#include "montecarlo/streams.h"

namespace abreast::detail {

void StepDraws::open(Tape& steps_tape, DType default_dtype) {
  steps_tape_ = &steps_tape;
  default_dtype_ = default_dtype;
}

Array StepDraws::take(const Request& request) {
  if (steps_tape_ == nullptr || !Tape::is_open())
    fail(Error::Kind::value, "simulate: the rng of a step draws only inside that step");
  requests_.push_back(request);
  return taken_.emplace_back(steps_tape_->add_input({sampling_.paths}, request.dtype));
}

Array StepDraws::take(Law law, std::optional<DType> dtype) {
  check_drawn_type(law, dtype.value_or(default_dtype_));
  return take({law, dtype.value_or(default_dtype_)});
}

Array StepDraws::integers(std::int64_t low, std::int64_t high) {
  check_drawn_range(low, high);
  return take({.low = low, .high = high});
}

void StepDraws::close() {
  steps_tape_ = nullptr;
  tape_.open();
  inputs_ = {tape_.add_input({sampling_.paths}, DType::int64), tape_.add_input({}, DType::int64)};
  const Array& paths = inputs_[0];
  const Array sources = sampling_.antithetic ? paths >> 1 : paths;
  const std::uint64_t key = key_of(sampling_.seed, sampling_.stream);
  if (!requests_.empty()) note_draws(key, sampling_.first_path);
  Index slots = 0;
  const auto next_blocks = [&] { return random_blocks(key, sources, inputs_[1], slots++); };
  std::optional<Array> half_used;
  for (const auto& [law, dtype, low, high] : requests_) {
    const auto mirrored = [&](const Array& blocks) {
      return sampling_.antithetic ? mirrored_blocks(blocks, paths, law, dtype) : blocks;
    };
    if (dtype == DType::int64) {
      for (std::vector<Array>& list : outputs_)
        list.push_back(draw_integers(mirrored(next_blocks()), low, high));
      continue;
    }
    const bool takes_rest = dtype == DType::float32 && half_used;
    const Array blocks = takes_rest ? *half_used : next_blocks();
    if (dtype == DType::float32) half_used = takes_rest ? std::nullopt : std::optional(blocks);
    const Array pairs = draw_pairs(mirrored(blocks), law, dtype, takes_rest ? 1 : 0);
    outputs_[0].push_back(real(pairs));
    outputs_[1].push_back(imag(pairs));
  }
  tape_.close();
}

}  // namespace abreast::detail
