"""Times Abreast's jobs beside their peers, and prints the ratios."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import peers


class Target(NamedTuple):
    devices: str
    job: str
    sides: tuple[int, ...] = ()  # the target's own size, then one that nothing was tuned to


TARGETS = {
    "C2": Target("cpu", "log", (6000, 3333)),
    "C3": Target("cpu", "formula", (6000, 3333)),
    "C10": Target("cpu", "libraries"),
    "G8": Target("cuda0", "product", (8192, 5001)),
    "G10": Target("cuda0", "formula", (16384, 9999)),
}


def median_seconds(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    times = [once() for _ in range(17)]
    return statistics.median(times[2:])


def ours(build: Path, devices: str, *arguments: str) -> list[dict[str, Any]]:
    lines = subprocess.check_output(
        [build / "bin" / "abreast_bench", *arguments], env=os.environ | {"ABREAST_DEVICES": devices}
    )
    return [json.loads(line) for line in lines.splitlines()]


def measure(build: Path, target: Target) -> Iterator[dict[str, Any]]:
    if not target.sides:
        yield from ours(build, target.devices, target.job)
    for side in target.sides:
        (result,) = ours(build, target.devices, target.job, str(side))
        calls = (peers.on_cpu if target.devices == "cpu" else peers.on_gpu)(target.job, side)
        result["seconds"] |= {name: median_seconds(call) for name, call in calls.items()}
        yield result


def describe(name: str, result: dict[str, Any]) -> str:
    others = dict(result["seconds"])
    own = others.pop("abreast")
    peer = min(others, key=others.__getitem__)
    text = f"{name:4}{result['job']:38}{own * 1e3:10.4f} ms"
    text += f"  {peer:11}{others[peer] * 1e3:10.4f} ms {others[peer] / own:6.2f}x"
    if "peak_memory" in result:
        text += f"  peak memory {result['peak_memory']:.1%} of inputs and output"
    if "peer_on_one_thread" in result:
        text += f"  {peer} on one thread {result['peer_on_one_thread'] * 1e3:.4f} ms"
    if "bandwidth" in result:
        text += f", {result['bandwidth']:.0%} of memory bandwidth"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; all that can run")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--json", type=Path, help="where to write all times")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"unknown target {', '.join(sorted(unknown))}")

    listing = subprocess.check_output([options.build / "bin" / "abreast", "devices", "--json"])
    usable = {d["name"]: d["model"] for d in json.loads(listing) if not d["unusable"]}
    print("; ".join(f"{name}: {model}" for name, model in usable.items()))
    results = []
    for name in options.targets or [n for n, t in TARGETS.items() if t.devices in usable]:
        for result in measure(options.build, TARGETS[name]):
            print(describe(name, result), flush=True)
            results.append({"target": name} | result)
    if options.json:
        options.json.write_text(json.dumps({"devices": usable, "results": results}, indent=2))


if __name__ == "__main__":
    main()
