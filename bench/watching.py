"""What a report costs, and how true timeit is."""

import contextlib
import statistics
import time
from collections.abc import Iterator
from typing import Any

import abreast as ab
import libraries
import numpy as np
from race import Call, Result


def turns(size: int) -> dict[str, Call]:
    """One turn of each loop, from steps that are all overhead to long ones."""
    rng = np.random.default_rng(0)
    tiny, small, large = (ab.asarray(rng.random(n)) for n in (10, 10**4, size))
    matrix, plane = ab.asarray(rng.random((64, 64)) / 32), ab.asarray(rng.random((128, 128)) + 0j)
    frames = [plane.copy() for _ in range(100)]

    def chain() -> None:
        x = matrix
        for _ in range(500):
            x = x @ matrix * 0.5

    return {
        "x + 1 on 10 elements, with a wait": lambda: ab.wait(tiny + 1),
        "sum(x*x) on 10000 elements, read": lambda: float(ab.sum(small * small)),
        "a chain of 500 products, 64x64": chain,
        "100 times fft2(x), 128x128": lambda: [ab.fft.fft2(x) for x in frames],
        f"x*x - (2-x) on {size} elements": lambda: ab.wait(large * large - (2 - large)),
    }


def seconds_of(turn: Call, count: int, watch: Any) -> float:
    start = time.perf_counter()
    with watch():
        for _ in range(count):
            turn()
        ab.wait()
    return (time.perf_counter() - start) / count


def explaining(devices: str, size: int) -> Iterator[Result]:
    with ab.use(devices):
        for job, turn in turns(size).items():
            count = max(round(0.03 / ab.timeit(turn, seconds=0.2).median), 1)
            watches = {"Abreast": ab.explain, "unexplained": contextlib.nullcontext}
            rounds = [
                {name: seconds_of(turn, count, watches[name]) for name in order}
                for order in [list(watches), list(watches)[::-1]] * 12
            ]
            # Neighbours in time have the same luck with a noisy machine.
            plain = statistics.median(times["unexplained"] for times in rounds)
            factor = statistics.median(times["Abreast"] / times["unexplained"] for times in rounds)
            yield {
                "job": f"{job}, on {devices}",
                "seconds": {"Abreast": plain * factor, "unexplained": plain},
                "most_seconds": 1.05 * plain,
            }


def by_both(call: Call) -> dict[str, float]:
    """Both clocks time the same calls, since a fully loaded card's times drift by 10%.

    The events lie in the stream that a kernel's host function is given, which is Abreast's.
    """
    cuda = libraries.optional("cupy").cuda
    token = ab.zeros(1)
    runs = 31
    events = [cuda.Event() for _ in range(2 * (1 + runs))]
    unused = iter(events)
    mark = ab.CustomKernel(
        "mark", launch=lambda piece, _: cuda.runtime.eventRecord(next(unused).ptr, piece.stream)
    )

    def marked() -> Any:
        mark(ab.updates(token))
        result = call()
        mark(ab.updates(token))
        return result

    median = ab.timeit(marked, runs=runs).median
    times = map(cuda.get_elapsed_time, events[2::2], events[3::2])
    return {"Abreast": median, "CUDA events": statistics.median(times) / 1e3}


def timing() -> Iterator[Result]:
    cupy = libraries.optional("cupy")
    rng = cupy.random.default_rng(0)
    with ab.use("cuda0"):
        x = ab.asarray(rng.random(2**28))
        a, b, stack = (
            x[: 3072**2].reshape(3072, -1),
            x[: 8192**2].reshape(8192, -1),
            x.reshape(-1, 512, 512),
        )
        for job, call in {
            "x * 2 on 2**28 float64": lambda: x * 2,
            "a @ a, 3072x3072 float64": lambda: a @ a,
            "a @ a, 8192x8192 float64": lambda: b @ b,
            "abs(fft2(x))**2, 1024x512x512 float64": lambda: abs(ab.fft.fft2(stack)) ** 2,
        }.items():
            seconds = by_both(call)
            yield {
                "job": f"timeit of {job}",
                "seconds": seconds,
                "least_seconds": 0.95 * seconds["CUDA events"],
                "most_seconds": 1.05 * seconds["CUDA events"],
            }
