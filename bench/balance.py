"""Several devices against each of them alone."""

import contextlib
import importlib
import itertools
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import abreast as ab
import libraries
import numpy as np
from race import Call, Result, sample

PARTS = "cuda0:sms=32,cuda0:sms=rest"


def on(devices: str) -> Any:
    return contextlib.nullcontext() if devices == "Abreast" else ab.use(devices)


def seconds_of_a_step(count: int, devices: str) -> float:
    """The median of the sixth to the tenth."""
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    cloud = importlib.import_module("nbody").Cloud(count)
    times = []
    with ab.use(devices):
        for _ in range(10):
            start = time.perf_counter()
            cloud.advance(0.01)
            ab.wait()
            times.append(time.perf_counter() - start)
    if not cloud.error() < 1e-3:
        raise RuntimeError(f"gravity on {devices} is wrong, by {cloud.error()}")
    return statistics.median(times[5:])


def partitions() -> Iterator[Result]:
    """Against the whole GPU, which is at least as fast as the target asks."""
    for count in (540_672, 333_333):
        yield {
            "job": f"all-pairs gravity, {count} bodies, on {PARTS}",
            "goal": 0.95,
            "seconds": {
                "Abreast": seconds_of_a_step(count, PARTS),
                "the whole GPU": seconds_of_a_step(count, "cuda0"),
            },
        }


def square(size: int) -> tuple[int, ...]:
    return math.isqrt(size), math.isqrt(size)


def stack(size: int) -> tuple[int, ...]:
    side = min(512, 2 ** int(math.log2(size) / 2))
    return round(size / side**2), side, side


def frames(size: int) -> tuple[int, ...]:
    return 16, *square(size // 16)


# The formula, the shape for a number of elements, the dtype, and the most elements.
OPERATIONS: list[tuple[str, Callable[[int], tuple[int, ...]], str, int]] = [
    ("a*a - (2-a)", lambda size: (size,), "float32", 10**9),
    ("xp.sum(a*a)", lambda size: (size,), "float32", 10**9),
    ("xp.exp(xp.sin(a)) * xp.tanh(a)", lambda size: (size,), "float64", 10**8),
    ("abs(xp.fft.fft2(a))**2", stack, "complex64", 10**8),
    ("xp.fft.fft2(a)", square, "complex128", 10**7),
    ("a @ a", square, "float64", 10**7),
    ("(m := xp.mean(a, axis=0)) @ m", frames, "float64", 10**8),
]
ROUTES = (
    "host to host",
    "from the host, kept",
    "from the GPU, kept",
    "GPU to host",
    "lent by CuPy",
)


def call_by(route: str, formula: Callable[..., Any], data: Any) -> Call:
    if route == "host to host":
        return lambda: np.asarray(formula(ab, ab.asarray(data)))
    if route == "lent by CuPy":
        kept = ab.from_dlpack(libraries.optional("cupy").asarray(data))
    else:
        kept = ab.asarray(data)
    if "GPU" in route:
        with ab.use("cuda0"):
            ab.wait(kept := kept.copy())
    if route == "GPU to host":
        return lambda: np.asarray(formula(ab, kept))

    def call() -> Any:
        ab.wait(result := formula(ab, kept))
        return result

    return call


def warm_up(call: Call) -> None:
    """For 12 calls and 30 ms, but no longer than 2 calls and 0.5 s."""
    start = time.perf_counter()
    for calls in itertools.count(1):
        call()
        seconds = time.perf_counter() - start
        if (calls >= 12 and seconds > 0.03) or (calls >= 2 and seconds > 0.5):
            return


def timed_in_turns(calls: dict[str, Call]) -> dict[str, float]:
    """Medians of 12 rounds, or of 3 for long jobs. A device that is far behind drops out."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for name, call in calls.items():
        with on(name):
            warm_up(call)
    seconds = dict.fromkeys(calls, 0.0)
    # Each leaves the caches and the threads in its own state, so each follows each.
    for turn, order in zip(range(12), itertools.cycle(itertools.permutations(calls))):
        for name in order:
            if name == "Abreast" or turn < 2 or seconds[name] < 2 * min(seconds.values()):
                with on(name):
                    samples[name].append(sample(calls[name], 0.003))
                seconds[name] = statistics.median(samples[name])
        if turn >= 2 and sum(samples["Abreast"]) > 0.5:
            break
    return seconds


def check(job: str, call: Call, expected: Any) -> None:
    """Compares the first elements, and the last."""
    actual = ab.asarray(call()).reshape(-1)
    for part, wanted in zip(
        (actual[: expected[0].size], actual[-expected[1].size :]), expected, strict=True
    ):
        error = np.abs(np.array(part) - wanted.ravel()).max() / np.abs(wanted).max()
        if not error < 1e-5:
            raise RuntimeError(f"{job}: the result is wrong, by {error}")


def expected_ends(text: str, formula: Callable[..., Any], data: Any) -> list[Any]:
    if "sum" in text:
        return [np.einsum("i,i", data, data, dtype=np.float64)] * 2
    if data.ndim == 2 and "fft" in text:
        whole = formula(np, data)
        return [whole[:4], whole[-4:]]
    if "mean" in text:
        data = data.mean(axis=0)
    ends = (data[:4], data[-4:])
    return [end @ data if "@" in text else formula(np, end) for end in ends]


def default_list(exponents: range) -> Iterator[Result]:
    with ab.use("cuda0"):  # starts it
        pass
    noise = np.random.default_rng(0).standard_normal(1_000_003)
    for text, shape_of, dtype, most in OPERATIONS:
        formula = eval(f"lambda xp, a: {text}")
        for size in (10**exponent for exponent in exponents if 10**exponent <= most):
            data = np.resize(noise.astype(dtype), shape_of(size))
            expected = expected_ends(text, formula, data)
            for route in ROUTES:
                job = f"{text.replace('xp.', '')}, {size:.0e} {dtype}, {route}"
                calls = {
                    name: call_by(route, formula, data) for name in ("cpu", "cuda0", "Abreast")
                }
                seconds = timed_in_turns(calls)
                check(job, calls["Abreast"], expected)
                best = min(seconds["cpu"], seconds["cuda0"])
                yield {
                    "job": job,
                    "seconds": seconds,
                    "most_seconds": max(1.05 * best, best + 2e-6),
                }
