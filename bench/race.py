"""Runs a job in every library, checks the results, and times them."""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import abreast as ab
import libraries
import numpy as np
from jobs import CHAIN, Job
from libraries import Library

Call = Callable[[], Any]
Result = dict[str, Any]


def sample(call: Call, seconds: float = 0.01) -> float:
    """The mean of calls that last so long together."""
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < seconds:
        for _ in range(calls + 1):
            call()
        calls += calls + 1
    return (time.perf_counter() - start) / calls


def median_seconds(calls: dict[str, Call], rounds: int = 11) -> dict[str, float]:
    """The calls take turns, so that a noisy machine treats them alike. Two rounds warm up."""
    samples = [{name: sample(call) for name, call in calls.items()} for _ in range(rounds + 2)]
    return {name: statistics.median(times[name] for times in samples[2:]) for name in calls}


def make_inputs(job: Job, xp: Any) -> list[Any]:
    rng = xp.random.default_rng(0)

    def make(name: str, shape: tuple[int, ...]) -> Any:
        if name in job.uniform_from:
            return rng.random(shape) + job.uniform_from[name]
        real = np.finfo(job.dtype).dtype
        parts = 2 if real != job.dtype else 1
        return rng.standard_normal((*shape[:-1], parts * shape[-1]), dtype=real).view(job.dtype)

    return [make(name, shape) for name, shape in job.shapes.items()]


def finished(library: Library, function: libraries.Function, inputs: list[Any]) -> Call:
    finish = library.finish

    def call() -> Any:
        result = function(*inputs)
        finish(result)
        return result

    return call


def plain_call(job: Job, library: Library, inputs: list[Any]) -> Call:
    step = library.function

    def each(*members: list[Any]) -> Any:
        return [step(*member) for member in members]

    def chain(a: Any, b: Any) -> Any:
        for _ in range(CHAIN):
            a = step(a, b)
        return a

    if job.loop == "each":
        return finished(
            library, each, [[library.adopt(x) for x in xs] for xs in zip(*inputs, strict=True)]
        )
    return finished(
        library, chain if job.loop == "chain" else step, [library.adopt(x) for x in inputs]
    )


def calls_without_loop(job: Job, peers: list[Library], inputs: list[Any]) -> dict[str, Call]:
    """What a user gets who rewrites the loop."""
    calls = {}
    for peer in peers:
        function = {"once": None, "each": peer.function, "chain": peer.whole_chain}[job.loop]
        if function:
            calls[f"{peer.name} whole"] = finished(peer, function, [peer.adopt(x) for x in inputs])
    return calls


def as_one_array(result: Any, xp: Any) -> Any:
    if isinstance(result, list):
        return xp.stack([as_one_array(member, xp) for member in result])
    on_host = result.__dlpack_device__()[0] == 1
    return xp.asarray(np.asarray(result)) if on_host else xp.from_dlpack(result)


def in_float64(job: Job, inputs: list[Any], xp: Any) -> Any:
    formula = libraries.function_of(job, xp)
    first, *others = (x.astype(np.result_type(x.dtype, np.float64)) for x in inputs)
    for _ in range(CHAIN if job.loop == "chain" else 1):
        first = formula(first, *others)
    return first


def checked_error(job: Job, calls: dict[str, Call], inputs: list[Any], xp: Any) -> float:
    """Abreast's error. Every library must give what NumPy or CuPy gives in float64."""
    expected = in_float64(job, inputs, xp)
    errors = {}
    for name, call in calls.items():
        actual = as_one_array(call(), xp)
        errors[name] = float(abs(actual - expected).max() / abs(expected).max())
        has_precision = np.finfo(actual.dtype).eps == np.finfo(job.dtype).eps
        if actual.shape != expected.shape or not has_precision or not errors[name] <= job.tolerance:
            raise RuntimeError(f"{job.title}: the result of {name} is wrong, by {errors[name]}")
    return errors["Abreast"]


def peak_memory(call: Call, input_bytes: int) -> float:
    """As a part of the inputs and the output."""
    ab.reset_peak_memory()
    output_bytes: int = call().nbytes
    return sum(use.peak for use in ab.memory_use()) / (input_bytes + output_bytes)


def race(job: Job, on_gpu: bool) -> Result:
    xp = importlib.import_module("cupy") if on_gpu else np
    ours, *peers = (libraries.on_gpu if on_gpu else libraries.on_cpu)(job)
    inputs = make_inputs(job, xp)
    plain = {library.name: plain_call(job, library, inputs) for library in (ours, *peers)}
    rewritten = calls_without_loop(job, peers, inputs)

    seconds = median_seconds(plain | rewritten)
    result = {
        "job": job.title,
        "goal": job.goal,
        "seconds": {name: seconds[name] for name in plain},
        "seconds_without_loop": {name: seconds[name] for name in rewritten},
        "error": checked_error(job, plain | rewritten, inputs, xp),
    }
    if job.loop == "once":
        result["peak_memory"] = peak_memory(plain[ours.name], sum(x.nbytes for x in inputs))
    if on_gpu:
        xp.get_default_memory_pool().free_all_blocks()
    return result
