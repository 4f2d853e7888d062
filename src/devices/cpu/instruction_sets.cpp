#include "devices/cpu/tile_loops.h"

namespace abreast::detail {

// tile_loops.cpp is built once for each of these.
extern const TileLoops baseline_loops;
#ifdef __x86_64__
extern const TileLoops avx2_loops;
extern const TileLoops avx512_loops;
#endif

std::vector<const TileLoops*> supported_tile_loops() {
  std::vector<const TileLoops*> sets;
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    sets.push_back(&avx512_loops);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(&avx2_loops);
#endif
  sets.push_back(&baseline_loops);
  return sets;
}

const TileLoops& tile_loops() {
  static const TileLoops* const widest = supported_tile_loops().front();
  return *widest;
}

}  // namespace abreast::detail
