#pragma once

#include <memory>
#include <string>

#include "distributed/spread.h"

// Turns a call on arrays that span ranks into this rank's calls on its own parts.
namespace abreast::detail {

/// Throws if the call has no such form.
void record_across(const std::shared_ptr<Ranks>& ranks, Node node);

/// For a node whose indices along an axis of all its ports are independent of each other.
void record_by_parts(const std::shared_ptr<Ranks>& ranks, Node node, std::size_t axis);

void record_reduction_across(const std::shared_ptr<Ranks>& ranks, Node node);

/// As users know it.
std::string name_of(const Node& node);

}  // namespace abreast::detail
