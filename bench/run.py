"""Times Abreast's jobs beside the installed peers, checks the results, and prints the ratios."""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import abreast as ab
import balance
import dynamics
import endurance
import gravitation
import interpolation
import libraries
import numpy as np
import octave
import overheads
import ranks
import reconstruction
import simulations
import watching
from jobs import CHAIN, JOBS
from race import Result, race

WITH_CUPY = [
    *(name for name in JOBS if not name.startswith("C")),
    "G11",
    "G12",
    "G13",
    "G17",
    "ptychography",
    "default",
    "huge",
    "timeit",
]
WITH_GPU = [
    *WITH_CUPY,
    "G14",
    "G15",
    "G16",
    "mean_field_gpu",
    "G18",
    "G19",
    "G20",
    "particle_growth",
    "particles_on_parts",
    "ranks_gpu",
    "G21",
    "paths_on_parts",
    "G22",
    "streaming",
    "million",
    "explain_gpu",
    "octave_gpu",
]
TARGETS = [
    *(name for name in JOBS if name.startswith("C")),
    "C5",
    "C6",
    "C7",
    "C8",
    "C9",
    "C10",
    "mean_field",
    "stopping",
    "ranks",
    "traffic",
    *WITH_GPU,
    "one_point",
    "threads",
    "record",
    "import",
    "explain",
    "octave",
    "octave_calls",
]
ALSO_IN_CPP = ("C4", "G1", "G2", "G3", "G4", "G5", "G6", "G7", "G9")


def in_cpp(program: Path, *job: str) -> list[Result]:
    return [json.loads(line) for line in subprocess.check_output([program, *job]).splitlines()]


def obstacle(target: str, devices: dict[str, str], program: Path) -> str | None:
    if target in ("C10", "streaming") and not program.exists():
        return f"{program} is not built"
    if target in ("one_point", "threads") and not program.with_name("abreast_threads").exists():
        return "abreast_threads, which needs gfortran and CUDA 12.8, is not built"
    if target.startswith("octave") and not shutil.which("octave-cli"):
        return "Octave is not installed"
    if target in WITH_GPU and "cuda0" not in devices:
        return "there is no usable GPU"
    if target in WITH_CUPY and not libraries.optional("cupy"):
        return "CuPy, which makes inputs on the GPU, is not installed"
    return None


def on_cpu(results: Iterable[Result]) -> Iterator[Result]:
    with ab.use("cpu"):
        yield from results


def measure(target: str, program: Path) -> Iterator[Result]:
    on_gpu = target in WITH_GPU
    for job in JOBS.get(target, []):
        with contextlib.nullcontext() if on_gpu else ab.use("cpu"):
            result = race(job, on_gpu)
        if target in ALSO_IN_CPP and program.exists():
            described = json.dumps(job._asdict() | {"on_gpu": on_gpu, "chain": CHAIN})
            result["seconds_in_cpp"] = in_cpp(program, "job", described)[0]["seconds"]["Abreast"]
        if target == "C3" and program.exists():
            rows, columns = job.shapes["a"]
            moved = 3 * 8 * rows * columns / result["seconds"]["Abreast"]
            result["bandwidth"] = moved / in_cpp(program, "bandwidth")[0]["bytes_per_second"]
        yield result
    if target == "C10":
        for result in in_cpp(program, "libraries"):
            peer = min(time for name, time in result["seconds"].items() if name != "Abreast")
            yield result | ({"goal": 0.95} if peer >= 50e-6 else {"most_seconds": peer + 2e-6})
    others: dict[str, Callable[[], Iterable[Result]]] = {
        "C5": interpolation.on_cpu,
        "G11": lambda: interpolation.on_gpu([(4, 32, 10**7, 5), (3, 90, 7 * 10**6, None)]),
        "G12": lambda: interpolation.on_gpu([(6, 16, 10**7, 2), (5, 21, 6 * 10**6, None)]),
        "G13": interpolation.host_to_host,
        "C6": lambda: simulations.heston("cpu", np.float64, [(2**16, 252, 3), (300_001, 33, None)]),
        "G14": lambda: simulations.heston(
            "gpu", np.float32, [(2**22, 252, 3), (1_000_003, 101, None)]
        ),
        "G15": lambda: simulations.heston(
            "gpu", np.float64, [(2**22, 252, 5), (1_000_003, 101, None)]
        ),
        "G16": lambda: simulations.least_squares("gpu", [(2**22, 5), (1_000_003, None)]),
        "stopping": lambda: simulations.least_squares("cpu", [(2**18, None)]),
        "mean_field": lambda: simulations.mean_field("cpu", 2**17),
        "mean_field_gpu": lambda: simulations.mean_field("gpu", 2**22),
        "paths_on_parts": simulations.partitions,
        "C7": lambda: on_cpu(gravitation.all_pairs(False, [(32768, 2), (5003, None)])),
        "C8": lambda: on_cpu(dynamics.melt(20, np.float64, {"goal": 2}, with_lammps=True)),
        "C9": lambda: on_cpu(gravitation.tree(False, [(2**18, {"goal": 2})])),
        "G17": lambda: gravitation.all_pairs(True, [(540_672, 1.6), (77_777, None)]),
        "G18": lambda: gravitation.tree(True, [(2**21, {"most_seconds": 6e-3}), (333_333, {})]),
        "G19": lambda: dynamics.melt(80, np.float32, {"most_seconds": 2_048_000 / 2e9}),
        "G20": lambda: dynamics.fluid(10**6, {"most_seconds": 1.45e-3}),
        "particle_growth": dynamics.growth,
        "particles_on_parts": dynamics.partitions,
        "one_point": lambda: interpolation.single_points(program.with_name("abreast_threads")),
        "threads": lambda: interpolation.threads(program.with_name("abreast_threads")),
        "ranks": ranks.on_cores,
        "traffic": ranks.traffic,
        "ranks_gpu": ranks.on_one_gpu,
        "G21": balance.partitions,
        "default": lambda: balance.default_list(range(2, 8)),
        "huge": lambda: balance.default_list(range(8, 10)),
        "streaming": lambda: in_cpp(program, "streaming"),
        "ptychography": reconstruction.sweeps,
        "million": endurance.million_turns,
        "G22": overheads.compiling,
        "record": overheads.recording,
        "import": overheads.importing,
        "explain": lambda: watching.explaining("cpu", 10**7),
        "explain_gpu": lambda: watching.explaining("cuda0", 10**8),
        "timeit": watching.timing,
        "octave": lambda: octave.loops(program.parents[1], on_gpu),
        "octave_gpu": lambda: octave.loops(program.parents[1], on_gpu),
        "octave_calls": lambda: octave.operations(program.parents[1]),
    }
    if target in others:
        yield from others[target]()


def as_text(seconds: float) -> str:
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.{3 if seconds * scale < 999 else 4}g} {unit}"


def fastest(seconds: dict[str, float]) -> tuple[str, float] | None:
    peers = sorted((name for name in seconds if name != "Abreast"), key=seconds.__getitem__)
    return (peers[0], seconds[peers[0]]) if peers else None


def judged(result: Result) -> Result:
    """Adds the ratio to the best peer and whether the target is met, or None with no peer."""
    own, peer = result["seconds"]["Abreast"], fastest(result["seconds"])
    ratio = peer[1] / own if peer else None
    if "most_seconds" in result:
        met = result.get("least_seconds", 0) < own < result["most_seconds"]
    elif "goal" not in result:
        met = None
    else:
        met = ratio and (ratio >= result["goal"] or result.get("bandwidth", 0) >= 0.9)
    return result | {"ratio": ratio, "met": met}


def describe(result: Result) -> str:
    """A row of a Markdown table."""
    own, peer = result["seconds"]["Abreast"], fastest(result["seconds"])
    goal = f"{result['goal']:g}x" if "goal" in result else ""
    if "most_seconds" in result:
        goal = f"under {as_text(result['most_seconds'])}"
    if "least_seconds" in result:
        goal = f"over {as_text(result['least_seconds'])}, {goal}"
    notes = [result["note"]] if "note" in result else []
    if peer and (native := result.get("seconds_in_cpp")):
        notes.append(f"from C++ {as_text(native)}, {peer[1] / native:.2f}x")
    if whole := fastest(result.get("seconds_without_loop", {})):
        notes.append(f"without the loop: {whole[0].removesuffix(' whole')} {as_text(whole[1])}")
    if "peak_memory" in result:
        notes.append(f"peak memory {result['peak_memory']:.0%}")
    if "link_bandwidth" in result:
        notes.append(
            f"the link carries {result['link_bandwidth'] / 1e9:.0f} GB/s, in and out together"
        )
    if "bandwidth" in result:
        notes.append(f"{result['bandwidth']:.0%} of memory bandwidth")
    cells = [result["target"], f"`{result['job']}`", as_text(own)]
    cells += [f"{peer[0]} {as_text(peer[1])}", f"{result['ratio']:.2f}x"] if peer else ["", ""]
    cells += [f"{goal}, missed" if result["met"] is False else goal, "; ".join(notes)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--json", type=Path, help="where to write all times")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"unknown target {', '.join(sorted(unknown))}")

    devices = {device.name: device.model for device in ab.devices() if not device.unusable}
    print("; ".join(f"{name}: {model}" for name, model in devices.items()))
    print("\n| | Job | Abreast | Best peer | Ratio | Target | Notes |\n" + "|---" * 7 + "|")
    results = []
    program = options.build / "bin" / "abreast_bench"
    for target in options.targets or TARGETS:
        if reason := obstacle(target, devices, program):
            print(f"{target} is left out: {reason}", file=sys.stderr)
            continue
        for result in measure(target, program):
            results.append({"target": target} | judged(result))
            print(describe(results[-1]), flush=True)
            if options.json:
                modules = ("abreast", "numpy", "scipy", "numexpr", "cupy", "torch", "jax", "numba")
                versions = {
                    name: sys.modules[name].__version__ for name in modules if name in sys.modules
                }
                report = {"devices": devices, "versions": versions, "results": results}
                options.json.write_text(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
