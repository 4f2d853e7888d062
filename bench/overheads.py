"""What comes before the work: importing, recording and compiling."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import abreast as ab
import libraries
from race import Result

FIRST_SMALL_RESULT = """
import time
start = time.perf_counter()
import {} as xp
assert float((xp.arange(100.0) * 2).sum()) == 9900
print(time.perf_counter() - start)
"""

# The first formula starts the context and the compiler, and is not timed.
NEW_FORMULAS = """
import statistics, time, numpy
{}
x = xp.arange(10**6, dtype="float64") / 10**6
times = []
for f, g in zip("abs sin cos exp tanh sqrt".split(), "abs sqrt tanh cos exp sin".split()):
    formula = lambda xp, x: getattr(xp, f)(x) * x + getattr(xp, g)(x)
    finish(x)
    start = time.perf_counter()
    finish(y := prepare(lambda x: formula(xp, x))(x))
    times.append(time.perf_counter() - start)
    assert numpy.allclose(y, formula(numpy, numpy.array(x)), 1e-14)
print(statistics.median(times[1:]))
"""
IN_ABREAST = "import abreast as xp; xp.use('cuda0'); finish = xp.wait; prepare = lambda f: f"
IN_JAX = (
    "import jax, jax.numpy as xp; jax.config.update('jax_enable_x64', True); "
    "finish = jax.block_until_ready; prepare = jax.jit"
)


def printed_by(program: str, **environment: str) -> float:
    return float(
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | environment)
    )


def importing() -> Iterator[Result]:
    names = {"Abreast": "abreast", "NumPy": "numpy"}
    runs = [
        {k: printed_by(FIRST_SMALL_RESULT.format(v)) for k, v in names.items()} for _ in range(11)
    ]
    seconds = {name: statistics.median(run[name] for run in runs) for name in names}
    yield {
        "job": "import and a first small result",
        "seconds": seconds,
        "most_seconds": seconds["NumPy"] + 0.05,
    }


def recording() -> Iterator[Result]:
    names = {"a": ab.ones((100, 100)), "b": ab.ones((100, 100)), "sin": ab.sin}
    for text in ("a * b", "a * 2.0", "sin(a)"):
        # Fewer than would start the work.
        burst = compile("; ".join([text] * 250), "burst", "exec")
        times = []
        for _ in range(101):
            start = time.perf_counter()
            exec(burst, names)
            times.append((time.perf_counter() - start) / 250)
            ab.wait()
        yield {
            "job": f"recording {text}",
            "seconds": {"Abreast": statistics.median(times)},
            "most_seconds": 300e-9,
        }


def compiling() -> Iterator[Result]:
    peers = {"JAX": printed_by(NEW_FORMULAS.format(IN_JAX))} if libraries.has_jax("gpu") else {}
    with tempfile.TemporaryDirectory() as cache:
        for job, goal in (
            ("first result of a new formula", 1),
            ("the same in a later process", 10),
        ):
            seconds = printed_by(NEW_FORMULAS.format(IN_ABREAST), ABREAST_CACHE=cache)
            yield {"job": f"{job}", "goal": goal, "seconds": {"Abreast": seconds} | peers}
