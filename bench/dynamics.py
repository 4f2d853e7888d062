"""Whole steps of particle simulations: their speed, their memory, and their division."""

import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Any

import abreast as ab
import numpy as np
from balance import PARTS
from race import Result

Start = dict[str, Any]

MELT = """
units lj
lattice fcc 0.8442
region box block 0 {cells} 0 {cells} 0 {cells}
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neighbor 0.3 bin
neigh_modify {rebuilding}
fix 1 all nve
run 100
"""
REBUILDING = {
    "LAMMPS": "delay 0 every 1 check yes",
    "LAMMPS missing pairs": "delay 0 every 20 check no",
}
# After 100 steps. It depends a little on the velocities that were drawn.
MELTED_ENERGY = -5.758


def seconds_of_steps(simulation: Any, steps: int) -> float:
    start = time.perf_counter()
    simulation.advance(steps)
    return (time.perf_counter() - start) / steps


def our_melt(start: Start) -> float:
    simulation = ab.particles.Simulation(**start)
    seconds = seconds_of_steps(simulation, 100)
    energy = simulation.diagnostics().potential / start["position"].shape[0]
    if not abs(energy - MELTED_ENERGY) < 0.02:
        raise RuntimeError(f"the melt ends with the energy {energy}")
    return seconds


def melt_in_lammps(cells: int, rebuilding: str) -> float:
    """By its own clock, which leaves out the start, and with its optimised pair loop."""
    ranks = str(len(os.sched_getaffinity(0)))
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, "lmp"]
    output = subprocess.check_output(
        [*command, "-log", "none", "-sf", "opt"],
        input=MELT.format(cells=cells, rebuilding=rebuilding),
        text=True,
    )
    energy = float(re.findall(r"^ +100 +\S+ +(\S+)", output, re.MULTILINE)[0])
    if not abs(energy - MELTED_ENERGY) < 0.02:
        raise RuntimeError(f"the melt in LAMMPS ends with the energy {energy}")
    return float(re.findall(r"Loop time of (\S+)", output)[0]) / 100


def medians(runs: dict[str, Callable[[], float]]) -> dict[str, float]:
    samples = [{name: run() for name, run in runs.items()} for _ in range(6)]
    return {name: statistics.median(times[name] for times in samples[1:]) for name in runs}


def lennard_jones(r: Any) -> Any:
    s6 = r**-6
    return 24 * s6 * (2 * s6 - 1) / r, 4 * s6 * (s6 - 1)


def melt(cells: int, dtype: Any, target: Result, with_lammps: bool = False) -> Iterator[Result]:
    start = ab.particles.fcc_melt(cells, dtype=dtype)
    as_law = start | {"force": ab.particles.Pairwise(lennard_jones, 2.5)}
    runs = {"Abreast": lambda: our_melt(start), "law": lambda: our_melt(as_law)}
    if with_lammps and shutil.which("lmp"):
        runs["LAMMPS"] = lambda: melt_in_lammps(cells, REBUILDING["LAMMPS"])
        runs["loose"] = lambda: melt_in_lammps(cells, REBUILDING["LAMMPS missing pairs"])
    seconds = medians(runs)
    law = {"Abreast": seconds.pop("law"), "the built-in law": seconds["Abreast"]}
    job = f"a step of the melt, {4 * cells**3} atoms, {dtype.__name__}"
    note = f"{4 * cells**3 / seconds['Abreast']:.3g} atom-steps/s"
    if "loose" in seconds:
        note += f"; LAMMPS with lists 20 steps old {seconds.pop('loose') * 1e3:.3g} ms"
    yield target | {"job": job, "seconds": seconds, "note": note}
    yield {"job": f"{job}, as the user's law", "seconds": law, "goal": round(1 / 1.3, 2)}


def stirred_water(count: int) -> Start:
    """A periodic cube, with 113 neighbours within reach of each particle."""
    side = round(count ** (1 / 3))
    grid = ab.arange(side**3)
    x = ab.astype(ab.stack([grid % side, grid // side % side, grid // side**2], axis=1), ab.float32)
    x += 0.2 * ab.random.Generator(1).uniform(x.shape, dtype=ab.float32)
    velocity = ab.sin(2 * np.pi / side * x[:, [1, 2, 0]])
    force = ab.particles.Fluid(1.5, 10)
    return {"position": x, "velocity": velocity, "mass": 1000, "box": side, "force": force}


def stars(count: int) -> Start:
    return ab.particles.plummer_sphere(count, dtype=np.float32)


def atoms(count: int) -> Start:
    return ab.particles.fcc_melt(round((count / 4) ** (1 / 3)), dtype=np.float32)


def steady_step(start: Start, steps: int) -> float:
    """After as many steps to settle. The energy may only change a little."""
    simulation = ab.particles.Simulation(**start)
    before = simulation.diagnostics()
    simulation.advance(steps)
    seconds = seconds_of_steps(simulation, steps)
    after = simulation.diagnostics()
    if not abs(after.energy - before.energy) < 0.05 * before.kinetic:
        raise RuntimeError(f"the energy goes from {before.energy} to {after.energy}")
    return seconds


def fluid(count: int, target: Result) -> Iterator[Result]:
    seconds = {"Abreast": steady_step(stirred_water(count), 40)}
    yield target | {"job": f"a whole step of SPH, {count} particles, float32", "seconds": seconds}


def measured(devices: str, start: Start, steps: int) -> tuple[float, int]:
    """The time of a step, and the most memory that a device has used."""
    with ab.use(devices):
        ab.reset_peak_memory()
        return steady_step(start, steps), max(use.peak for use in ab.memory_use())


def growth() -> Iterator[Result]:
    for make, steps in [(stars, 8), (atoms, 20)]:
        earlier = 0.0
        for wanted in (2 * 10**6, 10**7, 10**8):
            start = make(wanted)
            count = start["position"].shape[0]
            seconds, peak = measured("cuda0", start, steps)
            limit: Result = {"most_seconds": 1.2 * earlier * count} if earlier else {}
            note = f"{peak / count:.0f} bytes a particle"
            yield limit | {
                "job": f"{count} {make.__name__}",
                "seconds": {"Abreast": seconds},
                "note": note,
            }
            earlier = seconds / count


def partitions() -> Iterator[Result]:
    """Against the whole GPU, which is at least as fast as the target asks."""
    for make, steps in [(stars, 24), (stirred_water, 60), (atoms, 60)]:
        _, peak = measured("cuda0", make(10**6), 8)
        capped = PARTS.replace(",", f":memory={int(1.3 * peak)},") + f":memory={int(1.3 * peak)}"
        start = make(2 * 10**6)
        whole = measured("cuda0", start, steps)[0]
        for devices, target in [(PARTS, {"goal": 0.85}), (capped, {})]:
            seconds = {"Abreast": measured(devices, start, steps)[0], "the whole GPU": whole}
            yield target | {"job": f"2 million {make.__name__}, on {devices}", "seconds": seconds}
