"""Paths that are drawn to their own mean, in one process or on the ranks of an MPI job:

    python coupled_paths.py
    mpirun -n 8 --bind-to none python coupled_paths.py

The result has the same bits either way.
"""

import math

import abreast as ab

DT = 0.01


def step(x: ab.Array, i: ab.Array, rng: ab.random.Draws) -> ab.Array:
    return x + (ab.mean(x) - x) * DT + math.sqrt(DT) * rng.normal()


def variance(paths: int = 2**19, steps: int = 100) -> float:
    return float(ab.var(ab.simulate(step, 0.0, paths=paths, steps=steps, seed=1)))


if __name__ == "__main__":
    with ab.distributed.join() as ranks:
        found, timing = variance(), ab.timeit(variance, runs=3)
    if ranks.rank == 0:
        exact = (1 - (1 - DT) ** 200) / (2 - DT)
        print(f"variance: {found!r}, and {exact:.5f} for infinitely many paths\n{timing}")
