"""Soft spheres, with kernels that know nothing of devices. A Domain divides the particles in space,
and gives each device its own ones, followed by ghosts of all that those can touch."""

from typing import Any

import abreast as ab
import numpy as np

COUNT, BOX, DT, STEPS = 600, 9.0, 0.05, 8

CUDA = """
extern "C" __global__ void push(long long offset, long long count, const float4* position,
                                float3* velocity, long long rows, float dt) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  for (long long j = 0; j < rows; ++j) {
    const float x = position[i].x - position[j].x, y = position[i].y - position[j].y,
                z = position[i].z - position[j].z;
    const float kick = dt * fmaxf(1 - (x * x + y * y + z * z), 0);
    velocity[i].x += kick * x, velocity[i].y += kick * y, velocity[i].z += kick * z;
  }
}

extern "C" __global__ void move(long long offset, long long count, float4* position,
                                const float3* velocity, long long rows, float dt) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count) return;
  position[i].x += dt * velocity[i].x;
  position[i].y += dt * velocity[i].y;
  position[i].z += dt * velocity[i].z;
}
"""


def force(separation: Any) -> Any:
    overlap = np.maximum(1 - (separation**2).sum(-1, keepdims=True), 0)
    return (overlap * separation).sum(1)


def push_on_cpu(piece: ab.Piece, position: Any, velocity: Any, rows: int, dt: float) -> None:
    own = slice(piece.offset, piece.offset + piece.count)
    velocity[own] += dt * force(position[own, None, :3] - position[:, :3])


def move_on_cpu(piece: ab.Piece, position: Any, velocity: Any, rows: int, dt: float) -> None:
    own = slice(piece.offset, piece.offset + piece.count)
    position[own, :3] += dt * velocity[own]


def nearest(separation: Any) -> Any:
    return separation - BOX * np.round(separation / BOX)


def main() -> None:
    rng = np.random.default_rng(1)
    position = BOX * rng.random((COUNT, 3), np.float32)
    velocity = 4 * rng.standard_normal((COUNT, 3), np.float32)

    push = ab.CustomKernel("push", cuda=CUDA, cpu=push_on_cpu)
    move = ab.CustomKernel("move", cuda=CUDA, cpu=move_on_cpu)
    domain = ab.particles.Domain(push, position, [velocity], reach=1, box=BOX)
    for _ in range(STEPS):
        domain.run(push, np.float32(DT))
        domain.run(move, np.float32(DT))
        domain.redistribute()
    print(domain.holdings())

    for _ in range(STEPS):
        velocity += DT * force(nearest(position[:, None] - position))
        position += DT * velocity
    np.testing.assert_allclose(domain.field(0), velocity, atol=1e-4)
    np.testing.assert_allclose(nearest(np.asarray(domain.position) - position), 0, atol=1e-4)


if __name__ == "__main__":
    main()
