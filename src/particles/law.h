#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "abreast/particles.h"
#include "particles/division.h"
#include "particles/neighbours.h"

namespace abreast::detail {

enum class Traversal : std::uint8_t { all, mutual, tree, lists };

/// A law of kernels/laws.h, as the code that launches it sees it.
struct Law {
  struct Request {
    const Worker& worker;
    Traversal traversal;
    bool measures;  ///< whether a second plane of results is wanted
    double pairs;
  };
  struct Code {
    Program program;
    const void* helper = nullptr;
  };

  std::vector<double> constants;
  double operations = 0;  ///< for a pair
  std::function<Code(const Request&)> code_for;
};

Law law_of(const particles::LennardJones& options);
Law law_of(const particles::Fluid& options, Index dimensions);
/// In the units of the bodies.
Law gravity_law(double softening, DType dtype);

/// Of a traversal for the law of that name.
std::string gpu_source_of(const Law::Request& request, std::string_view law,
                          std::string_view definitions = {});

/// Some particles as a law takes them.
struct Side {
  Place position;
  Place second = {};
  Index count = 0;
};

// These return one or two planes of results.
Block apply_to_all(Worker& worker, const Law& law, const Side& own, const Side& other,
                   bool measures);
/// For the own particles, from those of all members. `division` times the work.
Block apply_across_team(Worker& worker, const Law& law, const Side& own, bool measures,
                        Division& division);
Block apply_to_neighbours(Worker& worker, const Law& law, const Side& own,
                          const Neighbours& neighbours, bool measures);

/// What the own bodies need of a tree, which may be another member's.
struct TreeView {
  Place nodes;
  Place bodies;
  int levels = 0;
};

Block apply_to_trees(Worker& worker, const Law& law, const Side& own, const Block& groups,
                     Index group_count, std::span<const TreeView> trees, bool measures);

}  // namespace abreast::detail
