"""One process against the ranks of an MPI job on the same devices. Each rank runs this file."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import abreast as ab
import numpy as np
from race import Result

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import coupled_paths

# Each takes a size and makes a function, which does STEPS steps and gives a number to compare.
STEPS = 20
Work = Callable[[], float]


def coupled(paths: int) -> Work:
    return lambda: coupled_paths.variance(paths, STEPS)


def free(paths: int) -> Work:
    def step(x: ab.Array, i: ab.Array, rng: ab.random.Draws) -> ab.Array:
        return x * ab.exp(0.01 * rng.normal())

    return lambda: float(ab.simulate(step, 1.0, paths=paths, steps=STEPS, seed=1).mean())


def moving(start: dict[str, Any]) -> Work:
    simulation = ab.particles.Simulation(**start)
    energy = simulation.diagnostics().energy

    def work() -> float:
        simulation.advance(STEPS)
        return energy if abs(simulation.diagnostics().energy / energy - 1) < 0.05 else np.nan

    return work


def melt(count: int) -> Work:
    return moving(ab.particles.fcc_melt(round((count / 4) ** (1 / 3))))


def stars(count: int) -> Work:
    return moving(ab.particles.plummer_sphere(count, dtype=np.float32))


JOBS = {job.__name__: job for job in (coupled, free, melt, stars)}


def on_ranks(ranks: int, job: str, size: int) -> dict[str, float]:
    """With no ranks, as a plain process that does not join."""
    command = [sys.executable, __file__, job, str(size), str(ranks)]
    if ranks:
        binding = "core" if ranks == len(os.sched_getaffinity(0)) else "none"
        options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", binding]
        command = ["mpirun", *options, "-n", str(ranks), *command]
    found: dict[str, float] = json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))
    return found


def row_of(ranks: int, job: str, size: int, found: dict[str, float]) -> Result:
    note = (
        f"{found['bytes']:.0f} bytes, {found['messages']:.1f} messages and "
        f"{found['collectives']:.1f} collectives a step; peak {found['peak'] / 2**20:.1f} MiB"
    )
    return {"job": f"a step of {job}, {size}, on {ranks} ranks", "note": note}


def against_one_process(ranks: int, job: str, size: int, goal: float | None) -> Result:
    pairs = [(on_ranks(0, job, size), on_ranks(ranks, job, size)) for _ in range(9)]
    one, many = pairs[0]
    if not abs(many["value"] / one["value"] - 1) <= (0 if job in ("coupled", "free") else 1e-3):
        raise RuntimeError(f"{job}: the ranks give {many['value']}, one process {one['value']}")
    ours, alone = (statistics.median(pair[i]["seconds"] for pair in pairs) for i in (1, 0))
    result = row_of(ranks, job, size, many)
    result["note"] += f"; one process {one['peak'] / 2**20:.1f} MiB"
    seconds = {"Abreast": ours, "one process": alone}
    return result | {"seconds": seconds} | ({"goal": goal} if goal else {})


def on_cores() -> Iterator[Result]:
    for job, size in ("coupled", 2**20), ("free", 2**20), ("melt", 62_500), ("stars", 2**15):
        yield against_one_process(len(os.sched_getaffinity(0)), job, size, 0.85)


def traffic() -> Iterator[Result]:
    """More ranks than cores are slow, but send the same."""
    for job, size in ("coupled", 2**20), ("melt", 62_500), ("stars", 2**15):
        for ranks in 4, 8:
            found = on_ranks(ranks, job, size)
            yield row_of(ranks, job, size, found) | {"seconds": {"Abreast": found["seconds"]}}


def on_one_gpu() -> Iterator[Result]:
    yield against_one_process(8, "coupled", 2**24, None)


def measure(work: Work, sent: Callable[[], dict[str, int]]) -> dict[str, float]:
    value, seconds = work(), []
    before = sent()
    for _ in range(2):
        start = time.perf_counter()
        value = work()
        seconds.append((time.perf_counter() - start) / STEPS)
    each_step = {name: (count - before[name]) / 2 / STEPS for name, count in sent().items()}
    peak = sum(use.peak for use in ab.memory_use())
    return each_step | {"value": value, "seconds": min(seconds), "peak": peak}


def main(job: str, size: str, ranks: str) -> None:
    if ranks == "0":
        print(json.dumps(measure(JOBS[job](int(size)), dict)))
        return
    with ab.distributed.join() as joined:
        names = "collectives", "messages", "bytes"
        ab.reset_peak_memory()
        found = measure(
            JOBS[job](int(size)), lambda: {name: getattr(joined.traffic, name) for name in names}
        )
    if joined.rank == joined.size // 2:
        print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
