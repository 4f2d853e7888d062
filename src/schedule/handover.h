#pragma once

#include "schedule/experience.h"

// What the placement of one step tells those of others, by way of their arrays.
namespace abreast::detail {

/// Gives the inputs the credit that they earn by this run, and the results the most that an input
/// has. If the inputs have `moved`, their credit is spent.
void pass_on_credit(const Step& step, float earned, bool moved, std::uint32_t era);

/// Notes in the results which form has made them. Those of a step that `ends_plan` ask their first
/// reader for its wish, as no outlook shows it.
void sign_results(const Step& step, std::uint64_t form, bool ends_plan);

/// Tells the makers of the inputs that have asked. No experience may be locked.
void tell_makers(const Step& step, const Wish& wish);

}  // namespace abreast::detail
