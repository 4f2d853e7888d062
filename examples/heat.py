"""Heat spreads through a plate whose edges are held at zero: a stencil as a custom kernel.

Each device keeps its rows, and only the rows next to a cut move between them.
"""

import math

import abreast as ab
import numpy as np
from numpy.typing import NDArray

ON_GPU = """
extern "C" __global__ void diffuse(long long offset, long long count, const double* before,
                                   double* after, long long width, double rate) {
  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (i >= count * width) return;
  const double* u = before + width + i;
  const bool is_edge = i % width == 0 || i % width == width - 1;
  after[i] = is_edge ? 0 : *u + rate * (u[-width] + u[width] + u[-1] + u[1] - 4 * *u);
}"""

Plate = NDArray[np.float64]


def on_cpu(piece: ab.Piece, u: Plate, after: Plate, width: int, rate: float) -> None:
    centre = u[1:-1, 1:-1]
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    after[:, 1:-1] = centre + rate * (around - 4 * centre)
    after[:, [0, width - 1]] = 0


def main(side: int = 1024, steps: int = 100, rate: float = 0.2) -> None:
    diffuse = ab.CustomKernel("diffuse", cpu=on_cpu, cuda=ON_GPU, per_element=True)
    wave = ab.sin(ab.linspace(0, 9 * math.pi, side))
    start = wave[:, None] * wave
    now, later = start.copy(), start.copy()
    with ab.explain() as report:
        for _ in range(steps):
            diffuse(ab.reads(now, halo=1), ab.writes(later[1:-1]), side, rate)
            now, later = later, now
    print(report)

    # A standing wave keeps its shape, and fades by a known factor at each step.
    fading = 1 - 8 * rate * math.sin(4.5 * math.pi / (side - 1)) ** 2
    error = float(abs(now - start * fading**steps).max())
    print(f"largest error: {error:.1e}")
    assert error < 1e-12


if __name__ == "__main__":
    main()
