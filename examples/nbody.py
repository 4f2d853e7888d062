"""Gravity between all pairs of bodies, as a custom kernel.

The devices' shares follow their measured speeds. The number of bodies may be given as an argument.
"""

import sys

import abreast as ab
import numpy as np
from numpy.typing import NDArray

BLOCK = 128
SOFTENING = np.float32(0.1)

# A block takes the bodies through shared memory, a tile at a time.
ON_GPU = (
    f"constexpr int tile = {BLOCK};"
    + """
extern "C" __global__ void gravity(long long offset, long long count, const float4* bodies,
                                   long long total, float softening, float* acceleration) {
  __shared__ float4 others[tile];
  const long long i = blockIdx.x * (long long)tile + threadIdx.x;
  const float4 own = bodies[offset + min(i, count - 1)];
  float x = 0, y = 0, z = 0;
  for (long long k = threadIdx.x; k - threadIdx.x < total; k += tile) {
    others[threadIdx.x] = k < total ? bodies[k] : float4{};
    __syncthreads();
    #pragma unroll 16
    for (int j = 0; j < tile; ++j) {
      const float4 other = others[j];
      const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      const float inverse = rsqrtf(softening * softening + dx * dx + dy * dy + dz * dz);
      const float pull = other.w * inverse * inverse * inverse;
      x += pull * dx, y += pull * dy, z += pull * dz;
    }
    __syncthreads();
  }
  if (i < count) acceleration[3 * i] = x, acceleration[3 * i + 1] = y, acceleration[3 * i + 2] = z;
}"""
)

Floats = NDArray[np.floating]


def pull_on(position: Floats, bodies: Floats, softening: np.float32) -> Floats:
    apart = bodies[:, :3] - position
    pull: Floats = bodies[:, 3] * ((apart**2).sum(axis=1) + softening**2) ** -1.5 @ apart
    return pull


def on_cpu(
    piece: ab.Piece, bodies: Floats, total: int, softening: np.float32, acceleration: Floats
) -> None:
    for i in range(piece.count):
        acceleration[i] = pull_on(bodies[piece.offset + i, :3], bodies, softening)


gravity = ab.CustomKernel("gravity", cpu=on_cpu, cuda=ON_GPU, block=BLOCK, threaded=False)


class Cloud:
    def __init__(self, count: int) -> None:
        start = np.random.default_rng(1).standard_normal((count, 4), np.float32)
        start[:, 3] = 1 / count
        self.bodies = ab.asarray(start)  # x, y, z and mass
        self.velocity = ab.zeros((count, 3), ab.float32)
        self.acceleration = ab.zeros((count, 3), ab.float32)

    def advance(self, dt: float) -> None:
        self.bodies[:, :3] += dt * self.velocity
        gravity(
            ab.reads_all(self.bodies), len(self.bodies), SOFTENING, ab.writes(self.acceleration)
        )
        self.velocity += dt * self.acceleration

    def error(self) -> float:
        """Of some accelerations, against NumPy's in float64."""
        bodies = np.array(self.bodies, np.float64)
        some = slice(None, None, len(bodies) // 20 + 1)
        expected = np.array([pull_on(body[:3], bodies, SOFTENING) for body in bodies[some]])
        difference = np.array(self.acceleration)[some] - expected
        return float(np.linalg.norm(difference) / np.linalg.norm(expected))


def main(count: int = 1500) -> None:
    cloud = Cloud(count)
    with ab.explain() as report:
        for _ in range(10):
            cloud.advance(0.02)
    print(report)
    print(f"relative error of the accelerations: {cloud.error():.1e}")
    assert cloud.error() < 1e-3


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
