"""Soft spheres, with CUDA kernels that were written for one GPU and stay as they are. A Domain
divides the particles in space, and gives each device its own ones, followed by ghosts of all that
those can touch. CuPy launches the kernels, so a GPU is used only where that is installed."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import abreast as ab
import numpy as np

COUNT, BOX, DT, STEPS = 600, 9.0, 0.05, 8

CUDA = """
extern "C" __global__ void push(const float4* position, float3* velocity, int n, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  for (int j = 0; j < n; ++j) {
    const float x = position[i].x - position[j].x, y = position[i].y - position[j].y,
                z = position[i].z - position[j].z;
    const float kick = dt * fmaxf(1 - (x * x + y * y + z * z), 0);
    velocity[i].x += kick * x, velocity[i].y += kick * y, velocity[i].z += kick * z;
  }
}

extern "C" __global__ void move(float4* position, const float3* velocity, int n, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  position[i].x += dt * velocity[i].x;
  position[i].y += dt * velocity[i].y;
  position[i].z += dt * velocity[i].z;
}
"""


def launcher(name: str) -> Any:
    if not find_spec("cupy"):
        return None
    cupy = import_module("cupy")
    kernel = cupy.RawKernel(CUDA, name)

    def launch(piece: ab.Piece, position: Any, velocity: Any, rows: int, dt: float) -> None:
        with cupy.cuda.Device(piece.gpu), cupy.cuda.Stream.from_external(piece):
            arrays = cupy.asarray(position), cupy.asarray(velocity)
            kernel((-(-rows // 256),), (256,), (*arrays, np.int32(rows), np.float32(dt)))

    return launch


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

    push = ab.CustomKernel("push", launch=launcher("push"), cpu=push_on_cpu)
    move = ab.CustomKernel("move", launch=launcher("move"), cpu=move_on_cpu)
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
