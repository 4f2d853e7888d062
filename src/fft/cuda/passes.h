#pragma once

// All passes of a route in one kernel. Only NVRTC compiles this file; route_source.cpp writes the
// `Route` and packs the `Work`.
//
// A block takes a tile of lines through one pass. Planes go through in groups. The blocks of a pass
// follow a few groups behind those of the pass before, and wait for them by counters, so what lies
// between two passes fits a ring of scratch space in the L2 cache. A block waits only for blocks of
// lower numbers, which have started before it.

#include "devices/cuda/traversals.h"
#include "fft/cuda/butterflies.h"

namespace abreast::kernels {

template <int rank>
struct Point {
  int at[rank];
  bool inside;  ///< of all windows so far. If not, `at` is some place that is.
};

/// Along one axis.
struct Move {
  int64 shift;
  int64 extent;
};

template <class Route>
struct Work {
  using Inputs = Operands<Route::slots, Route::constants>;

  Inputs operands;
  Space<Route::batch_rank, Route::slots> batch;
  int64 strides[Route::slots][Route::rank];
  Move moves[Route::moves * Route::rank + 1];
  int64 first_plane;
  int64 planes_of_member;
  int64 planes;
  int64 planes_of_group;
  int64 groups;
  int64 lag;
  int64 ring;
  int64 tiles[Route::passes];  ///< of a group
  const Complex<typename Route::T>* twiddles[Route::rank];
  const Inputs* table;
  Complex<typename Route::T>* scratch;
  uint32* counters;
  uint32* next_counters;  ///< are cleared for the next launch
};

template <int bytes>
struct Bits {
  using Type = Choose<bytes == 4, uint32, Choose<bytes == 8, uint2, uint4>>;
};

/// The arrays of one plane, as the code before, between and after the transforms sees them.
template <class Route>
class Plane {
 public:
  using Place = Point<Route::rank>;

  __forceinline__ Plane(const Work<Route>& work, uint32 plane) : work_(work), in_(work.operands) {
    if constexpr (Route::has_members) {
      in_ = work.table[plane / uint32(work.planes_of_member)];
      plane %= uint32(work.planes_of_member);
    }
    work.batch.add_offsets(uint64(work.first_plane + plane), first_);
  }

  template <class T>
  __forceinline__ T constant(int number) const {
    return in_.template constant<T>(number);
  }
  __forceinline__ int64 position(int slot, Place place) const {
    return in_.start[slot] + first_[slot] + offset(slot, place);
  }
  template <class T>
  __forceinline__ T& element(int slot, Place place, int64 jump = 0) const {
    return (&in_.template element<T>(slot, first_[slot] + jump))[offset(slot, place)];
  }

  // What is touched only once must not push the ring out of the cache.
  template <class T>
  __forceinline__ T load(int slot, Place place) const {
    T& source = element<T>(slot, place);
    if constexpr (sizeof(T) >= 4) {
      if ((Route::touched_once >> slot & 1) != 0) {
        const auto bits = __ldcs(reinterpret_cast<const typename Bits<sizeof(T)>::Type*>(&source));
        T value;
        memcpy(&value, &bits, sizeof value);
        return value;
      }
    }
    return source;
  }
  template <class T>
  __forceinline__ void store(int slot, Place place, T value) const {
    if (!place.inside) return;
    T& target = element<T>(slot, place);
    if constexpr (sizeof(T) >= 4) {
      if ((Route::touched_once >> slot & 1) != 0) {
        typename Bits<sizeof(T)>::Type bits;
        memcpy(&bits, &value, sizeof bits);
        return __stcs(reinterpret_cast<decltype(bits)*>(&target), bits);
      }
    }
    target = value;
  }

  template <bool wraps>
  __forceinline__ Place moved(int number, Place place) const {
#pragma unroll
    for (int axis = 0; axis < Route::rank; ++axis) {
      const Move& move = work_.moves[number * Route::rank + axis];
      int& at = place.at[axis];
      at += int(move.shift);
      if (uint32(at) < uint32(move.extent)) continue;
      at = wraps ? at - int(move.extent) : 0;
      place.inside &= wraps;
    }
    return place;
  }

 private:
  __forceinline__ int offset(int slot, Place place) const {
    int sum = 0;
#pragma unroll
    for (int axis = 0; axis < Route::rank; ++axis) {
      const bool is_dense = (Route::dense >> slot & 1) != 0;
      sum += place.at[axis] * (is_dense ? Route::stride(axis) : int(work_.strides[slot][axis]));
    }
    return sum;
  }

  const Work<Route>& work_;
  typename Work<Route>::Inputs in_;
  int64 first_[Route::slots] = {};
};

/// What a block has to do, and how it keeps in step with the others.
template <class Route>
class Tile {
 public:
  __forceinline__ explicit Tile(const Work<Route>& work) : work_(work), number_(blockIdx.x) {
    if constexpr (Route::passes > 1) {
      for (int i = threadIdx.x; blockIdx.x == 0 && i < Route::counter_count; i += Route::threads) {
        work.next_counters[i] = 0;
      }
      uint32 of_round = 0;
#pragma unroll
      for (const int64 tiles : work.tiles) of_round += uint32(tiles);
      const uint32 round = number_ / of_round;
      number_ -= round * of_round;
#pragma unroll
      for (int pass = 0; pass + 1 < Route::passes; ++pass) {
        if (pass_ != pass || number_ < uint32(work.tiles[pass])) continue;
        number_ -= uint32(work.tiles[pass]);
        ++pass_;
      }
      group_ = round - pass_ * uint32(work.lag);
      lap_ = group_ / uint32(work.ring);
      place_in_ring_ = group_ - lap_ * uint32(work.ring);
    }
  }

  /// -1 for a block that comes before its pass's first group, or after the last.
  __forceinline__ int pass() const { return group_ < uint32(work_.groups) ? pass_ : -1; }
  __forceinline__ uint32 number() const { return number_; }
  __forceinline__ uint32 first_plane() const { return group_ * uint32(work_.planes_of_group); }
  __forceinline__ uint32 planes() const {
    return min(uint32(work_.planes_of_group), uint32(work_.planes) - first_plane());
  }
  __forceinline__ Complex<typename Route::T>* scratch() const {
    return work_.scratch + place_in_ring_ * work_.planes_of_group * Route::size;
  }

  __forceinline__ void await_pass(int pass) const { await(pass, lap_ + 1); }
  __forceinline__ void await_room() const {
    if (lap_ > 0) await(Route::passes - 1, lap_);
  }
  __forceinline__ void announce(int pass) const {
    const bool is_awaited =
        pass + 1 < Route::passes || group_ + uint32(work_.ring) < uint32(work_.groups);
    if (Route::passes == 1 || !is_awaited) return;
    __syncthreads();
    if (threadIdx.x == 0) add_one_and_release(counter(pass));
  }

 private:
  static __forceinline__ void add_one_and_release(uint32* counter) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
  }
  static __forceinline__ uint32 acquire(const uint32* counter) {
    uint32 count;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
    return count;
  }

  // Each has a sector to itself.
  __forceinline__ uint32* counter(int pass) const {
    return work_.counters + 8 * (place_in_ring_ * Route::passes + pass);
  }
  __forceinline__ void await(int pass, uint32 laps) const {
    while (threadIdx.x == 0 && acquire(counter(pass)) < laps * uint32(work_.tiles[pass])) {
    }
    __syncthreads();
  }

  const Work<Route>& work_;
  uint32 number_;
  int pass_ = 0;
  uint32 group_ = 0;
  uint32 lap_ = 0;
  uint32 place_in_ring_ = 0;
};

/// `count` lines along an axis. The `width` threads of a line hold `held` elements each, `width`
/// apart, and transform them by Stockham's method: first with the radix `held`, and then, after a
/// trade through shared memory each, with the other `radices`, which divide it.
template <class Route, int axis, int count, int held, int... radices>
class Lines {
 public:
  using T = typename Route::T;

  __forceinline__ Lines(const Work<Route>& work, const Tile<Route>& tile)
      : work_(work), tile_(tile) {
    // Neighbouring threads take neighbouring elements of memory.
    const uint32 own = stride == 1 ? threadIdx.x / width : threadIdx.x % count;
    lane_ = stride == 1 ? threadIdx.x % width : threadIdx.x / count % width;
    has_line_ = count * width == Route::threads || threadIdx.x < count * width;
    shared_ = shared_memory() + own % count * (stride == 1 ? pitch : 1);

    constexpr uint32 of_plane = Route::size / length;
    const uint32 wanted = tile.number() * count + own;
    const uint32 line = min(wanted, tile.planes() * of_plane - 1);
    stores_ = has_line_ && line == wanted;
    plane_ = line / of_plane;
    first_ = line % of_plane / stride * (stride * length) + line % stride;
  }

  /// Runs the code before, between or after the transforms. The compiler moves no load past a store
  /// or a branch, so loads come first, several elements' at a time, to be in flight together.
  template <class Site>
  __forceinline__ void visit() {
    constexpr int together = 8;
    const Plane<Route> plane(work_, tile_.first_plane() + plane_);
    typename Site::Loads loads[held];
    typename Site::Results results[held];
#pragma unroll
    for (int k = -together; k < held; ++k) {
      if (k >= 0) results[k] = Site::evaluate(plane, point(k), loads[k], values_[k]);
      if (k + together < held) loads[k + together] = Site::load(plane, point(k + together));
    }
    if (!stores_) return;
#pragma unroll
    for (int k = 0; k < held; ++k) Site::store(plane, point(k), results[k]);
  }

  __forceinline__ void take_from(int pass) {
    tile_.await_pass(pass);
    const Complex<T>* line = in_scratch();
#pragma unroll
    for (int k = 0; k < held; ++k) values_[k] = line[k * width * stride];
  }

  __forceinline__ void hand_on(int pass) {
    if (pass == 0) tile_.await_room();
    if (!stores_) return;
    Complex<T>* line = in_scratch();
#pragma unroll
    for (int k = 0; k < held; ++k) line[k * width * stride] = values_[k];
  }

  /// The inverse is the forward transform between two swaps of the parts, which cost nothing.
  __forceinline__ void transform(bool inverse) {
    if (inverse) swap_parts();
    transform_registers(values_);
    go_on<1, held, radices...>(work_.twiddles[axis]);
    if (inverse) swap_parts();
  }

 private:
  static constexpr int length = Route::length(axis);
  static constexpr int stride = Route::stride(axis);
  static constexpr int width = length / held;
  // A gap after each thread's first results keeps them in different banks.
  static constexpr int gap = held % 2 == 0 ? 1 : 0;
  static constexpr int pitch = length + gap * width;

  static constexpr int top_bit(int r) { return (r >= 2) + (r >= 4) + (r >= 8) + (r >= 16); }

  static __forceinline__ Complex<T>* shared_memory() {
    extern __shared__ uint4 room[];
    return reinterpret_cast<Complex<T>*>(room);
  }

  __forceinline__ Complex<T>* in_scratch() const {
    return tile_.scratch() + (plane_ * Route::size + first_ + lane_ * stride);
  }

  __forceinline__ Point<Route::rank> point(int k) const {
    Point<Route::rank> point = {{}, true};
#pragma unroll
    for (int i = 0; i < Route::rank; ++i) {
      point.at[i] = i == axis ? lane_ + k * width : first_ / Route::stride(i) % Route::length(i);
    }
    return point;
  }

  __forceinline__ void swap_parts() {
#pragma unroll
    for (Complex<T>& value : values_) value = Complex<T>(value.im, value.re);
  }

  /// Of element `base + step`, where `step` is known when this is compiled.
  __forceinline__ Complex<T>& shared(uint32 base, uint32 step) const {
    const uint32 at = base + step % held;
    return shared_[(at + at / held * gap + step / held * (held + gap)) * (stride == 1 ? 1 : count)];
  }

  /// Passes on the results of butterflies of `radix` that have extended transforms of length
  /// `done`.
  template <int done, int radix>
  __forceinline__ void trade() {
    if (has_traded_) __syncthreads();
    has_traded_ = true;
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const uint32 butterfly = lane_ + k % (held / radix) * width;
      const uint32 first = butterfly / done * (done * radix) + butterfly % done;
      Complex<T>& place = done == 1
                              ? shared_[(lane_ * (held + gap) + k) * (stride == 1 ? 1 : count)]
                              : shared(first, k / (held / radix) * done);
      if (has_line_) place = values_[k];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < held; ++k) values_[k] = shared(lane_, k * width);
  }

  /// The table has, for each radix after the first, the powers 1, 2, 4, ... of each twiddle factor.
  template <int done_before, int last_radix, int radix = 0, int... later>
  __forceinline__ void go_on(const Complex<T>* table) {
    if constexpr (radix != 0) {
      constexpr int done = done_before * last_radix;
      constexpr int butterflies = held / radix;
      trade<done_before, last_radix>();
#pragma unroll
      for (int b = 0; b < butterflies; ++b) {
        Complex<T> twiddles[radix];
        Complex<T> part[radix] = {values_[b]};
#pragma unroll
        for (int r = 1; r < radix; ++r) {
          const int top = 1 << top_bit(r);
          twiddles[r] = r == top ? table[top_bit(r) * done + (lane_ + b * width) % done]
                                 : turned(twiddles[top], twiddles[r - top]);
          part[r] = turned(values_[b + r * butterflies], twiddles[r]);
        }
        transform_registers(part);
#pragma unroll
        for (int r = 0; r < radix; ++r) values_[b + r * butterflies] = part[r];
      }
      go_on<done, radix, later...>(table + (top_bit(radix - 1) + 1) * done);
    }
  }

  const Work<Route>& work_;
  const Tile<Route>& tile_;
  Complex<T> values_[held] = {};
  Complex<T>* shared_;
  uint32 lane_;
  uint32 plane_;  // within the group
  uint32 first_;  // element of the line, within its plane
  bool has_line_;
  bool stores_;
  bool has_traded_ = false;
};

}  // namespace abreast::kernels
