"""The sweeps of examples/ptychography.py, from the same source in every library."""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import abreast as ab
import libraries
import numpy as np
from race import Call, Result, as_one_array, median_seconds

Sweep = Callable[..., tuple[Any, ...]]
ACROSS = 16


def example_on(xp: Any, add_patches: Callable[..., Any] | None = None) -> Any:
    path = Path(__file__).parents[1] / "examples" / "ptychography.py"
    spec = importlib.util.spec_from_file_location("example", path)
    assert spec is not None
    assert spec.loader is not None
    example: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(example)
    example.ab = xp
    example.add_patches = add_patches or example.add_patches
    return example


def on_cupy(cupy: Any) -> Any:
    def add_patches(scan: Any, sample: Any, patches: Any) -> Any:
        total = cupy.zeros_like(sample, dtype=patches.dtype)
        cupy.add.at(total.real, (scan.rows, scan.columns), patches.real)
        if total.dtype.kind == "c":  # it adds no complex numbers
            cupy.add.at(total.imag, (scan.rows, scan.columns), patches.imag)
        return total

    return example_on(cupy, add_patches)


def on_torch(torch: Any) -> Any:
    def add_patches(scan: Any, sample: Any, patches: Any) -> Any:
        # This is several times as fast as index_put_, which sorts.
        places = scan.rows * sample.shape[1] + scan.columns
        total = torch.zeros_like(sample, dtype=patches.dtype)
        total.view(-1).index_add_(0, places.view(-1), patches.expand(places.shape).reshape(-1))
        return total

    return example_on(torch, add_patches)


def on_jax(jax: Any) -> Any:
    """Its arrays cannot be written, so the body of the loop is one compiled function."""

    def add_patches(scan: Any, sample: Any, patches: Any) -> Any:
        return jax.numpy.zeros_like(sample, patches.dtype).at[scan.rows, scan.columns].add(patches)

    example = example_on(jax.numpy, add_patches)

    @functools.partial(jax.jit, donate_argnums=1)
    def visit(scan: Any, sample: Any, probe: Any, error: Any, j: int) -> tuple[Any, ...]:
        corner = scan.rows[j, 0, 0], scan.columns[j, 0, 0]
        patch = jax.lax.dynamic_slice(sample, corner, probe.shape)
        patch, probe, misfit = example.epie_update(patch, probe, scan.amplitudes[j])
        return jax.lax.dynamic_update_slice(sample, patch, corner), probe, error + misfit

    def epie_sweep(scan: Any, sample: Any, probe: Any, order: list[int]) -> tuple[Any, ...]:
        arrays, error = scan._replace(corners=None), np.float32(0)
        for j in order:
            sample, probe, error = visit(arrays, sample, probe, error, j)
        return sample, probe, error

    batched = jax.jit(example.batched_sweep)
    example.epie_sweep = epie_sweep
    example.batched_sweep = lambda scan, *rest: batched(scan._replace(corners=None), *rest)
    return example


def contestants(cupy: Any) -> Iterator[tuple[str, Any, Callable[[Any], Any]]]:
    """The name, the example, and what copies one of CuPy's arrays."""
    yield "Abreast", example_on(ab), ab.asarray
    yield "CuPy", on_cupy(cupy), cupy.array
    if torch := libraries.optional("torch"):
        yield "PyTorch", on_torch(torch), lambda x: torch.from_dlpack(x).clone()
    if libraries.has_jax("gpu"):
        jax = importlib.import_module("jax")
        yield "JAX", on_jax(jax), lambda x: jax.numpy.from_dlpack(x.copy())


def sweeping(example: Any, corners: list[list[int]], arrays: list[Any], batched: bool) -> Call:
    """Each call is the next sweep, and reads its error."""
    scan, state = example.Scan(corners, *arrays[:3]), arrays[3:]
    rng = np.random.default_rng(0)

    def call() -> Any:
        if batched:
            *state[:], error = example.batched_sweep(scan, *state)
        else:
            order = rng.permutation(len(corners)).tolist()
            *state[:], error = example.epie_sweep(scan, *state, order)
        return state[0], float(error)

    return call


def race(side: int, batched: bool) -> Result:
    cupy = importlib.import_module("cupy")
    ours = example_on(ab)
    scan, truth = ours.simulate(side, ACROSS)
    start = (*scan[1:], (truth + 3) / 4, ours.beam(side, curvature=18))
    arrays = [cupy.asarray(np.asarray(x)) for x in start]
    calls = {
        name: sweeping(example, scan.corners, [adopt(x) for x in arrays], batched)
        for name, example, adopt in contestants(cupy)
    }
    wide = [x.astype(np.result_type(x.dtype, np.int64)) for x in arrays]
    sample, error = sweeping(on_cupy(cupy), scan.corners, wide, batched)()
    for name, call in calls.items():
        own_sample, own_error = call()
        off = float(
            cupy.linalg.norm(as_one_array(own_sample, cupy) - sample) / cupy.linalg.norm(sample)
        )
        if not max(off, abs(own_error / error - 1)) < 1e-2:
            raise RuntimeError(f"ptychography: {name} is off by {off}, {own_error} for {error}")
    method = "batched sweep" if batched else "ePIE sweep"
    job = f"{method}, {ACROSS**2} patches of {side}x{side} complex64"
    return {"job": job, "goal": 2, "seconds": median_seconds(calls)}


def sweeps() -> Iterator[Result]:
    for batched in (False, True):
        for side in (128, 512):
            yield race(side, batched)
